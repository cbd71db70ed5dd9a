import { writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { add, commandLineReport, expectState, fixture, openTab, pageReport, scratch, test } from "./support.js";

const table = (page, name) => page.getByRole("table", { name, exact: true });

test("a project with a hidden bench folder and a run folder give the command line's report", async ({ page }) => {
  const paths = [fixture("simt/main"), fixture("coder-eval/0.12.16-experiment")];
  await add(page, ...paths);
  const report = await pageReport(page);
  expect(report.groups).toHaveLength(4);
  expect(report).toEqual(commandLineReport(...paths));
});

test("prices that are dropped later or typed recompute the costs", async ({ page }) => {
  await add(page, fixture("simt/legacy-v1/.simt/bench/runs"));
  await openTab(page, "Cost");
  const bare = table(page, "Cost by run").getByRole("row", { name: /bare/ });
  await expect(bare).toContainText("20 reported");
  await add(page, fixture("simt/legacy-v1/.simt/bench/prices.json"));
  await expect(bare).toContainText("20 priced");
  // simt's own cost for a success is 0.2679.
  await expect(bare).toContainText("$0.268");
  const output = page.getByRole("spinbutton", { name: "Output" });
  await output.fill("-1");
  await output.press("Enter");
  await expect(page.getByText("A price that you typed for claude is not a number")).toBeVisible();
  await page.getByRole("main").getByText("Reset", { exact: true }).click();
  await expect(output).toHaveValue("15");
  await expect(bare).toContainText("$0.268");
});

test("the example's scripted experiment leads from a confusion cell to an attempt's commands", async ({ page }) => {
  await page.getByRole("button", { name: "Try an example" }).click();
  await expectState(page, "complete");
  await page.getByRole("link", { name: /coder-eval tasks/ }).first().press("Enter");
  await openTab(page, "Suites");
  await expect(page.getByText("scripted-candidate passes the gate of ticket-triage; scripted-baseline fails it.").first()).toBeVisible();
  await table(page, "Confusion matrix").first().getByRole("link", { name: "3", exact: true }).click();
  await expect(table(page, "Trials").getByText("observed='bug', expected='billing'")).toHaveCount(3);
  await table(page, "Trials").getByRole("link").first().click();
  await expect(page.getByText('{"file_path":"label.txt"}').first()).toBeVisible();
});

test("a folder of many small records loads with progress", async ({ page }) => {
  test.slow();
  for (let index = 0; index < 2000; index++) {
    const [arm, task] = [`arm-${index % 2}`, `t${Math.floor(index / 2)}`];
    writeFileSync(scratch(`runs/${arm}/${task}.json`), JSON.stringify({ task, arm, harness: "h", resolved: index % 4 > 0 }));
  }
  await Promise.all([add(page, scratch("runs")), page.getByRole("progressbar").first().waitFor()]);
  expect((await pageReport(page)).groups[0].runs.map((run) => [run.items, run.score])).toEqual([[1000, 0.5], [1000, 1]]);
});
