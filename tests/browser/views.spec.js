import { expect } from "@playwright/test";
import { add, commandLineReport, models, openTab, pageReport, test } from "./support.js";
import { settled } from "./tools/browser.js";

const currentTab = (page) => page.getByRole("navigation", { name: "Views" }).locator("[aria-current]");
const firstChart = (page) => page.locator("figure:has(.legend button)").first();
const picture = (chart) => chart.locator("canvas").evaluate((canvas) => canvas.toDataURL());

test.beforeEach(({ page }) => add(page, models));

test("the view is in the address: back, forward and reload keep it", async ({ page }) => {
  await openTab(page, "Calibration");
  await openTab(page, "Depth");
  await page.goBack();
  await expect(currentTab(page)).toHaveText("Calibration");
  await page.goBack();
  await expect(currentTab(page)).toHaveText("Overview");
  await page.goForward();
  await expect(currentTab(page)).toHaveText("Calibration");
  await page.reload();
  await expect(currentTab(page)).toHaveText("Calibration");
});

test("a new baseline recomputes the report, and keeps the focus and the order of rows", async ({ page }) => {
  const [group] = commandLineReport(models).groups;
  const baseline = group.comparisons[0].candidate;
  const table = page.getByRole("table").first();
  const names = async () => (await table.getByRole("rowheader").allTextContents()).map((name) => name.trim());
  await table.getByRole("button", { name: "Sort by Run" }).click();
  const alphabetical = group.runs.map((run) => run.name).sort(new Intl.Collator().compare);
  expect(await names()).toEqual(alphabetical);

  const menu = page.getByRole("combobox", { name: "Baseline" });
  await menu.focus();
  await menu.selectOption(baseline);
  await settled(page);
  await expect(menu).toBeFocused();
  expect(await names()).toEqual(alphabetical);
  expect(await pageReport(page)).toEqual(commandLineReport(models, "--baseline", baseline));
});

test("a chart reads out the report's values, by pointer and by key", async ({ page }) => {
  const { runs } = commandLineReport(models).groups[0];
  await openTab(page, "Depth");
  const chart = firstChart(page);
  const stage = chart.getByRole("application");
  const { width } = await stage.boundingBox();
  await stage.hover({ position: { x: width - 15, y: 100 } });
  const readout = chart.locator(".readout");
  await expect(readout).toContainText("1.000");
  const line = readout.locator("p:has(.dot)").first();
  const name = await line.locator("bdi").textContent();
  const run = runs.find((one) => one.name === name);
  const shown = parseFloat(await line.locator("span").last().textContent());
  const lasts = run.curves.map((curve) => curve.value.at(-1));
  expect(lasts.some((last) => Math.abs(last - shown) <= Math.abs(last) * 0.01 + 0.001)).toBe(true);

  await page.mouse.move(0, 0);
  await expect(readout).toHaveCount(0);
  await stage.focus();
  await page.keyboard.press("ArrowRight");
  const first = await readout.textContent();
  await page.keyboard.press("ArrowRight");
  await expect(readout).not.toHaveText(first);
});

test("the legend hides a series, and brings it back", async ({ page }) => {
  await openTab(page, "Depth");
  const chart = firstChart(page);
  const entry = chart.getByRole("group", { name: "Series" }).getByRole("button").first();
  const whole = await picture(chart);
  await entry.press("Enter");
  await expect(entry).toHaveAttribute("aria-pressed", "false");
  expect(await picture(chart)).not.toBe(whole);
  await entry.press("Enter");
  await expect(entry).toHaveAttribute("aria-pressed", "true");
  expect(await picture(chart)).toBe(whole);
});

test("a drag zooms in, and can be undone", async ({ page }) => {
  await openTab(page, "Depth");
  const chart = firstChart(page);
  const whole = await picture(chart);
  const { x, y, width } = await chart.getByRole("application").boundingBox();
  await page.mouse.move(x + width * 0.3, y + 80);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.7, y + 85, { steps: 4 });
  await page.mouse.up();
  await page.mouse.move(x + width - 15, y + 85);
  const depth = parseFloat((await chart.locator(".readout p").first().textContent()).split(":").pop());
  expect(depth).toBeGreaterThan(0.5);
  expect(depth).toBeLessThan(0.72);
  await chart.getByRole("button", { name: "Reset zoom" }).click();
  expect(await picture(chart)).toBe(whole);
});

test("a chart's data opens as a table", async ({ page }) => {
  await openTab(page, "Depth");
  const chart = firstChart(page);
  await chart.getByText("Data as a table").click();
  const name = await chart.locator(".legend bdi").first().textContent();
  const run = commandLineReport(models).groups[0].runs.find((one) => one.name === name);
  await expect(chart.getByRole("rowheader", { name, exact: true })).toHaveCount(run.curves[0].depth.length);
});
