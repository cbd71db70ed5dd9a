// Starts a worker from the compiled module, which is its first message. The build puts wasm-bindgen's glue before this.

onmessage = (/** @type {MessageEvent<WebAssembly.Module>} */ { data }) => wasm_bindgen.initSync({ module: data });

// After a crash its memory cannot be trusted, so it answers nothing more.
onerror = () => close();

// The page hears of errors only, and must hear of every failure to replace this worker.
onunhandledrejection = (/** @type {PromiseRejectionEvent} */ { reason }) => reportError(reason);
