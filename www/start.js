// Starts the page. The build puts wasm-bindgen's glue before this.

/**
 * One of the site's files. Its `<meta>` names a file beside the page, or holds it gzipped in the single file.
 * @param {string} name
 * @returns {Promise<Response>}
 */
async function fetchAsset(name) {
  const address = document.querySelector(`meta[name="asset:${name}"]`)?.getAttribute("content") ?? name;
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${name}: the server answered ${response.status}`);
  if (!address.startsWith("data:")) return response;
  return new Response(response.body?.pipeThrough(new DecompressionStream("gzip")));
}

/**
 * @param {string} name
 * @returns {Promise<WebAssembly.Module>}
 */
async function compileAsset(name) {
  const response = await fetchAsset(name);
  const streams = response.headers.get("Content-Type") === "application/wasm";
  return streams ? WebAssembly.compileStreaming(response) : WebAssembly.compile(await response.arrayBuffer());
}

wasm_bindgen({ module_or_path: compileAsset("page.wasm") }).catch((/** @type {unknown} */ error) => {
  const notice = document.body.appendChild(document.createElement("p"));
  notice.className = "notice";
  notice.textContent = `abreast could not start (${String(error)}). Reload the page, in a current browser.`;
});
