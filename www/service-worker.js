// Keeps the site working with no network. The build puts `release` before this.
//
// Each release has a cache of its own, filled whole or not at all, and a page names its files by their content. So a
// page, from the network or from a cache, only ever gets the files of its own release.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const home = worker.registration.scope;
// Other sites on this origin, such as a user's other GitHub Pages, have caches too.
const prefix = `abreast ${home} `;
const PATIENCE_MS = 3000;

/** The oldest first. */
const releases = async () => (await caches.keys()).filter((name) => name.startsWith(prefix));

async function install() {
  // A page that is not this release's, as in the middle of a deployment, fails the check; the next visit tries again.
  const page = new Request(home, { cache: "no-cache", integrity: release.page });
  await (await caches.open(prefix + release.name)).addAll([page, ...release.files]);
}

/** The browser waits with this until no tab shows an older release. */
async function activate() {
  const names = await releases();
  const older = names.slice(0, Math.max(names.indexOf(prefix + release.name), 0));
  await Promise.all(older.map((name) => caches.delete(name)));
  await worker.clients.claim();
}

async function keptPage() {
  const pages = await Promise.all((await releases()).map((cacheName) => caches.match(home, { cacheName })));
  return pages.findLast(Boolean);
}

/**
 * The network's, so that a new release shows at once; else the newest that is kept.
 * @param {Request} request
 * @returns {Promise<Response>}
 */
async function newestPage(request) {
  const fresh = fetch(request, { cache: "no-cache" });
  /** @type {Response | undefined} */
  const answer = await Promise.race([fresh.catch(() => {}), new Promise((late) => setTimeout(late, PATIENCE_MS))]);
  if (answer && answer.status < 400) return answer;
  return (await keptPage().catch(() => {})) ?? fresh;
}

/**
 * @param {FetchEvent} event
 * @returns {Promise<Response>}
 */
async function asset(event) {
  const kept = await caches.match(event.request).catch(() => {});
  if (kept) return kept;
  const response = await fetch(event.request);
  if (response.ok && event.request.url === home + release.example) {
    const copy = response.clone();
    event.waitUntil(caches.open(prefix + release.name).then((cache) => cache.put(event.request, copy)));
  }
  return response;
}

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(activate()));
worker.addEventListener("fetch", (event) => {
  const [address] = event.request.url.split(/[?#]/);
  if (event.request.mode === "navigate" && [home, `${home}index.html`].includes(address)) {
    event.respondWith(newestPage(event.request));
  } else if (address.startsWith(`${home}assets/`)) {
    event.respondWith(asset(event));
  } else if (address === `${home}manifest.json`) {
    event.respondWith(fetch(event.request).catch(() => asset(event)));
  }
});
