import AxeBuilder from "@axe-core/playwright";
import { expect } from "@playwright/test";
import { add, fixture, models, openTab, startOver, tabNames, test } from "./support.js";
import { settled } from "./tools/browser.js";

const VIEWS = [
  "Attempts", "Benchmarks", "Calibration", "Compare", "Cost", "Depth", "Endings", "Examples", "Items", "Overview", "Pairing",
  "Runs and files", "Sampling", "Suites",
];

for (const [colorScheme, width] of [["light", 1440], ["dark", 390]]) {
  test(`every view is accessible and fits: ${colorScheme}, ${width} px`, async ({ page }) => {
    test.slow();
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    const check = async (view) => {
      const { violations } = await new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ["violations"] }).analyze();
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      expect(serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)), view).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), view).toBeLessThanOrEqual(width);
    };
    const seen = [];
    for (const runs of [models, fixture("coder-eval/0.12.16-experiment"), fixture("evalrx/results-alpha")]) {
      await add(page, runs);
      for (const tab of (await tabNames(page)).filter((name) => !seen.includes(name))) {
        await openTab(page, tab);
        await check(tab);
        seen.push(tab);
      }
      if (seen.length < VIEWS.length) await startOver(page);
    }
    expect(seen.sort()).toEqual(VIEWS);
    await page.getByRole("button", { name: "Export" }).click();
    await check("a menu");
    await page.keyboard.press("Escape");
    await page.getByRole("button", { name: "Share" }).click();
    await expect(page.getByLabel("Link", { exact: true })).toHaveValue(/#/);
    await check("the Share dialog");
    await page.keyboard.press("Escape");
    await startOver(page);
    await check("the landing screen");
    await add(page, fixture("containers/encrypted.zip"));
    await check("a failure");
  });
}

/** Presses Tab until `target` has the focus. Every stop on the way must show that it has it. */
async function tabTo(page, target) {
  for (let stop = 0; stop < 100; stop++) {
    await page.keyboard.press("Tab");
    const unmarked = await page.evaluate(() => {
      const active = document.activeElement;
      const ringed = active.closest(".select, .field") ?? active;
      const { top, bottom } = ringed.getBoundingClientRect();
      const shown = getComputedStyle(ringed).outlineStyle === "solid" && bottom > 0 && top < innerHeight;
      return shown || active === document.body ? null : active.outerHTML;
    });
    expect(unmarked).toBeNull();
    if (await target.evaluate((element) => element === document.activeElement)) return;
  }
  throw new Error(`the Tab key never reaches ${target}`);
}

test("a release is checked and shared by keyboard alone, and its verdicts are announced", async ({ page }) => {
  const press = async (key) => {
    await page.keyboard.press(key);
    await settled(page);
  };
  const views = page.getByRole("navigation", { name: "Views" });
  const status = page.getByRole("status");
  await status.evaluate((element) => {
    window.announced = [];
    const note = () => window.announced.push(element.textContent);
    new MutationObserver(note).observe(element, { characterData: true, childList: true, subtree: true });
  });
  await tabTo(page, page.getByRole("button", { name: "Try an example" }));
  await press("Enter");
  await expect(status).toContainText("too close to call");
  expect(await page.evaluate(() => window.announced)).toContain("Reading files.");

  await tabTo(page, page.getByRole("button", { name: "Skip to the view" }));
  await press("Enter");
  await expect(views.getByRole("link", { name: "Overview" })).toBeFocused();
  await press("Tab");
  await press("Enter");
  await expect(status).toContainText(/No clear difference.*A drop of 2 points is not ruled out/);
  await tabTo(page, page.getByLabel("Tolerable drop"));
  await page.keyboard.type("15");
  await press("Enter");
  await expect(status).toContainText("Within your tolerance");

  await tabTo(page, page.getByRole("link", { name: "Regressions" }));
  await press("Enter");
  await expect(status).toHaveText("5 of 120 items.");
  await expect(views.getByRole("link", { name: "Items" })).toBeFocused();
  const regex = page.getByRole("link", { name: "regex" });
  await tabTo(page, regex);
  await press("Enter");
  await expect(regex).toHaveAttribute("aria-current", "true");
  await expect(regex).toBeFocused();

  await tabTo(page, page.getByRole("button", { name: "Export" }));
  await press("Enter");
  await expect(page.getByRole("menuitem", { name: "JSON" })).toBeFocused();
  await press("ArrowDown");
  const [file] = await Promise.all([page.waitForEvent("download"), page.keyboard.press("Enter")]);
  expect(file.suggestedFilename()).toMatch(/\.md$/);
  const share = page.getByRole("button", { name: "Share" });
  await tabTo(page, share);
  await press("Enter");
  await expect(page.getByLabel("Link", { exact: true })).toHaveValue(/#/);
  const text = page.getByRole("dialog").getByRole("row", { name: /^Text/ }).getByRole("link");
  await tabTo(page, text);
  await press("Enter");
  await expect(text).toContainText("included");
  await expect(text).toBeFocused();
  await press("Escape");
  await expect(share).toBeFocused();
});
