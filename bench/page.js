// Measures the page in Chromium, by its own clock.

import { spawn } from "node:child_process";
import { once } from "node:events";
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
 * Seconds from the first request of Inspect's own static viewer for its one log, to the first sample in its list.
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
    await page.goto(`http://127.0.0.1:${Number(port)}/#/logs/${log}`);
    await page.getByText("What is 1 modulo 3?").first().waitFor({ timeout: 60_000 });
    return (performance.now() - (await opened)) / 1000;
  } finally {
    server.kill();
  }
}

/** @param {Page} page */
export async function linkLength(page) {
  await page.getByRole("button", { name: "Share" }).click();
  await page.waitForFunction(() => [...document.querySelectorAll("input, textarea")].some((field) => "value" in field && `${field.value}`.includes("#r=")));
  return (await page.getByLabel("Link", { exact: true }).inputValue()).length;
}
