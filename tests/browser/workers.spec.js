import { join } from "node:path";
import { expect } from "@playwright/test";
import { add, commandLineReport, expectState, models, openTab, pageReport, runNames, test } from "./support.js";
import { drag, settled } from "./tools/browser.js";

/**
 * Stands between the page and its readers, for the batches that hold a file of this name: "hold" keeps them back, and
 * "spoil" sends bytes that make the reader panic.
 */
async function meddle(page, { name, action, times = Infinity }) {
  await page.evaluate(
    (plan) => {
      const post = Worker.prototype.postMessage;
      window.meddled = 0;
      window.stopMeddling = () => (Worker.prototype.postMessage = post);
      Worker.prototype.postMessage = function (message, transfer) {
        // The first request with a file goes to the engine.
        if (Array.isArray(message) && message.length > 1) window.engine ??= this;
        const hit = Array.isArray(message) && this !== window.engine && message.some((part) => part.name === plan.name);
        if (!hit || window.meddled >= plan.times) return post.call(this, message, transfer);
        window.meddled++;
        if (plan.action === "spoil") post.call(this, [new Uint8Array([99]).buffer]);
        // Replies come in order, so nothing sent after this would be answered either.
        this.postMessage = () => {};
      };
    },
    { name, action, times },
  );
}

const killEngine = (page) => page.evaluate(() => window.engine.postMessage([new Uint8Array([99]).buffer]));

/** The crashes that a test has caused are no failure of it. */
function expectCrashes(errors) {
  expect(errors.splice(0).filter((message) => !message.includes("a message cannot be decoded"))).toEqual([]);
}

test("cancelling the only drop returns to the start, and the files can be added again", async ({ page }) => {
  await meddle(page, { name: "results.json", action: "hold" });
  await drag(page, models);
  await page.waitForFunction(() => window.meddled > 0);
  await expectState(page, "reading");
  await expect(page.getByRole("progressbar")).toBeVisible();
  await page.getByRole("button", { name: "Cancel" }).click();
  await expectState(page, "empty");
  await page.evaluate(() => void window.stopMeddling());
  await add(page, models);
  expect(await pageReport(page)).toEqual(commandLineReport(models));
});

test("an unfinished report is marked, and cancelling it keeps the earlier runs", async ({ page }) => {
  await meddle(page, { times: 0 });
  await add(page, join(models, "gpt2"));
  await meddle(page, { name: "part-0001.parquet", action: "hold" });
  await drag(page, join(models, "smollm2"));
  await page.waitForFunction(() => window.meddled > 0);
  await expect(page.getByRole("main")).toContainText("Provisional");
  await expect(page.getByRole("button", { name: "Export" })).toBeDisabled();
  await page.getByRole("button", { name: "Cancel" }).click();
  await expectState(page, "complete");
  expect((await pageReport(page)).groups).toEqual(commandLineReport(join(models, "gpt2")).groups);
});

test("a reader that dies once costs nothing", async ({ page, errors }) => {
  await meddle(page, { name: "part-0001.parquet", action: "spoil", times: 1 });
  await add(page, models);
  expect(await page.evaluate(() => window.meddled)).toBe(1);
  expect(await pageReport(page)).toEqual(commandLineReport(models));
  expectCrashes(errors);
});

test("a file that kills every reader is named, and the rest is read", async ({ page, errors }) => {
  await meddle(page, { name: "part-0001.parquet", action: "spoil" });
  await add(page, models);
  const report = await pageReport(page);
  expect(runNames(report)).toHaveLength(3);
  expect(report.problems).toContainEqual({
    path: "main/gpt2/signals/part-0001.parquet",
    message: expect.stringContaining("stopped"),
  });
  expect(report.problems.filter((problem) => !problem.path.endsWith("part-0001.parquet"))).toEqual([]);
  expectCrashes(errors);
});

test("a dead engine is replaced, with the same runs and view", async ({ page, errors }) => {
  await meddle(page, { times: 0 });
  await add(page, models);
  await openTab(page, "Calibration");
  await killEngine(page);
  await expect(page.getByRole("alert")).toContainText("started again");
  await settled(page);
  await expect(page.getByRole("link", { name: "Calibration", exact: true })).toHaveAttribute("aria-current", "page");
  expect(await pageReport(page)).toEqual(commandLineReport(models));
  expectCrashes(errors);
});
