// Reports kept in the browser's storage. `src/web/session/shelf.rs` calls this.

/* exported shelve, shelved, unshelve, forget */

/**
 * What is stored. Every later release must open it, so a change of meaning needs a new `version`.
 * @typedef {object} Kept
 * @property {number} version
 * @property {string} id
 * @property {string} title
 * @property {number} time
 * @property {boolean} whole the files as they were added, and not a saved report made from them
 * @property {[path: string, content: Blob][][]} drops
 */

const KEPT_VERSION = 1;
const MOST_KEPT = 8;

/**
 * @template T
 * @param {IDBTransactionMode} mode
 * @param {(store: IDBObjectStore) => IDBRequest<T>} act
 * @returns {Promise<T>}
 */
async function inStore(mode, act) {
  /** @type {IDBDatabase} */
  const database = await new Promise((resolve, reject) => {
    const request = indexedDB.open("abreast");
    request.onupgradeneeded = () => request.result.createObjectStore("reports", { keyPath: "id" });
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
  try {
    return await new Promise((resolve, reject) => {
      const transaction = database.transaction("reports", mode);
      const request = act(transaction.objectStore("reports"));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
      // Without this, a reload in the next moment would abort the write.
      transaction.commit();
    });
  } finally {
    database.close();
  }
}

/**
 * The newest first.
 * @returns {Promise<Kept[]>}
 */
async function allKept() {
  return (await inStore("readonly", (store) => store.getAll())).sort((a, b) => b.time - a.time);
}

/**
 * @param {string} id
 * @param {string} title
 * @param {boolean} whole
 * @param {Kept["drops"]} drops
 */
async function shelve(id, title, whole, drops) {
  /** @type {Kept} */
  const kept = { version: KEPT_VERSION, id, title, time: Date.now(), whole, drops };
  await inStore("readwrite", (store) => store.put(kept));
  await Promise.all((await allKept()).slice(MOST_KEPT).map((old) => forget(old.id)));
}

/** @returns {Promise<[id: string, title: string, when: string, whole: boolean][]>} */
async function shelved() {
  const format = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  return (await allKept()).map(({ id, title, time, whole }) => [id, title, format.format(time), whole]);
}

/**
 * @param {string} id
 * @returns {Promise<[whole: boolean, drops: Kept["drops"]]>}
 */
async function unshelve(id) {
  /** @type {Kept | undefined} */
  const kept = await inStore("readonly", (store) => store.get(id));
  if (!kept) throw new Error("this browser does not hold it");
  if (kept.version > KEPT_VERSION) throw new Error("a newer release of abreast stored it");
  return [kept.whole, kept.drops];
}

/** @param {string} id */
async function forget(id) {
  await inStore("readwrite", (store) => store.delete(id));
}
