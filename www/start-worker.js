// Starts a worker from the compiled module, which is its first message. The build puts wasm-bindgen's glue before this.

onmessage = (/** @type {MessageEvent<WebAssembly.Module>} */ { data }) => wasm_bindgen.initSync({ module: data });

// The page hears of errors only, and must hear of every failure to replace this worker.
onunhandledrejection = (/** @type {PromiseRejectionEvent} */ { reason }) => reportError(reason);
