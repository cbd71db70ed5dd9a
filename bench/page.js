// Measures the page in Chromium, by its own clock.

import { readFileSync } from "node:fs";
import { serve } from "../scripts/serve.mjs";
import { chromium, drag, launchOptions, settled } from "../tests/browser/tools/browser.js";

/** @typedef {import("../tests/browser/tools/browser.js").Page} Page */
/** @typedef {{ drop?: number, provisional?: number, complete?: number, longestTask: number }} Marks */

const SITE = process.env.ABREAST_SITE ?? "dist";

/**
 * Runs `use` in a fresh browser whose landing screen has loaded, and says how many bytes that added at the peak.
 * @template T
 * @param {(page: Page, home: string) => Promise<T>} use
 * @param {{ blank?: boolean }} options `blank` leaves the tab empty instead
 */
export async function inBrowser(use, { blank = false } = {}) {
  const server = await serve(SITE);
  const browser = await chromium.launch(launchOptions);
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    page.setDefaultTimeout(600_000);
    if (!blank) await page.goto(server.url).then(() => page.waitForSelector("body[data-state=empty]"));
    // As long as a person takes to find a folder; the workers start meanwhile.
    await page.waitForTimeout(1500);
    const session = await browser.newBrowserCDPSession();
    const { processInfo } = await session.send("SystemInfo.getProcessInfo");
    const total = (/** @type {string} */ field) => processInfo.reduce((sum, { id }) => sum + memory(id, field), 0);
    const before = total("VmRSS");
    return { ...(await use(page, server.url)), memory: total("VmHWM") - before };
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
  if (await page.locator("body[data-state=failed], [role=alert] *").count()) throw new Error(`${path}: ${await page.locator("body").innerText()}`);
  const { drop = NaN, complete = NaN, provisional = complete, longestTask } = await marks.jsonValue();
  return { first: (provisional - drop) / 1000, complete: (complete - drop) / 1000, longestTask: longestTask / 1000, dropped: drop / 1000 };
}

/**
 * Seconds from asking for the page to the first verdict, with the files dropped as soon as the landing screen is there.
 * @param {Page} page
 * @param {string} home
 * @param {string} path
 */
export async function timeVisit(page, home, path) {
  await page.goto(home);
  await page.waitForFunction(() => document.body.dataset.state, undefined, { polling: 5 });
  const { dropped, first } = await timeDrop(page, path);
  return { first: dropped + first };
}

/**
 * Seconds from a new address to the engine's answer and to the frame that shows it, and the longest task meanwhile.
 * @param {Page} page
 * @param {string} address
 */
export const timeRedraw = (page, address) =>
  page.evaluate(async (fragment) => {
    const main = /** @type {HTMLElement} */ (document.querySelector("main"));
    let [engine, longestTask] = [NaN, 0];
    const tasks = new PerformanceObserver((list) => (longestTask = Math.max(longestTask, ...list.getEntries().map((task) => task.duration))));
    tasks.observe({ type: "longtask" });
    const post = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (/** @type {[any, any]} */ ...message) {
      const asked = performance.now();
      // An event's time is when it was made, before the page's own listener has drawn anything.
      this.addEventListener("message", (event) => (engine = event.timeStamp - asked), { once: true });
      Worker.prototype.postMessage = post;
      post.apply(this, message);
    };
    const start = performance.now();
    await new Promise((drawn) => {
      const check = () => main.ariaBusy === "false" && requestAnimationFrame(drawn);
      new MutationObserver(check).observe(main, { attributeFilter: ["aria-busy"] });
      location.hash = fragment;
    });
    const drawn = performance.now() - start;
    await new Promise((later) => setTimeout(later, 300));
    tasks.disconnect();
    return { engine: engine / 1000, drawn: drawn / 1000, longestTask: longestTask / 1000 };
  }, address);

/**
 * The title and address of each view, ending with the one that is open.
 * @param {Page} page
 */
export const tabs = (page) =>
  page
    .getByRole("navigation", { name: "Views" })
    .getByRole("link")
    .evaluateAll((links) =>
      links
        .toSorted((a, b) => Number(a.textContent === "Overview") - Number(b.textContent === "Overview"))
        .map((link) => [link.textContent ?? "", /** @type {HTMLAnchorElement} */ (link).hash]),
    );

/**
 * Seconds between frames while the pointer crosses the first chart, and then drags across it to zoom.
 * @param {Page} page
 */
export async function timePointer(page) {
  const chart = page.locator("main canvas").first();
  await chart.scrollIntoViewIfNeeded();
  const { x = 0, y = 0, width = 0, height = 0 } = (await chart.boundingBox()) ?? {};
  const frames = await page.evaluateHandle(() => {
    /** @type {number[]} */
    const times = [];
    const note = (/** @type {number} */ time) => times.push(time) && requestAnimationFrame(note);
    requestAnimationFrame(note);
    return times;
  });
  const moveTo = (/** @type {number} */ share) => page.mouse.move(x + share * width, y + height / 2, { steps: 60 });
  await moveTo(0.9);
  await page.mouse.down();
  await moveTo(0.4);
  await page.mouse.up();
  await moveTo(0.8);
  const times = await frames.jsonValue();
  const gaps = times.slice(1).map((time, index) => (time - times[index]) / 1000).sort((a, b) => a - b);
  return { typical: gaps[gaps.length >> 1], slowest: gaps[gaps.length - 1] };
}

/** @param {Page} page */
export async function linkLength(page) {
  await page.getByRole("button", { name: "Share" }).click();
  await page.waitForFunction(() => [...document.querySelectorAll("input, textarea")].some((field) => "value" in field && `${field.value}`.includes("#r=")));
  return (await page.getByLabel("Link", { exact: true }).inputValue()).length;
}
