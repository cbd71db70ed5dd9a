// Every reader and every view, on a small and a large input, and every reader on archives.

import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { evalmetryRuns, inspectLog, otherRuns, packed, promptfooEval } from "./inputs.js";
import { abreast, duration, inPage, megabytes, onCommandLine, row, timeCommand } from "./measure.js";
import { inBrowser, linkLength, tabs, timeDrop, timePointer, timeRedraw } from "./page.js";

/**
 * For each reader, a folder of fixtures and a large input.
 * @type {Record<string, [string, () => string]>}
 */
const READERS = {
  evalmetry: ["evalmetry/models/main", () => evalmetryRuns(4)],
  "lm-eval": ["lm-eval/models", () => otherRuns("lm-eval", 4, 3200)],
  "lm-eval, many runs": ["lm-eval/models", () => otherRuns("lm-eval", 160, 60)],
  "Inspect, .eval": ["inspect/quiz", inspectLog],
  "Inspect, .json": ["inspect/json", () => otherRuns("inspect-json", 4, 2800)],
  promptfoo: ["promptfoo/repeat", promptfooEval],
  lighteval: ["lighteval/scripted", () => otherRuns("lighteval", 4, 40_000)],
  HELM: ["helm/runs", () => otherRuns("helm", 4, 24_000)],
  "SWE-bench": ["swe-bench/runs", () => otherRuns("swe-bench", 4, 500)],
  evalrx: ["evalrx/results-alpha", () => otherRuns("evalrx", 4, 40_000)],
  harness: ["harness/tiny", () => otherRuns("harness", 4, 60_000)],
  simt: ["simt/main", () => otherRuns("simt", 4, 1000)],
  "coder-eval": ["coder-eval/0.12.16-experiment", () => otherRuns("coder-eval", 4, 1000)],
  CSV: ["tables/long.csv", () => otherRuns("table", 10, 50_000)],
  "CSV, a metric a row": ["tables/long.csv", () => otherRuns("table-melted", 4, 5_000)],
  "JSON Lines": ["tables/long.jsonl", () => otherRuns("table-jsonl", 10, 50_000)],
  Parquet: ["tables/long.parquet", () => otherRuns("table-parquet", 10, 50_000)],
  Arrow: ["tables/long.feather", () => otherRuns("table-arrow", 10, 50_000)],
  xlsx: ["tables/long.xlsx", () => otherRuns("table-xlsx", 4, 50_000)],
};

/**
 * Between them these have every view. Some need an address for it.
 * @type {Record<string, [() => string, string?]>}
 */
const VIEWED = {
  "Three small runs": [() => "fixtures/evalmetry/models/main"],
  "Small agent runs": [() => "fixtures/coder-eval/0.12.16-experiment"],
  "Large set": [() => evalmetryRuns(4)],
  "100 runs of 14,042 items": [() => otherRuns("table", 100, 14_042)],
  "4 runs of 5,000 items, 8 trials each": [() => otherRuns("shaped", 4, 5000, "--trials", "8")],
  "4 agents on 1,000 tasks": [() => otherRuns("coder-eval", 4, 1000)],
  "4 languages of 14,042 items": [() => otherRuns("languages", 4, 14_042), "multilingual=quiz_en,quiz_de,quiz_fr,quiz_es"],
};

/** @type {Record<string, () => Promise<void>>} */
export const BREADTH = {
  async readers() {
    for (const [reader, [small, large]] of Object.entries(READERS)) {
      const path = large();
      const inputs = { small: join("fixtures", small), large: path, "as a zip": packed(path, "zip"), "as a tar.gz": packed(path, "tar.gz") };
      for (const [size, input] of Object.entries(inputs)) {
        const [page, command] = [await inPage(input, 1), await onCommandLine(input, 1)];
        console.log(`| ${reader}, ${size}: page, command line | ${duration(page.complete)}, ${duration(command.seconds)} | | |`);
      }
    }
  },
  async views() {
    for (const [name, [path, address]] of Object.entries(VIEWED)) {
      await inBrowser(async (page) => {
        await timeDrop(page, path());
        if (address) await timeRedraw(page, address);
        const [times, tasks] = [/** @type {string[]} */ ([]), [0]];
        for (const [title, view] of await tabs(page)) {
          const { drawn, longestTask } = await timeRedraw(page, view);
          times.push(`${title} ${duration(drawn)}`);
          tasks.push(longestTask);
        }
        console.log(`| ${name}, opening each view | ${times.join(", ")} | | |`);
        row(`${name}, longest task on the page's thread (0 is under 50 ms)`, Math.max(...tasks));
        return {};
      });
      row(`${name}, abreast report as text`, timeCommand(abreast, "report", path()).seconds);
    }
    await inBrowser(async (page) => {
      await timeDrop(page, evalmetryRuns(4));
      row("Large set, opening a lens grid", (await timeRedraw(page, "view=depth&depth=lens&item=synthmmlu_subject_07%235")).drawn);
      for (const part of ["difference", "settling", "similarity"]) row(`Large set, Depth: ${part}`, (await timeRedraw(page, `view=depth&depth=${part}`)).drawn);
      await timeRedraw(page, "view=depth");
      const { typical, slowest } = await timePointer(page);
      console.log(`| Large set, frames while hovering and zooming a curve: median, slowest | ${duration(typical)}, ${duration(slowest)} | | |`);
      return {};
    });
  },
  async sharing() {
    const [runs, saved] = [evalmetryRuns(4), join(mkdtempSync(join(tmpdir(), "abreast-")), "large.abreast")];
    row("Large set, abreast pack", timeCommand(abreast, "pack", runs, "--output", saved).seconds);
    row("Large set, saved without text", statSync(saved).size, undefined, megabytes);
    row("Large set, opening that file in the page", (await inPage(saved)).complete);
    row("The same, abreast report", (await onCommandLine(saved)).seconds);
    rmSync(saved);
    const { characters } = await inBrowser(async (page) => ({ characters: await timeDrop(page, runs).then(() => linkLength(page)) }));
    row("Large set, link", characters, undefined, (count) => `${count.toLocaleString("en")} characters`);
  },
};
