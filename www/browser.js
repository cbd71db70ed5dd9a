// The page's few other uses of the browser. `src/web/browser.rs` calls this.

/* exported remembered, remember, wasReloaded, rasterise, fetchSource */

/** About 380 dots to the inch, across a page's text block. */
const PNG_SCALE = 4;

/**
 * Two copies of abreast on one origin, such as two HTML files, keep their notes apart.
 * @param {string} key
 */
const noteName = (key) => `abreast ${location.pathname} ${key}`;

/**
 * @param {string} key
 * @param {boolean} lasting beyond this tab
 */
const remembered = (key, lasting) => (lasting ? localStorage : sessionStorage).getItem(noteName(key));

/**
 * @param {string} key
 * @param {boolean} lasting
 * @param {string} value
 */
const remember = (key, lasting, value) => (lasting ? localStorage : sessionStorage).setItem(noteName(key), value);

const wasReloaded = () =>
  performance.getEntriesByType("navigation").some((entry) => "type" in entry && entry.type !== "navigate");

/**
 * @param {ArrayBuffer} svg
 * @returns {Promise<Blob>} a PNG
 */
async function rasterise(svg) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(new TextDecoder().decode(svg))}`;
  await image.decode();
  const canvas = new OffscreenCanvas(image.width * PNG_SCALE, image.height * PNG_SCALE);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

/**
 * @param {string} address
 * @param {boolean} foreign the reader has agreed to ask another site; otherwise not even a redirect leads there
 * @param {number} largest in bytes
 * @returns {Promise<Blob>}
 */
async function fetchSource(address, foreign, largest) {
  const stop = new AbortController();
  const response = await fetch(address, { mode: foreign ? "cors" : "same-origin", cache: "no-cache", signal: stop.signal });
  /** @param {number} size */
  const check = (size) => {
    if (size <= largest) return;
    stop.abort();
    throw new Error(`it is larger than ${largest / 1e9} GB; download it and drop it here, or pack it first`);
  };
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  check(Number(response.headers.get("Content-Length")));
  let received = 0;
  const counter = new TransformStream({
    transform(chunk, stream) {
      check((received += chunk.length));
      stream.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(counter)).blob();
}
