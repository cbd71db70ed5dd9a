import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import { add, download, exportedFile, models, openTab, scratch, tabNames, test } from "./support.js";
import { settled } from "./tools/browser.js";

/** As HTML or Markdown, it would ask the tests' own server for a picture, which the site's policy allows. */
const markup = (place) => `"><img src=${place}.png class=planted>![](${place}.png)`;

const sent = (requests) => requests.filter((address) => !/^(blob|data|file):/.test(address));

/** Opens every tab and its first folds, and returns all the text that was shown. */
async function tour(page) {
  let shown = "";
  for (const tab of await tabNames(page)) {
    await openTab(page, tab);
    for (const fold of (await page.locator("summary").all()).slice(0, 2)) await fold.click();
    await expect(page.locator("img, .planted"), tab).toHaveCount(0);
    shown += await page.locator("body").textContent();
  }
  return shown;
}

test("markup in names, tags, prompts and outputs stays text in the page, a link and the exports", async ({ page, home, requests }) => {
  const rows = ["a", "b", "c"].flatMap((run, index) =>
    Array.from({ length: 24 }, (_, item) => ({
      run: run + markup("run"),
      benchmark: markup("benchmark"),
      item: item + markup("item"),
      score: Number(item % (index + 2) > 0),
      confidence: item / 24,
      [markup("column")]: (item % 2) + markup("tag"),
      prompt: item + markup("prompt"),
      output: index + markup("output"),
      target: markup("target"),
    })),
  );
  const [table, damaged] = [scratch(`${markup("file")}.json`), scratch(`${markup("damaged")}.zip`)];
  writeFileSync(table, JSON.stringify(rows));
  writeFileSync(damaged, "no archive");
  await add(page, table, damaged);
  const shown = await tour(page);
  for (const place of ["run", "benchmark", "item", "column", "tag", "prompt", "output", "target", "file", "damaged"]) {
    expect(shown).toContain(markup(place));
  }

  await openTab(page, "Calibration");
  const svg = readFileSync(await download(page, page.getByRole("button", { name: "Download this chart" }).first(), "SVG"), "utf8");
  const parsed = await page.evaluate((source) => {
    const picture = new DOMParser().parseFromString(source, "image/svg+xml");
    return [picture.querySelectorAll("img, parsererror").length, picture.documentElement.textContent];
  }, svg);
  expect(parsed).toEqual([0, expect.stringContaining("<img")]);

  const file = await exportedFile(page, "HTML file");
  await page.getByRole("button", { name: "Share" }).click();
  const link = page.getByLabel("Link", { exact: true });
  await expect(link).toHaveValue(/#/);
  await expect(page.locator("img, .planted")).toHaveCount(0);
  for (const copy of [await link.inputValue(), pathToFileURL(file).href]) {
    await page.goto("about:blank");
    await page.goto(copy);
    await settled(page);
    expect(await tour(page)).toContain(markup("run"));
  }
  expect(requests.filter((address) => /\/\w+\.png$/.test(address))).toEqual([]);

  // The same markup, taken as HTML, would have been noticed.
  await page.goto(home);
  await page.route("**/proof.png", (route) => route.fulfill());
  await page.evaluate((html) => document.body.insertAdjacentHTML("beforeend", html), markup("proof"));
  await expect(page.locator("img.planted")).toHaveCount(1);
  await expect.poll(() => requests).toContain(`${home}proof.png`);
});

test("a full tour asks only for the site's own code, and sends nothing", async ({ page, context, home, requests }) => {
  context.on("request", (request) => request.method() !== "GET" && requests.push(`${request.method()} ${request.url()}`));
  page.on("websocket", (socket) => requests.push(socket.url()));
  await add(page, models);
  await tour(page);
  await download(page, page.getByRole("button", { name: "Download this table" }).first(), "CSV");
  for (const entry of ["JSON", "Markdown", "Saved report", "HTML file"]) await exportedFile(page, entry);
  await page.getByRole("button", { name: "Share" }).click();
  await expect(page.getByLabel("Link", { exact: true })).toHaveValue(/#/);
  const isCode = (address) => /^(|manifest\.json|assets\/\w+-(page\.wasm|worker\.wasm|worker\.js|icon-\d+\.png))$/.test(address.replace(home, ""));
  const others = () => sent(requests).filter((address) => !isCode(address));
  expect(others()).toEqual([]);

  // The runs are read in workers, and a request from one would have been noticed.
  await page.workers()[0].evaluate((address) => fetch(address).then(() => {}), `${home}?proof`);
  await expect.poll(others).toEqual([`${home}?proof`]);
});
