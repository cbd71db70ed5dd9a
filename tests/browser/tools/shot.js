// `./dev shot`: a screenshot of the whole page, for the given runs and address.

import { parseArgs } from "node:util";
import { chromium } from "@playwright/test";
import { serve } from "../../../scripts/serve.mjs";
import { drag, launchOptions, settled } from "./browser.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    at: { type: "string", default: "" },
    dark: { type: "boolean", default: false },
    width: { type: "string", default: "1440" },
    click: { type: "string", multiple: true, default: [] },
  },
});
const [site, out, ...paths] = positionals;

const server = await serve(site);
const browser = await chromium.launch(launchOptions);
try {
  const viewport = { width: Number(values.width), height: 900 };
  const page = await browser.newPage({ viewport, colorScheme: values.dark ? "dark" : "light" });
  page.setDefaultTimeout(180_000);
  page.on("pageerror", (error) => console.error(error));
  page.on("console", (message) => console.error(message.text()));
  await page.goto(`${server.url}#${values.at}`);
  await page.waitForSelector("body[data-state]");
  if (paths.length > 0) {
    await drag(page, ...paths);
    await settled(page);
  }
  for (const text of values.click) {
    await page.getByText(text).first().click({ timeout: 10_000 });
    await settled(page);
  }
  await page.screenshot({ path: out, fullPage: true });
  console.log(`${out} shows ${new URL(page.url()).hash || "the first view"}`);
} finally {
  await browser.close();
  server.close();
}
