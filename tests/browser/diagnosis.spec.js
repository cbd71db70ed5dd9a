import { fileURLToPath } from "node:url";
import { expect } from "@playwright/test";
import { add, commandLineReport, openTab, pageReport, test } from "./support.js";
import { settled } from "./tools/browser.js";

const runs = ["alpha", "beta"].map((name) =>
  fileURLToPath(new URL(`../../fixtures/evalrx/results-${name}`, import.meta.url)),
);

test.beforeEach(({ page }) => add(page, ...runs));

test("the page diagnoses as the command line does", async ({ page }) => {
  expect(await pageReport(page)).toEqual(commandLineReport(...runs));
  await openTab(page, "Sampling");
  await expect(page.getByRole("heading", { name: /Selection limits alpha/ })).toBeVisible();
  await expect(page.getByText(/beta: Its samples are identical/)).toBeVisible();
});

test("a count of endings opens its items", async ({ page }) => {
  await openTab(page, "Endings");
  await page.getByRole("table", { name: "Endings", exact: true }).getByRole("link", { name: "15", exact: true }).click();
  await expect(page.getByRole("heading", { name: "15 of 120 items." })).toBeVisible();
  await expect(page.getByText("alpha: truncated", { exact: true })).toBeVisible();
});

test("dragging the threshold answers fewer items", async ({ page }) => {
  await openTab(page, "Calibration");
  const title = page.getByRole("heading", { name: /Abstaining/ });
  const answered = async () => Number(/answer (\d+)%/.exec(await title.innerText())[1]);
  expect(await answered()).toBeGreaterThan(65);
  const chart = page.locator("section", { has: title }).locator("canvas").first();
  await chart.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await chart.boundingBox();
  await page.locator(".handle").hover();
  await page.mouse.down();
  await page.mouse.move(x + 0.4 * width, y + height / 2, { steps: 4 });
  await page.mouse.up();
  await settled(page);
  await expect.poll(answered).toBeLessThan(45);
});
