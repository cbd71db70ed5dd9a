import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { add, commandLineReport, copyRun, expectState, models, pageReport, runNames, scratch, site, startOver, test } from "./support.js";

test("the example is fetched only on a click, and nothing else is fetched while reading", async ({ page, home, requests }) => {
  const fetched = () => requests.filter((address) => address.startsWith(`${home}assets/`) && !address.endsWith(".png")).map((address) => address.split("-").pop());
  await add(page, join(models, "gpt2"));
  expect(fetched().sort()).toEqual(["page.wasm", "worker.js", "worker.wasm"]);
  await startOver(page);
  await page.getByRole("button", { name: "Try an example" }).click();
  await expectState(page, "complete");
  expect(fetched().filter((name) => name === "example.zip")).toHaveLength(1);
  expect(runNames(await pageReport(page))).toEqual([...runNames(commandLineReport(models)), "scripted-baseline", "scripted-candidate"]);
});

test("the landing screen takes under 500 KB gzipped, and all code under 2.85 MB", async ({ page }) => {
  const gzipped = (path) => gzipSync(readFileSync(join(site, path))).length;
  const asset = async (name) => gzipped(await page.locator(`meta[name="asset:${name}"]`).getAttribute("content"));
  const landing = gzipped("index.html") + (await asset("page.wasm"));
  expect(landing).toBeLessThan(500_000);
  expect(landing + (await asset("worker.js")) + (await asset("worker.wasm")) + gzipped("service-worker.js")).toBeLessThan(2_850_000);
});

test("the code names no folder of the machine that built it", () => {
  const cargo = process.env.CARGO_HOME ?? join(homedir(), ".cargo");
  const programs = readdirSync(join(site, "assets")).filter((name) => name.endsWith(".wasm"));
  expect(programs.map((name) => readFileSync(join(site, "assets", name)).includes(cargo))).toEqual([false, false]);
});

test("the single file works alone, from disk, with the network off", async ({ page, context, requests }) => {
  const copy = scratch("alone/abreast.html");
  copyFileSync(join(site, "abreast.html"), copy);
  await page.goto(pathToFileURL(copy).href);
  await context.setOffline(true);
  requests.length = 0;
  await page.reload();
  const folder = scratch("results");
  copyRun("gpt2", join(folder, ".hidden/gpt2"));
  copyRun("smollm2", join(folder, "org__smollm2 (1)"));
  await add(page, folder);
  const report = await pageReport(page);
  expect(runNames(report)).toHaveLength(2);
  expect(report).toEqual(commandLineReport(folder));
  await startOver(page);
  await page.getByRole("button", { name: "Try an example" }).click();
  await expectState(page, "complete");
  expect(requests.filter((address) => !/^(blob|data):/.test(address) && !address.includes("abreast.html"))).toEqual([]);
});
