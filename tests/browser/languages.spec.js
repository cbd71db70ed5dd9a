import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { add, commandLine, exported, models, openTab, pageReport, scratch, test } from "./support.js";
import { settled } from "./tools/browser.js";

const languages = join(models, "../../languages");
const runs = [join(languages, "identity/en"), join(languages, "shuffled")];
const mapping = join(languages, "mappings/messy.csv");

test("declare languages, drop a mapping and reach a refused item", async ({ page }) => {
  await add(page, ...runs);
  await openTab(page, "Pairing");
  for (const task of ["polyquiz_en", "shufquiz_de"]) {
    await page.getByRole("combobox", { name: "Add a language" }).selectOption(task);
    await settled(page);
  }
  await expect(page.getByRole("heading", { name: "do not line up as translations" })).toBeVisible();
  expect((await pageReport(page)).groups[0].comparisons[0].verdict).toBe("not-paired");

  await add(page, mapping);
  await expect(page.getByRole("heading", { name: "pair across the languages, through the mapping" })).toBeVisible();
  // evalmetry's own figures for this mapping.
  expect((await pageReport(page)).groups[0].pairing).toMatchObject({
    source: "mapping",
    paired: 36,
    alignment: { agree: 33, disagree: 1, unverifiable: 2, aligned: true },
  });

  await page.getByRole("link", { name: "q-geo-4", exact: true }).click();
  await expect(page.getByText("Refused: its answer keys disagree")).toBeVisible();

  const output = scratch("tables");
  const options = ["--multilingual", "en=polyquiz_en,de=shufquiz_de", "--pair-mapping", mapping, "--output", output];
  commandLine("report", ...runs, ...options);
  for (const [entry, name] of [
    ["Depth curves (Parquet)", "comparison.parquet"],
    ["Examples (Parquet)", "examples.parquet"],
    ["Examples (text)", "examples.md"],
    ["Pairing (Parquet)", "pairing.parquet"],
    ["Pairing summary", "pairing.json"],
  ]) {
    expect(await exported(page, entry), name).toBe(readFileSync(join(output, name), "utf8"));
  }
});

test("an example leads to its lens grid, for two runs", async ({ page }) => {
  await add(page, models);
  await openTab(page, "Examples");
  await page.getByRole("table", { name: "Answers to" }).first().getByRole("link").first().click();
  await expect(page.getByRole("heading", { name: "The first token settles" })).toBeVisible();
  await expect(page.getByRole("table", { name: "Lens of" })).toHaveCount(2);
});
