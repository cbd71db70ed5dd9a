// Drives the page as a person would. Shared by the tests and the screenshot tool.

import { resolve } from "node:path";

export { chromium } from "@playwright/test";
/** @typedef {import("@playwright/test").Page} Page */

/** The system's Chromium, which `./dev` finds, kept from calling home. */
export const launchOptions = {
  executablePath: process.env.CHROMIUM,
  args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"],
};

/**
 * Drags files and folders in from outside the browser.
 * @param {import("@playwright/test").Page} page
 * @param {...string} paths
 */
export async function drag(page, ...paths) {
  await page.waitForSelector("body[data-state]");
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files: paths.map((path) => resolve(path)), dragOperationsMask: 1 };
  for (const type of /** @type {const} */ (["dragEnter", "dragOver", "drop"])) {
    await session.send("Input.dispatchDragEvent", { type, x: 200, y: 300, data });
  }
  await session.detach();
}

/** Reading has ended, and the view that the address names is drawn. */
export const SETTLED = "body:is([data-state=complete], [data-state=failed]):not(:has([aria-busy=true]))";

/** @param {import("@playwright/test").Page} page */
export async function settled(page) {
  await page.waitForSelector(SETTLED);
}
