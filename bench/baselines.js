// What the page is held against in the browser.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { drag } from "../tests/browser/tools/browser.js";

/** @typedef {import("../tests/browser/tools/browser.js").Page} Page */

/**
 * Seconds for one worker to read a folder's files, and with `parse` to call `JSON.parse` on each line of them too.
 * @param {Page} page
 * @param {string} folder
 * @param {boolean} parse
 */
export async function timePlainWorker(page, folder, parse) {
  await page.goto("about:blank");
  await page.setContent("<input type=file webkitdirectory>");
  await page.setInputFiles("input", folder);
  return page.evaluate(async (parsing) => {
    const each = parsing ? "for (const line of reader.readAsText(file).split('\\n')) line && JSON.parse(line)" : "reader.readAsArrayBuffer(file)";
    const source = `const reader = new FileReaderSync(); onmessage = ({ data }) => { for (const file of data) ${each}; postMessage(0) }`;
    const worker = new Worker(URL.createObjectURL(new Blob([source])));
    const files = [...(document.querySelector("input")?.files ?? [])];
    const start = performance.now();
    worker.postMessage(files);
    await new Promise((done) => (worker.onmessage = done));
    return (performance.now() - start) / 1000;
  }, parse);
}

/**
 * Seconds until Inspect's own static viewer lists the first sample of its one log.
 * @param {Page} page
 * @param {string} bundle
 * @param {string} python
 */
export async function timeInspectViewer(page, bundle, python) {
  const server = spawn(python, ["bench/serve_ranges.py", bundle]);
  try {
    const [port] = await once(server.stdout, "data");
    const log = readdirSync(join(bundle, "logs")).find((name) => name.endsWith(".eval"));
    const opened = page.waitForRequest(/\.eval$/).then(() => performance.now());
    const start = performance.now();
    await page.goto(`http://127.0.0.1:${Number(port)}/#/logs/${log}`);
    // A locator would look only every half second by then.
    await page.waitForFunction(() => document.body.textContent?.includes("What is 1 modulo 3?"), undefined, { polling: 20 });
    const end = performance.now();
    return { fromAddress: (end - start) / 1000, fromRequest: (end - (await opened)) / 1000 };
  } finally {
    server.kill();
  }
}

/**
 * Seconds to open a dragged folder's files and fetch their bytes on every core, in the quickest way known, decoding nothing.
 * @param {Page} page
 * @param {string} folder
 */
export async function timeBareReading(page, folder) {
  await page.route("**/bare", (route) => route.fulfill({ contentType: "text/html", body: "<body data-state=empty style=height:900px>" }));
  await page.goto(new URL("bare", page.url()).href);
  const outcome = await page.evaluateHandle(() => {
    const piece = 16 << 20;
    const source = `onmessage = async ({ data }) => {
      const reader = new Blob(data).stream().getReader({ mode: "byob" });
      for (let read = { value: new Uint8Array(2 << 20) }; !read.done; ) read = await reader.read(new Uint8Array(read.value.buffer));
      postMessage(0);
    }`;
    const workers = Array.from({ length: navigator.hardwareConcurrency }, () => new Worker(URL.createObjectURL(new Blob([source]))));
    /** @type {(entry: FileSystemEntry) => Promise<File[]>} */
    const open = async (entry) => {
      if (entry.isFile) return [await new Promise((done) => /** @type {FileSystemFileEntry} */ (entry).file(done))];
      const [reader, inside] = [/** @type {FileSystemDirectoryEntry} */ (entry).createReader(), /** @type {FileSystemEntry[]} */ ([])];
      for (let before = -1; before < inside.length; ) {
        before = inside.length;
        inside.push(...(await new Promise((done) => reader.readEntries(done))));
      }
      return (await Promise.all(inside.map(open))).flat();
    };
    /** @param {FileSystemEntry} entry */
    const read = async (entry) => {
      const start = performance.now();
      /** @type {Blob[][]} */
      const batches = [];
      let filled = Infinity;
      for (const file of await open(entry)) {
        for (let at = 0; at < file.size; at += piece) {
          const part = file.size > piece ? file.slice(at, at + piece) : file;
          if (filled + part.size > piece) filled = batches.push([]) && 0;
          batches[batches.length - 1].push(part);
          filled += part.size;
        }
      }
      const drain = async (/** @type {Worker} */ worker) => {
        while (batches.length > 0) await new Promise((done) => ((worker.onmessage = done), worker.postMessage(batches.pop())));
      };
      await Promise.all(workers.map(drain));
      return (performance.now() - start) / 1000;
    };
    addEventListener("dragover", (event) => event.preventDefault());
    /** @type {Promise<number>} */
    const seconds = new Promise((done) =>
      addEventListener("drop", (event) => {
        event.preventDefault();
        done(read(/** @type {FileSystemEntry} */ (event.dataTransfer?.items[0].webkitGetAsEntry())));
      }),
    );
    return { seconds };
  });
  await drag(page, folder);
  return outcome.evaluate(({ seconds }) => seconds);
}
