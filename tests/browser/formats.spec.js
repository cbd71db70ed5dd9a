import { readFileSync, writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { add, commandLineReport, fixture, openTab, pageReport, scratch, test } from "./support.js";

test("every producer and container gives the page the command line's report", async ({ page }) => {
  const renamed = scratch("artifact");
  writeFileSync(renamed, readFileSync(fixture("containers/gnu.tar.gz")));
  const folders = ["inspect/agent", "inspect/chunked", "inspect/json", "promptfoo/repeat", "helm/runs", "swe-bench"];
  const paths = [renamed, ...folders.map(fixture)];
  await add(page, ...paths);
  const report = await pageReport(page);
  expect(report.problems).toEqual([]);
  const formats = new Set(report.groups.flatMap((group) => group.runs.map((run) => run.format)));
  expect([...formats].sort()).toEqual(["HELM", "Inspect", "SWE-bench", "evalmetry", "promptfoo"]);
  expect(report).toEqual(commandLineReport(...paths));
});

test("two agents' transcripts stand side by side", async ({ page }) => {
  await add(page, fixture("inspect/agent"));
  await openTab(page, "Items");
  const headings = page.getByText(/^Transcript · /).filter({ visible: true });
  await expect(headings).toHaveCount(4);
  const [left, right] = [await headings.nth(0).boundingBox(), await headings.nth(2).boundingBox()];
  expect(right.x).toBeGreaterThanOrEqual(left.x + left.width);
  await expect(page.getByText("→ Calls lookup").first()).toBeVisible();
});
