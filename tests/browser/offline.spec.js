import { createHash } from "node:crypto";
import { cpSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { serve } from "../../scripts/serve.mjs";
import { add, commandLineReport, expectState, exported, figures, models, pageReport, scratch, site, startOver, test } from "./support.js";

const recent = (page) => page.locator(".recent li");

const keptCount = (page) => page.evaluate("shelved().then((all) => all.length)");

/** The releases that are cached whole. */
const cached = (page) =>
  page.evaluate(async () => {
    const pages = await Promise.all((await caches.keys()).map((cacheName) => caches.match("./", { cacheName })));
    return pages.filter(Boolean).length;
  });

/** Turns a copy of the site into another release, with another title and its worker's code under another name. */
function release(folder, title) {
  const [index, script] = ["index.html", "service-worker.js"].map((name) => join(folder, name));
  const before = readFileSync(index, "utf8");
  const [old] = before.match(/assets\/\w+-worker\.wasm/);
  const renamed = `assets/${title}-worker.wasm`;
  renameSync(join(folder, old), join(folder, renamed));
  const after = before.replace(old, renamed).replace(/<title>\w+/, `<title>${title}`);
  writeFileSync(index, after);
  const head = `"name":"${title}","page":"sha256-${createHash("sha256").update(after).digest("base64")}"`;
  writeFileSync(script, readFileSync(script, "utf8").replace(old, renamed).replace(/"name":"\w+","page":"[^"]+"/, head));
}

test("the site works once its server has stopped, and takes a new release whole", async ({ browser }) => {
  const folder = scratch("site");
  cpSync(site, folder, { recursive: true });
  let server = await serve(folder, 0, "/repo/");
  const context = await browser.newContext({ serviceWorkers: "allow" });
  const page = await context.newPage();
  try {
    await page.goto(server.url);
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    const devtools = await context.newCDPSession(page);
    const { installabilityErrors } = await devtools.send("Page.getInstallabilityErrors");
    expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);
    server.close();
    await page.reload();
    await add(page, models);
    expect(await pageReport(page)).toEqual(commandLineReport(models));
    expect(await exported(page, "HTML file")).toContain('name="asset:worker.wasm" content="data:application/gzip');

    release(folder, "second");
    server = await serve(folder, Number(new URL(server.url).port), "/repo/");
    await page.reload();
    await expect(page).toHaveTitle("second");
    await expect.poll(() => cached(page)).toBe(2);
    server.close();
    await page.reload();
    await expect(page).toHaveTitle("second");
    await expectState(page, "complete");
  } finally {
    server.close();
    await context.close();
  }
});

test("a reload restores the report, which is listed until it is forgotten", async ({ page }) => {
  await add(page, join(models, "gpt2"));
  await add(page, join(models, "smollm2"));
  const before = await pageReport(page);
  await page.reload();
  await expectState(page, "complete");
  expect(await pageReport(page)).toEqual(before);
  await startOver(page);
  await page.reload();
  await recent(page).getByRole("button", { name: "2 runs" }).click();
  await expectState(page, "complete");
  expect(await pageReport(page)).toEqual(before);
  await startOver(page);
  for (const left of [1, 0]) {
    await recent(page).first().getByRole("button", { name: "Forget" }).click();
    await expect(recent(page)).toHaveCount(left);
  }
  expect(await keptCount(page)).toBe(0);
});

test("of many files a saved report is kept, which says what it lacks", async ({ page }) => {
  const folder = scratch("many");
  cpSync(models, folder, { recursive: true });
  for (let index = 0; index < 500; index++) writeFileSync(join(folder, `${index}.txt`), "");
  await add(page, folder);
  const before = await pageReport(page);
  await expect.poll(() => keptCount(page)).toBe(1);
  await page.reload();
  await expectState(page, "complete");
  await expect(page.getByRole("alert")).toContainText("without prompts, outputs or other text");
  expect(figures(await pageReport(page))).toEqual(figures(before));
});

test("a record of version 1 opens, and a newer one is refused", async ({ page }) => {
  await page.evaluate(async () => {
    const request = indexedDB.open("abreast");
    await new Promise((opened) => (request.onsuccess = opened));
    const transaction = request.result.transaction("reports", "readwrite");
    const drops = [[["scores.csv", new Blob(["model,id,score\na,1,1\na,2,0\nb,1,1\nb,2,1\n"])]]];
    for (const version of [1, 2]) {
      transaction.objectStore("reports").put({ version, id: `${version}`, title: `version ${version}`, time: 0, whole: true, drops });
    }
    await new Promise((done) => (transaction.oncomplete = done));
  });
  await page.reload();
  await page.getByRole("button", { name: "version 2" }).click();
  await expect(page.getByRole("alert")).toContainText("a newer release");
  await page.getByRole("button", { name: "version 1" }).click();
  await expectState(page, "complete");
  expect((await pageReport(page)).groups[0].runs.map((run) => run.score).sort()).toEqual([0.5, 1]);
});

for (const [storage, spoil] of Object.entries({
  blocked: async (page) => {
    await page.addInitScript(() => {
      const get = () => {
        throw new DOMException("denied", "SecurityError");
      };
      for (const name of ["indexedDB", "localStorage", "sessionStorage"]) Object.defineProperty(window, name, { get });
    });
    await page.reload();
  },
  full: async (page) => {
    const devtools = await page.context().newCDPSession(page);
    await devtools.send("Storage.overrideQuotaForOrigin", { origin: new URL(page.url()).origin, quotaSize: 1 });
  },
})) {
  test(`a ${storage} storage costs only the restoring`, async ({ page }) => {
    await spoil(page);
    await add(page, models);
    await expect(page.getByRole("alert")).toContainText("a reload will not restore");
    expect(await pageReport(page)).toEqual(commandLineReport(models));
    await page.getByRole("button", { name: "Share" }).click();
    await expect(page.getByLabel("Link", { exact: true })).toHaveValue(/#r=/);
  });
}
