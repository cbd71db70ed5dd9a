// A plain static server on loopback: `node scripts/serve.mjs FOLDER PORT`.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** @type {Record<string, string>} */
const TYPES = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".json": "application/json",
  ".png": "image/png",
  ".wasm": "application/wasm",
};

/**
 * @param {string} folder
 * @param {number} port 0 for any free one
 * @param {string} base the path that the folder is served under
 */
export async function serve(folder, port = 0, base = "/") {
  const server = createServer(async (request, response) => {
    try {
      // Parsing resolves every `..`, and nothing is decoded after it, so the path stays inside the folder.
      const path = new URL(request.url ?? "/", "http://localhost").pathname.replace(/\/$/, "/index.html");
      if (!path.startsWith(base)) throw new Error("outside the site");
      const bytes = await readFile(join(folder, path.slice(base.length)));
      response.writeHead(200, { "Content-Type": TYPES[extname(path)] ?? "application/octet-stream" }).end(bytes);
    } catch {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  const address = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${address.port}${base}`, close: () => server.close().closeAllConnections() };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [folder, port] = process.argv.slice(2);
  try {
    console.log(`abreast is at ${(await serve(folder, Number(port))).url}`);
  } catch (error) {
    console.error(`Cannot serve on port ${port} (${String(error)}). Choose another: ./dev serve PORT`);
    process.exitCode = 1;
  }
}
