// Playwright drives only its own build of Firefox, so Puppeteer drives the system's, over WebDriver BiDi.

import { execSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import puppeteer from "puppeteer-core";
import { commandLineReport, figures, models, scratch, site, test, zipped } from "./support.js";
import { SETTLED } from "./tools/browser.js";

const executablePath = process.env.FIREFOX ?? execSync("command -v firefox-esr || command -v firefox || true", { encoding: "utf8" }).trim();
test.skip(!executablePath, "Firefox is not installed. Install it, or set FIREFOX to its path.");

const quiet = {
  "app.normandy.enabled": false,
  "datareporting.healthreport.uploadEnabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "datareporting.usage.uploadEnabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  // The tests' server needs no name, so nothing else is reachable.
  "network.dns.disabled": true,
  "toolkit.telemetry.enabled": false,
};

/** Puppeteer relaxes this, which would hide what a user meets on a page opened from disk. */
const asShipped = { "security.fileuri.strict_origin_policy": true };

const settled = (page) => page.waitForSelector(SETTLED);

const press = (page, role, name) => page.locator(`::-p-aria([name="${name}"][role="${role}"])`).click();

async function pageReport(page) {
  const path = scratch("downloads/abreast-report.json");
  rmSync(path, { force: true });
  await press(page, "button", "Export");
  await press(page, "menuitem", "JSON");
  // Firefox holds the name with an empty file until the download is whole.
  await expect.poll(() => existsSync(path) && statSync(path).size > 0).toBe(true);
  return JSON.parse(readFileSync(path, "utf8"));
}

for (const copy of ["the site", "the single file"]) {
  test(`Firefox: ${copy} gives the command line's report, draws every view and shares a link`, async ({ home }) => {
    const downloads = { "browser.download.folderList": 2, "browser.download.dir": dirname(scratch("downloads/any")) };
    const extraPrefsFirefox = { ...quiet, ...asShipped, ...downloads };
    const browser = await puppeteer.launch({ browser: "firefox", executablePath, extraPrefsFirefox, defaultViewport: { width: 1440, height: 900 } });
    try {
      const [page, errors] = [await browser.newPage(), []];
      page.on("pageerror", (error) => errors.push(error.message));
      page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
      const alone = scratch("alone/abreast.html");
      copyFileSync(join(site, "abreast.html"), alone);
      await page.goto(copy === "the site" ? home : pathToFileURL(alone).href);
      const archive = zipped(models, "runs.zip");
      await (await page.waitForSelector("#add-files")).uploadFile(archive);
      await settled(page);
      const expected = commandLineReport(archive);
      expect(await pageReport(page)).toEqual(expected);

      const tabs = await page.$$eval(".tabs a", (all) => all.map((tab) => tab.textContent));
      expect(tabs).toContain("Depth");
      for (const tab of tabs) {
        await page.locator(`.tabs ::-p-text(${tab})`).click();
        await page.waitForSelector(`.tabs [aria-current]::-p-text(${tab})`);
        await settled(page);
        await page.waitForFunction(() => {
          const inked = (canvas) => new Set(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data).size > 2;
          const first = document.querySelector("canvas");
          first?.scrollIntoView();
          return document.querySelector(".card h2") && (!first || inked(first));
        });
      }

      await press(page, "button", "Share");
      const link = await page.waitForFunction(() => document.querySelector("dialog input[readonly]")?.value.match(/#.*/)?.[0]);
      const reader = await browser.newPage();
      await reader.goto(page.url().replace(/#.*/, await link.jsonValue()));
      await settled(reader);
      expect(figures(await pageReport(reader))).toEqual(figures(expected));
      expect(errors).toEqual([]);
    } finally {
      await browser.close();
    }
  });
}
