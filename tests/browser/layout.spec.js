import { writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { add, openTab, scratch, test } from "./support.js";

/** Adds a table in which each run is right on fewer items than the one before. */
async function addRuns(page, names, items) {
  const rows = names.flatMap((name, run) => Array.from({ length: items }, (_, item) => `${name},q${item},${Number(item % 60 >= run + 20 * Math.min(run, 1))}`));
  const path = scratch("scores.csv");
  writeFileSync(path, `run,item,score\n${rows.join("\n")}`);
  await add(page, path);
}

test("a right-to-left name leaves the sign before its figure", async ({ page }) => {
  await addRuns(page, ["جيس", "نموذج"], 60);
  const [sign, digit] = await page.getByRole("heading", { name: /is worse than/ }).evaluate((heading) => {
    const text = [...heading.childNodes].find((node) => node.textContent.includes("−"));
    const at = text.textContent.indexOf("−");
    return [at, at + 1].map((start) => {
      const range = new Range();
      range.setStart(text, start);
      range.setEnd(text, start + 1);
      return range.getBoundingClientRect().left;
    });
  });
  expect(sign).toBeLessThan(digit);
});

test("on a phone, long names keep what tells them apart, and items show their verdicts", async ({ page }) => {
  await page.setViewportSize({ width: 390, height: 900 });
  const names = [1, 2].map((rate) => `Meta-Llama-3.1-70B-Instruct-lr${rate}-warmup100-cosine-bf16-merged-final`);
  await addRuns(page, names, 60);
  await expect(page.getByRole("table", { name: "Scores" }).getByRole("rowheader")).toHaveText([/lr1…$/, /lr2…$/]);
  await openTab(page, "Items");
  await expect(page.locator(".rows .row").first().getByText("✗")).toBeInViewport({ ratio: 1 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
});

test("of 50 runs an example starts with ten, and shows the rest on request", async ({ page }) => {
  await addRuns(page, Array.from({ length: 50 }, (_, run) => `model-${run}`), 60);
  await openTab(page, "Examples");
  const answers = page.getByRole("table", { name: "Answers to" }).first().getByRole("rowheader");
  await expect(answers).toHaveCount(10);
  await page.getByRole("button", { name: "Show more (40 rows left)" }).first().click();
  await expect(answers).toHaveCount(50);
});

test("a list that is taller than a browser lays out scrolls to its middle and its end", async ({ page }) => {
  const items = 300_000;
  await addRuns(page, ["only"], items);
  await openTab(page, "Items");
  const list = page.locator(".long-list");
  for (const share of [0.5, 1]) {
    await list.evaluate((element, part) => element.scrollTo(0, element.scrollHeight * part), share);
    const row = list.locator(`[aria-rowindex="${share === 1 ? items + 1 : items * share + 12}"]`);
    await expect(row).toContainText(/q\d+/);
    await expect(row).toBeInViewport();
  }
});
