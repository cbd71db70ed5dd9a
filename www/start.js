// Starts the page. The build puts wasm-bindgen's glue before this.

/* exported singleFile */

/** The page as it came, before anything is drawn on it. */
const pristine = /** @type {HTMLElement} */ (document.documentElement.cloneNode(true));

/** @param {string} name */
const addressOf = (name) => pristine.querySelector(`meta[name="asset:${name}"]`)?.getAttribute("content") ?? "";

/** @param {string} name */
const hasAsset = (name) => addressOf(name) !== "";

const isSingleFile = () => addressOf("page.wasm").startsWith("data:");

/**
 * One of the site's files. Its `<meta>` names a file beside the page, or holds it in the single file.
 * @param {string} name
 * @returns {Promise<Response>}
 */
async function fetchAsset(name) {
  if (!hasAsset(name)) throw new Error(`this copy of abreast has no ${name}`);
  const address = addressOf(name);
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${name}: the server answered ${response.status}`);
  if (!address.startsWith("data:application/gzip")) return response;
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

/**
 * @param {string} name
 * @returns {Promise<string>} the asset as the single file holds it
 */
async function inlineAsset(name) {
  if (isSingleFile()) return addressOf(name);
  const gzipped = (await fetchAsset(name)).body?.pipeThrough(new CompressionStream("gzip"));
  const blob = await new Response(gzipped, { headers: { "Content-Type": "application/gzip" } }).blob();
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

/**
 * This page as one file, with no example and no report. It needs only what the service worker keeps.
 * @returns {Promise<ArrayBuffer>}
 */
async function singleFile() {
  const page = /** @type {HTMLElement} */ (pristine.cloneNode(true));
  const policy = page.querySelector('meta[name="single-file-policy"]')?.getAttribute("content") ?? "";
  page.querySelector("meta[http-equiv]")?.setAttribute("content", policy);
  page.querySelectorAll('link:not([rel="icon"])').forEach((link) => link.remove());
  for (const meta of page.querySelectorAll('meta[name^="asset:"]')) {
    const name = meta.getAttribute("name")?.slice("asset:".length) ?? "";
    meta.setAttribute("content", /\.(wasm|js)$/.test(name) ? await inlineAsset(name) : "");
  }
  return new Blob(["<!doctype html>\n", page.outerHTML]).arrayBuffer();
}

async function workOffline() {
  if (isSingleFile()) return;
  // The worker's code is on its way by now, and the service worker then finds it in the browser's cache.
  await new Promise((resolve) => setTimeout(resolve, 300));
  try {
    await navigator.serviceWorker.register("service-worker.js");
  } catch {
    // Over plain HTTP, or with storage blocked, the site needs the network each time.
  }
}

wasm_bindgen({ module_or_path: compileAsset("page.wasm") }).then(
  workOffline,
  (/** @type {unknown} */ error) => {
    const notice = document.body.appendChild(document.createElement("p"));
    notice.className = "notice";
    notice.textContent = `abreast could not start (${String(error)}). Reload the page, in a current browser.`;
  },
);
