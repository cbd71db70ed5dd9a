"""Serve a folder on loopback with the range requests that Inspect's viewer needs, and print the port: FOLDER."""

import socket
import sys

import uvicorn
from starlette.staticfiles import StaticFiles

if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(StaticFiles(directory=sys.argv[1], html=True), log_level="error")).run([listener])
