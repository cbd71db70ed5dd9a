import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { once } from "node:events";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import { add, commandLine, commandLineReport, expectState, exportedFile, figures, models, openTab, pageReport, runNames, scratch, site, test, zipped } from "./support.js";

const currentTab = (page) => page.getByRole("navigation", { name: "Views" }).locator("[aria-current]");
const field = (page) => page.getByLabel("Link", { exact: true });

async function linkOf(page) {
  await page.getByRole("button", { name: "Share" }).click();
  await expect(field(page)).toHaveValue(/#/);
  const link = await field(page).inputValue();
  await page.keyboard.press("Escape");
  return link;
}

test("a link gives the author's figures in a fresh profile, recomputes, and survives back and reload", async ({ page, browser }) => {
  await add(page, models);
  await openTab(page, "Compare");
  const [link, original] = [await linkOf(page), await pageReport(page)];
  expect(link.length).toBeLessThanOrEqual(4000);

  const reader = await browser.newPage();
  await reader.goto(link);
  await expectState(reader, "complete");
  await expect(currentTab(reader)).toHaveText("Compare");
  expect(figures(await pageReport(reader))).toEqual(figures(original));
  expect(await reader.locator("a[href*='#r='], a[href*='&r=']").count()).toBe(0);

  const baseline = original.groups[0].comparisons[0].candidate;
  await openTab(reader, "Overview");
  await reader.getByLabel("Baseline", { exact: true }).selectOption({ label: baseline });
  await reader.reload();
  await expectState(reader, "complete");
  expect(figures(await pageReport(reader))).toEqual(figures(commandLineReport(models, "--baseline", baseline)));
  await reader.goBack();
  await reader.goBack();
  await expect(currentTab(reader)).toHaveText("Compare");
  expect(figures(await pageReport(reader))).toEqual(figures(original));
  await reader.close();
});

test("a link pasted into an open tab replaces the report, and Back returns to it", async ({ page }) => {
  await add(page, join(models, "gpt2"));
  const link = await linkOf(page);
  await add(page, join(models, "smollm2"));
  await page.goto(link);
  await expect(page.locator(".summary")).toContainText("1 run");
  await page.goBack();
  await expect(page.locator(".summary")).toContainText("2 runs");
});

test("ticks change the link, and stay out of the page's URL and the next dialog", async ({ page }) => {
  await add(page, models);
  const [whole, url, steps] = [await linkOf(page), page.url(), await page.evaluate(() => history.length)];
  await page.getByRole("button", { name: "Share" }).click();
  await page.getByRole("dialog").locator("a[href*='share.']:not([aria-current])").first().click();
  await expect(field(page)).not.toHaveValue(whole);
  expect([page.url(), await page.evaluate(() => history.length)]).toEqual([url, steps]);
  await page.keyboard.press("Escape");
  expect(await linkOf(page)).toBe(whole);
});

test("a link made on loopback says who can open it, and takes a hosted copy for good", async ({ page }) => {
  await add(page, models);
  await page.getByRole("button", { name: "Share" }).click();
  await expect(page.getByRole("dialog")).toContainText("the link opens only here");
  await page.getByLabel("Hosted copy").fill("javascript:alert(1)");
  await expect(field(page)).toHaveValue(/^http:\/\/127/);
  await page.getByLabel("Hosted copy").fill("https://user:secret@pages.example/abreast/?a#b");
  await page.reload();
  expect(await linkOf(page)).toMatch(/^https:\/\/pages\.example\/abreast\/#r=/);
});

test("a cut, altered or oversized link and a damaged file are refused, and cost nothing else", async ({ page, home }) => {
  await add(page, models);
  const [link, saved] = [await linkOf(page), await exportedFile(page, "Saved report")];
  const altered = link.slice(0, -50) + (link.at(-50) === "A" ? "B" : "A") + link.slice(-49);
  for (const [bad, words] of [[link.slice(0, -100), /cut short/], [altered, /damaged|changed/], [link + "A".repeat(1e6), /over the limit/]]) {
    await page.goto(bad);
    await expectState(page, "failed");
    await expect(page.getByRole("main")).toContainText(words);
  }
  await add(page, join(models, "gpt2"));
  expect((await pageReport(page)).problems).toEqual([]);

  await page.goto("about:blank");
  await page.goto(home);
  writeFileSync(saved, readFileSync(saved).subarray(0, 500));
  await add(page, saved);
  await expectState(page, "failed");
  await expect(page.getByRole("main")).toContainText(/cut short|damaged/);
});

test("the page exports itself with the report inside, and so does that file, with the network off", async ({ page, context, requests }) => {
  await add(page, models);
  await openTab(page, "Compare");
  const original = figures(await pageReport(page));
  for (const generation of ["first", "second"]) {
    const copy = scratch(`${generation}.html`);
    copyFileSync(await exportedFile(page, "HTML file"), copy);
    await context.setOffline(true);
    requests.length = 0;
    await page.goto(pathToFileURL(copy).href);
    await expectState(page, "complete");
    await expect(currentTab(page)).toHaveText("Compare");
    expect(figures(await pageReport(page))).toEqual(original);
    await expect(page.locator("meta[http-equiv]")).toHaveAttribute("content", /script-src 'sha256-.*connect-src data:;/);
    expect(requests.filter((address) => address.startsWith("http"))).toEqual([]);
  }
});

test("the command line puts a saved report into the single file", async ({ page }) => {
  const [saved, html] = [scratch("a.abreast"), scratch("a.html")];
  commandLine("pack", models, "--output", saved);
  commandLine("embed", saved, "--page", join(site, "abreast.html"), "--output", html);
  await page.goto(pathToFileURL(html).href);
  await expectState(page, "complete");
  expect(figures(await pageReport(page))).toEqual(figures(commandLineReport(models)));
  expect(() => commandLine("embed", saved, "--page", join(site, "index.html"), "--output", html)).toThrow(/single-file page/);
});

test("src opens an archive beside the site, and says when it is not there", async ({ page, home, errors }) => {
  const example = await page.locator('meta[name="asset:example.zip"]').getAttribute("content");
  await page.goto(`${home}#view=compare&src=${example}`);
  await expectState(page, "complete");
  await expect(currentTab(page)).toHaveText("Compare");
  await page.goto(`${home}#src=missing.abreast`);
  await expectState(page, "failed");
  await expect(page.getByRole("alert")).toContainText("missing.abreast could not be opened: the server answered 404");
  expect(errors.splice(0)).toEqual([expect.stringContaining("404")]);
});

test("src asks before it goes to another origin, and explains a refusal by CORS", async ({ page, home, requests, errors }) => {
  const [archive, asked] = [readFileSync(zipped(models, "runs.zip")), []];
  const other = createServer((request, response) => {
    asked.push(request.url);
    response.writeHead(200, request.url === "/open.zip" ? { "Access-Control-Allow-Origin": "*" } : {}).end(archive);
  });
  await once(other.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${other.address().port}`;
  const answer = async (file, button) => {
    await page.goto(`${home}#src=http://${host}/${file}`);
    await page.getByRole("dialog", { name: `Open a report from ${host}?` }).getByRole("button", { name: button, exact: true }).click();
  };
  try {
    await answer("declined.zip", "Cancel");
    await answer("closed.zip", "Open");
    await expect(page.getByRole("alert")).toContainText("CORS");
    await answer("open.zip", "Open");
    await expectState(page, "complete");
    expect(runNames(await pageReport(page))).toHaveLength(3);
    expect(asked).toEqual(["/closed.zip", "/open.zip"]);
    expect(errors.splice(0).join()).toContain("CORS");
    requests.length = 0;
  } finally {
    other.close().closeAllConnections();
  }
});

test("the dialog's files hold text only when it is ticked, and the menu's never do", async ({ page }) => {
  await add(page, models);
  const size = (path) => readFileSync(path).length;
  const plain = size(await exportedFile(page, "Saved report"));
  await page.getByRole("button", { name: "Share" }).click();
  await page.getByRole("dialog").locator("a[href*='share.text']").click();
  await expect(page.getByRole("dialog")).toContainText("Text is included");
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: "Saved report" }).click()]);
  expect(size(await file.path())).toBeGreaterThan(plain);
  await page.keyboard.press("Escape");
  await expect(field(page)).toHaveCount(0);
  await page.evaluate(() => (location.hash = "share.text=yes"));
  expect(size(await exportedFile(page, "Saved report"))).toBe(plain);
});
