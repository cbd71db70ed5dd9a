import { expect } from "@playwright/test";
import { add, commandLineReport, models, openTab, pageReport, test } from "./support.js";
import { settled } from "./tools/browser.js";

const list = (page) => page.locator(".long-list");
const inAddress = (page, key) => new URLSearchParams(new URL(page.url()).hash.slice(1)).get(key);

test.beforeEach(({ page }) => add(page, models));

test("a number is typed in points, and goes back with the history", async ({ page }) => {
  await openTab(page, "Compare");
  const field = page.getByLabel("Tolerable drop");
  await field.fill("0.7");
  await field.press("Enter");
  await settled(page);
  await expect(field).toHaveValue("0.7");
  expect(await pageReport(page)).toEqual(commandLineReport(models, "--margin", "0.007"));
  await page.goBack();
  await expect(field).toHaveValue("2");
});

test("a search applies while it is typed, keeps the focus, and adds nothing to the history", async ({ page }) => {
  await openTab(page, "Items");
  const entries = await page.evaluate(() => history.length);
  const search = page.getByRole("searchbox");
  await search.pressSequentially("capital of Japan", { delay: 15 });
  await settled(page);
  await expect(search).toHaveValue("capital of Japan");
  await expect(search).toBeFocused();
  await expect(list(page).locator(".rows .row")).toHaveText([/The capital of Japan is/]);
  expect(await page.evaluate(() => history.length)).toBe(entries);
});

test("a long list draws only the rows in sight, opens one, and moves on by key", async ({ page }) => {
  const { items } = commandLineReport(models).groups[0];
  await openTab(page, "Items");
  await list(page).evaluate((element) => element.scrollTo(0, element.scrollHeight));
  // The titles are row 1.
  const last = list(page).locator(`[aria-rowindex="${items + 1}"]`);
  await last.getByRole("link").click();
  await expect(last).toHaveAttribute("aria-current", "true");
  await expect(last.getByRole("cell").first()).toHaveText(inAddress(page, "item"));
  expect(await list(page).getByRole("row").count()).toBeLessThan(items / 3);
  await page.keyboard.press("k");
  await expect(list(page).locator("[aria-current]")).toHaveAttribute("aria-rowindex", String(items));
});

test("a heat map reads out a cell, and opens its item", async ({ page }) => {
  await openTab(page, "Items");
  const map = page.locator("figure:has(.colour-key)");
  await map.getByRole("application").focus();
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("ArrowRight");
  // Columns go from the hardest item, and every run fails more than two.
  await expect(map.locator(".readout bdi")).toContainText(["2", "0"]);
  await page.keyboard.press("Enter");
  await expect(list(page).locator("[aria-current]").getByRole("cell")).toHaveText([inAddress(page, "item"), /./, "✗", "✗", "✗"]);
});
