import { writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { add, commandLineReport, expectState, fixture, openTab, pageReport, runNames, scratch, test } from "./support.js";

test("a column is given another role, and going back undoes it", async ({ page }) => {
  const table = fixture("tables/long.csv");
  await add(page, table);
  await page.getByRole("link", { name: "Check or change the columns" }).click();
  await page.getByRole("combobox", { name: "subject" }).selectOption({ label: "Benchmark" });
  await expect(page.getByRole("heading", { name: "2 runs in 2 groups." })).toBeVisible();
  await expectState(page, "complete");
  const report = await pageReport(page);
  expect(report.groups.map((group) => group.benchmark)).toEqual(["algebra", "géométrie"]);
  expect(report).toEqual(commandLineReport(table, "--column", "benchmark=subject"));
  await page.goBack();
  await expect(page.getByRole("heading", { name: "2 runs in 1 group." })).toBeVisible();
});

test("a number with two readings waits for an answer", async ({ page }) => {
  const table = scratch("points.csv");
  writeFileSync(table, "run;item;score\na;1;1,250\na;2;2,750\n");
  await add(page, table);
  await expectState(page, "failed");
  await page.getByRole("link", { name: "It is 1.250" }).click();
  await expectState(page, "complete");
  expect((await pageReport(page)).groups[0].runs[0].score).toBe(2);
});

for (const name of ["long.xlsx", "long.parquet", "long.feather"]) {
  test(`${name} gives the command line's report, and shows its text`, async ({ page }) => {
    await add(page, fixture(`tables/${name}`));
    const report = await pageReport(page);
    expect(runNames(report)).toHaveLength(2);
    expect(report).toEqual(commandLineReport(fixture(`tables/${name}`)));
    await openTab(page, "Items");
    await expect(page.getByText("then add 1, please.").first()).toBeVisible();
  });
}
