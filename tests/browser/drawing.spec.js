// A screen is drawn in turns, and a heat map as an image. Both must end up as what the data say.

import { writeFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { add, commandLineReport, openTab, scratch, test } from "./support.js";
import { settled } from "./tools/browser.js";

/** Synthetic: run r gets the first 30 + r of 120 items right. */
function staircase(runs) {
  const rows = Array.from({ length: runs * 120 }, (_, row) => [Math.floor(row / 120), row % 120]);
  const path = scratch("scores.csv");
  writeFileSync(path, ["model,id,score", ...rows.map(([run, item]) => `m${run},q${item},${Number(item < 30 + run)}`)].join("\n"));
  return path;
}

test("once a slow machine has drawn a new baseline, no row keeps its old figures", async ({ page, context }) => {
  const path = staircase(60);
  await add(page, path);
  await (await context.newCDPSession(page)).send("Emulation.setCPUThrottlingRate", { rate: 8 });
  const text = () => page.locator("main").innerText();
  const show = async (baseline) => {
    await page.evaluate((name) => new Promise((changed) => ((window.onhashchange = changed), (location.hash = `baseline=${name}`))), baseline);
    await settled(page);
    return text();
  };
  const [first, second] = [await show("m0"), await show("m40")];
  expect(second).not.toEqual(first);
  await openTab(page, "Compare");
  await openTab(page, "Overview");
  expect(await text()).toEqual(second);
  const { difference } = commandLineReport(path, "--baseline", "m40").groups[0].comparisons.find(({ candidate }) => candidate === "m59");
  await expect(page.getByRole("row").filter({ hasText: "m59" }).first()).toContainText(`+${(difference * 100).toFixed(1)}`);
});

test.describe(() => {
  test.use({ deviceScaleFactor: 1.5 });

  test("a heat map has the colour of its key under the cell that it reads out", async ({ page }) => {
    await add(page, staircase(3));
    await openTab(page, "Items");
    const map = page.locator("figure:has(.colour-key)");
    const stage = map.getByRole("application");
    const { width } = await stage.boundingBox();
    const seen = [];
    for (const share of [0.3, 0.9]) {
      await stage.hover({ position: { x: width * share, y: 40 } });
      await expect(map.locator(".readout bdi").last()).toHaveText(share < 0.5 ? "0" : "100");
      seen.push(
        await map.evaluate((figure) => {
          const canvas = figure.querySelector("canvas");
          const [cell, whole] = [figure.querySelector(".outline"), canvas].map((element) => element.getBoundingClientRect());
          const [x, y] = [cell.x + cell.width / 2 - whole.x, cell.y + cell.height / 2 - whole.y].map((length) => length * devicePixelRatio);
          return `rgb(${canvas.getContext("2d").getImageData(x, y, 1, 1).data.slice(0, 3).join(", ")})`;
        }),
      );
    }
    const key = await map.locator(".ramp").evaluate((ramp) => getComputedStyle(ramp).backgroundImage.match(/rgb\(.*?\)/g));
    expect(seen).toEqual([key[0], key[2]]);
  });
});
