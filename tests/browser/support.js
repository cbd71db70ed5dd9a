import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { test as base, expect } from "@playwright/test";
import { serve } from "../../scripts/serve.mjs";
import { drag, settled } from "./tools/browser.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
export const site = process.env.ABREAST_SITE ?? join(root, "dist");
export const fixture = (path) => join(root, "fixtures", path);
/** Real runs of three small models. */
export const models = fixture("evalmetry/models/main");

/** Every test runs under a sub-path, and fails if the page throws, breaks its policy or asks for a foreign file. */
export const test = base.extend({
  home: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const server = await serve(site, 0, "/some/repo/");
      await use(server.url);
      server.close();
    },
    { scope: "worker" },
  ],
  requests: async ({ context }, use) => {
    const addresses = [];
    context.on("request", (request) => addresses.push(request.url()));
    await use(addresses);
  },
  errors: async ({ context }, use) => {
    const messages = [];
    context.on("weberror", (thrown) => messages.push(thrown.error().message));
    context.on("console", (message) => message.type() === "error" && messages.push(message.text()));
    await use(messages);
    expect(messages).toEqual([]);
  },
  page: async ({ page, home, requests, errors }, use) => {
    await page.goto(home);
    await expectState(page, "empty");
    expect(errors).toEqual([]);
    await use(page);
    expect(requests.filter((address) => !address.startsWith(home) && !/^(blob|data|file):/.test(address))).toEqual([]);
  },
});

export const expectState = (page, state) => expect(page.locator("body")).toHaveAttribute("data-state", state);

export async function add(page, ...paths) {
  await drag(page, ...paths);
  await settled(page);
}

export const tabNames = (page) => page.getByRole("navigation", { name: "Views" }).getByRole("link").allTextContents();

export async function openTab(page, name) {
  await page.getByRole("navigation", { name: "Views" }).getByRole("link", { name }).click();
  await settled(page);
}

/** Chooses a menu's entry, and returns where its download lies. */
export async function download(page, button, entry) {
  await button.click();
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("menuitem", { name: entry, exact: true }).click()]);
  const path = scratch(`downloads/${file.suggestedFilename()}`);
  await file.saveAs(path);
  return path;
}

export const exportedFile = (page, entry) => download(page, page.getByRole("button", { name: "Export", exact: true }), entry);

export const exported = async (page, entry) => readFileSync(await exportedFile(page, entry), "utf8");

export async function startOver(page) {
  await page.getByRole("button", { name: "Add runs" }).click();
  await page.getByRole("menuitem", { name: "Start over" }).click();
  await expectState(page, "empty");
}

/** What every copy of a report must agree on. */
export const figures = (report) =>
  report.groups.map(({ runs, comparisons }) => [runs.map((run) => [run.name, run.score, run.interval]), comparisons]);

export const pageReport = async (page) => JSON.parse(await exported(page, "JSON"));

export const commandLine = (...words) =>
  execFileSync(join(root, "target/debug/abreast"), words, { encoding: "utf8", stdio: "pipe", maxBuffer: 1e9 });

export const commandLineReport = (...words) => JSON.parse(commandLine("report", ...words, "--format", "json"));

export const runNames = (report) => report.groups.flatMap((group) => group.runs.map((run) => run.name));

/** A path in the test's own folder. */
export function scratch(path) {
  const full = test.info().outputPath(path);
  mkdirSync(dirname(full), { recursive: true });
  return full;
}

export function copyRun(name, to) {
  cpSync(join(models, name), to, { recursive: true });
}

export function zipped(folder, name) {
  const archive = scratch(name);
  execFileSync("zip", ["-qr", archive, "."], { cwd: folder });
  return archive;
}
