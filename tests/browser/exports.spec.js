import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { add, commandLineReport, download, models, openTab, test } from "./support.js";

const menuOf = (page, kind) => page.getByRole("button", { name: `Download this ${kind}` }).first();
const text = async (page, kind, entry) => readFileSync(await download(page, menuOf(page, kind), entry), "utf8");

test.beforeEach(({ page }) => add(page, models));

test("a chart leaves as SVG and PNG, light and without its hidden series", async ({ page }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await openTab(page, "Depth");
  const series = page.getByRole("group", { name: "Series" }).first().getByRole("button");
  const [hidden, shown] = await series.allTextContents();
  await series.first().click();
  const svg = await text(page, "chart", "SVG");
  const labels = await page.evaluate(
    (source) => [...new DOMParser().parseFromString(source, "image/svg+xml").querySelectorAll("text")].map((label) => label.textContent.trim()),
    svg,
  );
  expect(labels).toContain(shown);
  expect(labels).not.toContain(hidden);
  expect(svg).toMatch(/^<svg.*\n<rect[^>]*fill="#FFFFFF"/);
  const png = readFileSync(await download(page, menuOf(page, "chart"), "PNG"));
  expect([png.toString("latin1", 1, 4), png.readUInt32BE(16)]).toEqual(["PNG", 2400]);
});

test("a table leaves as CSV, Markdown and LaTeX, and a long list with all its rows", async ({ page }) => {
  const [group] = commandLineReport(models).groups;
  const rows = (await text(page, "table", "CSV")).split("\n").map((line) => line.split(","));
  for (const run of group.runs) expect(rows.find((row) => row.includes(`"${run.name}"`))).toContain((run.score * 100).toFixed(1));
  expect(await text(page, "table", "Markdown")).toMatch(/^\| .*\n\| ---/);
  expect(await text(page, "table", "LaTeX")).toContain("\\toprule");
  await openTab(page, "Items");
  expect((await text(page, "table", "CSV")).trimEnd().split("\n")).toHaveLength(group.items + 1);
});

test("print puts the grouping first, with no buttons", async ({ page }) => {
  await page.emulateMedia({ media: "print" });
  const [rail, view] = await Promise.all([page.getByRole("complementary").boundingBox(), page.getByRole("main").boundingBox()]);
  expect(rail.y + rail.height).toBeLessThanOrEqual(view.y);
  await expect(page.getByRole("button", { name: /^(Export|Share|Download)/ })).toHaveCount(0);
});
