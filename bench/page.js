// Measures the page in Chromium, by its own clock.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { serve } from "../scripts/serve.mjs";
import { chromium, drag, launchOptions, settled } from "../tests/browser/tools/browser.js";

/** @typedef {import("../tests/browser/tools/browser.js").Page} Page */
/** @typedef {{ drop?: number, provisional?: number, complete?: number, longestTask: number }} Marks */

const SITE = process.env.ABREAST_SITE ?? "dist";

/**
 * Runs `use` in a fresh browser whose landing screen has loaded, and says how many bytes that added at the peak.
 * @template T
 * @param {(page: Page) => Promise<T>} use
 */
export async function inBrowser(use) {
  const server = await serve(SITE);
  const browser = await chromium.launch(launchOptions);
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    page.setDefaultTimeout(600_000);
    await page.goto(server.url);
    await page.waitForSelector("body[data-state=empty]");
    // As long as a person takes to find a folder; the workers start meanwhile.
    await page.waitForTimeout(1500);
    const session = await browser.newBrowserCDPSession();
    const { processInfo } = await session.send("SystemInfo.getProcessInfo");
    const total = (/** @type {string} */ field) => processInfo.reduce((sum, { id }) => sum + memory(id, field), 0);
    const before = total("VmRSS");
    return { ...(await use(page)), memory: total("VmHWM") - before };
  } finally {
    await browser.close();
    server.close();
  }
}

/**
 * NaN on a system without Linux's /proc.
 * @param {number} process
 * @param {string} field
 */
function memory(process, field) {
  try {
    return Number(readFileSync(`/proc/${process}/status`, "utf8").match(`${field}:\\s*(\\d+)`)?.[1]) * 1024;
  } catch {
    return NaN;
  }
}

/**
 * Seconds from the drop to the first verdict and to the complete report, and the longest task on the page's thread.
 * @param {Page} page
 * @param {string} path
 */
export async function timeDrop(page, path) {
  const marks = await page.evaluateHandle(() => {
    /** @type {Marks & Record<string, number>} */
    const seen = { longestTask: 0 };
    addEventListener("drop", () => (seen.drop = performance.now()), true);
    const note = () => (seen[document.body.dataset.state ?? ""] ??= performance.now());
    new MutationObserver(note).observe(document.body, { attributeFilter: ["data-state"] });
    new PerformanceObserver((tasks) => {
      seen.longestTask = Math.max(seen.longestTask, ...tasks.getEntries().map((task) => task.duration));
    }).observe({ type: "longtask" });
    return seen;
  });
  await drag(page, path);
  await settled(page);
  const { drop = NaN, complete = NaN, provisional = complete, longestTask } = await marks.jsonValue();
  return { first: (provisional - drop) / 1000, complete: (complete - drop) / 1000, longestTask: longestTask / 1000 };
}

/**
 * Seconds from a new address to the frame that shows it.
 * @param {Page} page
 * @param {string} address
 */
export const timeRedraw = (page, address) =>
  page.evaluate(async (fragment) => {
    const main = /** @type {HTMLElement} */ (document.querySelector("main"));
    const start = performance.now();
    await new Promise((drawn) => {
      const check = () => main.ariaBusy === "false" && requestAnimationFrame(drawn);
      new MutationObserver(check).observe(main, { attributeFilter: ["aria-busy"] });
      location.hash = fragment;
    });
    return (performance.now() - start) / 1000;
  }, address);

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
 * Seconds until Inspect's own static viewer, with its code already fetched once, lists the first sample of its one log.
 * @param {Page} page
 * @param {string} bundle
 */
export async function timeInspectViewer(page, bundle) {
  const server = await serve(bundle);
  await page.goto(server.url, { waitUntil: "networkidle" });
  const log = readdirSync(join(bundle, "logs")).find((name) => name.endsWith(".eval"));
  const start = performance.now();
  await page.evaluate((name) => (location.hash = `/logs/${encodeURIComponent(name ?? "")}`), log);
  await page.getByText("What is 1 modulo 3?").first().waitFor();
  server.close();
  return (performance.now() - start) / 1000;
}

/** @param {Page} page */
export async function linkLength(page) {
  await page.getByRole("button", { name: "Share" }).click();
  await page.waitForFunction(() => [...document.querySelectorAll("input, textarea")].some((field) => "value" in field && `${field.value}`.includes("#r=")));
  return (await page.getByLabel("Link", { exact: true }).inputValue()).length;
}
