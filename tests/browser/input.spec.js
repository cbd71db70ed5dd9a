import { mkdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "@playwright/test";
import {
  add, commandLine, commandLineReport, copyRun, expectState, exported, models, pageReport, runNames, scratch, test, zipped,
} from "./support.js";
import { drag, settled } from "./tools/browser.js";

test("a dragged folder gives the command line's report, however deep, hidden or crowded", async ({ page }) => {
  const folder = scratch("results");
  copyRun("gpt2", join(folder, ".hidden/gpt2"));
  copyRun("smollm2", join(folder, "a/b/c/smollm2"));
  copyRun("distilgpt2", join(folder, "distilgpt2"));
  // Each of these is reported by name, so one that the walk missed would show.
  for (let index = 0; index < 230; index++) writeFileSync(join(folder, `broken-${index}.zip`), "not an archive");
  await add(page, folder);
  await expectState(page, "complete");
  const report = await pageReport(page);
  expect(runNames(report)).toHaveLength(3);
  expect(report.problems).toHaveLength(230);
  expect(report).toEqual(commandLineReport(folder));
});

test("folders of many shards, which are opened late, give the command line's report", async ({ page }) => {
  const folder = scratch("results");
  for (const name of ["gpt2", "smollm2"]) copyRun(name, join(folder, name));
  // Each copy adds nothing, and each broken one is named, so a file that was given another's bytes would show.
  for (let index = 10; index < 120; index++) {
    const shard = readFileSync(join(folder, "gpt2/signals/part-0000.parquet"));
    writeFileSync(join(folder, `gpt2/signals/part-0${index}.parquet`), index % 7 ? shard : shard.subarray(0, 500));
  }
  await add(page, folder);
  const report = await pageReport(page);
  expect(report.problems).toHaveLength(16);
  expect(report).toEqual(commandLineReport(folder));
});

test("shards of tokens, which are opened last, reach the lens and the copy for a reload", async ({ page }) => {
  const folder = scratch("results");
  copyRun("gpt2", folder);
  for (let index = 10; index < 60; index++) writeFileSync(join(folder, `steps/part-0${index}.parquet`), "");
  const title = page.getByRole("table", { name: "Lens of gpt2" }).getByRole("columnheader", { name: "Paris" });
  await page.evaluate(() => (location.hash = "view=depth&depth=lens&item=minibench_capitals%230"));
  await add(page, folder);
  await expect(title).toBeVisible();
  await expect.poll(() => page.evaluate("shelved().then((rows) => rows.length)")).toBe(1);
  await page.reload();
  await expect(title).toBeVisible();
});

test("several folders can be dragged at once", async ({ page }) => {
  const folders = [join(models, "gpt2"), join(models, "smollm2")];
  await add(page, ...folders);
  expect(await pageReport(page)).toEqual(commandLineReport(...folders));
});

test("a dragged zip gives the command line's JSON and Markdown", async ({ page }) => {
  const archive = zipped(models, "runs.zip");
  await add(page, archive);
  const report = await pageReport(page);
  expect(runNames(report)).toHaveLength(3);
  expect(report).toEqual(commandLineReport(archive));
  expect(await exported(page, "Markdown")).toEqual(commandLine("report", archive, "--format", "markdown"));
});

test("a zip inside a zip is read", async ({ page }) => {
  const archive = zipped(dirname(zipped(models, "inner/runs.zip")), "outer.zip");
  await add(page, archive);
  const report = await pageReport(page);
  expect(runNames(report)).toHaveLength(3);
  expect(report).toEqual(commandLineReport(archive));
});

test("both pickers add to the report", async ({ page }) => {
  const [folder, archive] = [join(models, "gpt2"), zipped(join(models, "smollm2"), "smollm2.zip")];
  const chooser = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Choose a folder" }).click();
  await (await chooser).setFiles(folder);
  await settled(page);
  expect(await pageReport(page)).toEqual(commandLineReport(folder));
  await page.locator("input#add-files").setInputFiles(archive);
  await settled(page);
  expect(await pageReport(page)).toEqual(commandLineReport(folder, archive));
});

test("a later drop adds its runs, and the same run twice counts once", async ({ page }) => {
  await add(page, join(models, "gpt2"));
  expect(runNames(await pageReport(page))).toHaveLength(1);
  await add(page, models);
  expect(runNames(await pageReport(page)).sort()).toEqual(runNames(commandLineReport(models)).sort());
});

test("every drop passes through reading, and is complete only when drawn", async ({ page }) => {
  await page.evaluate(() => {
    window.seen = [];
    const note = () => window.seen.push([document.body.dataset.state, document.querySelectorAll(".member").length]);
    new MutationObserver(note).observe(document.body, { attributeFilter: ["data-state"] });
  });
  await add(page, join(models, "gpt2"));
  await add(page, join(models, "smollm2"));
  const seen = (await page.evaluate(() => window.seen)).filter(([state]) => state !== "provisional");
  expect(seen).toEqual([["reading", 0], ["complete", 1], ["reading", 1], ["complete", 2]]);
});

test("a damaged file is named, and the rest still loads", async ({ page }) => {
  const folder = scratch("results");
  for (const name of ["gpt2", "smollm2"]) copyRun(name, join(folder, name));
  truncateSync(join(folder, "gpt2/signals/part-0001.parquet"), 500);
  await add(page, folder);
  const report = await pageReport(page);
  expect(report.problems.map((problem) => problem.path)).toEqual(["results/gpt2/signals/part-0001.parquet"]);
  expect(runNames(report)).toHaveLength(2);
  expect(report).toEqual(commandLineReport(folder));
  await page.getByRole("complementary").getByRole("link", { name: /damaged/ }).click();
  await expect(page.getByRole("main")).toContainText("gpt2/signals/part-0001.parquet");
  await expect(page.getByRole("main")).toContainText(report.problems[0].message);
});

test("a drop with no run in it fails by name, and a good one can follow", async ({ page }) => {
  const archive = scratch("<b>cut.zip");
  writeFileSync(archive, readFileSync(zipped(models, "whole.zip")).subarray(0, 5000));
  await add(page, archive);
  await expectState(page, "failed");
  await expect(page.getByRole("main")).toContainText("<b>cut.zip");
  await page.locator("input#add-folder").setInputFiles(models);
  await expectState(page, "complete");
});

test("an empty folder is explained", async ({ page }) => {
  mkdirSync(scratch("nothing"));
  await drag(page, scratch("nothing"));
  await expect(page.getByRole("alert")).toContainText("no files");
  await expectState(page, "empty");
});

test("starting over forgets the runs", async ({ page }) => {
  await add(page, models);
  await page.getByRole("button", { name: "Add runs" }).click();
  await page.getByRole("menuitem", { name: "Start over" }).click();
  await expectState(page, "empty");
  await add(page, join(models, "gpt2"));
  expect(runNames(await pageReport(page))).toHaveLength(1);
});
