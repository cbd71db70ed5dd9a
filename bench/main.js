// `./dev bench [--seed N] [SUITE...]`: abreast beside its baselines, on synthetic runs, all measured in this one run.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { evalmetry, evalmetryRuns, input, inPage, inspect, megabytes, onCommandLine, otherRuns, positionals, python } from "./measure.js";
import { row, scipyInterval, timeCommand, typical, values } from "./measure.js";
import { inBrowser, linkLength, timeDrop, timeInspectViewer, timePlainWorker, timeRedraw } from "./page.js";

/** @type {Record<string, () => Promise<void>>} */
const SUITES = {
  async large() {
    const runs = evalmetryRuns(4);
    const output = mkdtempSync(join(tmpdir(), "evalmetry-"));
    const reference = timeCommand(evalmetry, "report", runs, "--output", output);
    rmSync(output, { recursive: true });
    const page = await inPage(runs);
    row("Large set, drop to complete report", page.complete, ["evalmetry report", reference.seconds]);
    row("Large set, drop to first verdict", page.first, ["evalmetry report", reference.seconds]);
    row("Large set, peak memory above an empty tab", page.memory, ["evalmetry report", reference.memory], megabytes);
    row("Large set, longest task on the page's thread (0 is under 50 ms)", page.longestTask);
    const scan = await typical(() => JSON.parse(execFileSync(python, ["bench/duckdb_curves.py", runs], { encoding: "utf8" })));
    row("Large set, abreast report", (await onCommandLine(runs)).seconds, ["DuckDB's scan", scan.total]);
  },
  async redraw() {
    const baseline = scipyInterval();
    const steps = {
      "Open Compare": "view=compare",
      "New baseline, slices included": "view=compare&baseline=model-1",
      "New filter, slices included": "view=compare&baseline=model-1&filter.tag.answer=2",
      "Open Items": "view=items",
      "Open an item's lens grid": "view=depth&depth=lens&item=synthmmlu_subject_07%235",
      "Open Calibration": "view=calibration",
      "Open Depth": "view=depth",
      "Open Benchmarks": "view=benchmarks",
    };
    const times = await typical(() =>
      inBrowser(async (page) => {
        await timeDrop(page, evalmetryRuns(4));
        /** @type {Record<string, number>} */
        const seconds = {};
        for (const [name, address] of Object.entries(steps)) seconds[name] = await timeRedraw(page, address);
        return seconds;
      }),
    );
    Object.keys(steps).forEach((name) => row(`Large set: ${name}`, times[name], ["one scipy interval", baseline]));
  },
  async zip() {
    const archive = input("large.zip", (path) => execFileSync("zip", ["-qr", path, "."], { cwd: evalmetryRuns(4) }));
    row("Large set as one zip, in the page", (await inPage(archive)).complete, ["unzip -tq", timeCommand("unzip", "-tq", archive).seconds]);
  },
  async "lm-eval"() {
    const runs = otherRuns("lm-eval", 10, 14_042);
    const { seconds } = await typical(() => inBrowser(async (page) => ({ seconds: await timePlainWorker(page, runs, true) })));
    row("lm-eval, 10 runs of 14,042 items, in the page", (await inPage(runs)).complete, ["JSON.parse in a worker", seconds]);
    row("The same, abreast report", (await onCommandLine(runs)).seconds);
  },
  async tables() {
    for (const [runs, items] of [[100, 14_042], [5, 1_000_000]]) {
      const path = otherRuns("table", runs, items);
      const page = await inPage(path, 1);
      const name = `CSV, ${runs} runs of ${items.toLocaleString("en")} items`;
      row(`${name}, in the page`, page.complete);
      row(`${name}, peak memory`, page.memory, undefined, megabytes);
      row(`${name}, abreast report`, (await onCommandLine(path)).seconds);
    }
  },
  async inspect() {
    const logs = input("inspect", (path) => execFileSync(python, ["bench/make_inspect_log.py", path, "5000", values.seed]));
    const viewer = input("inspect-viewer", (path) => execFileSync(inspect, ["view", "bundle", "--log-dir", logs, "--output-dir", path]));
    const { seconds } = await typical(() => inBrowser(async (page) => ({ seconds: await timeInspectViewer(page, viewer, python) })));
    row("Inspect log of 5,000 samples, to the first figures", (await inPage(logs)).first, ["Inspect View", seconds]);
    row("promptfoo file of 5,000 results, to the first verdict", (await inPage(otherRuns("promptfoo", 2, 2500))).first, ["Inspect View", seconds]);
  },
  async promptfoo() {
    const path = otherRuns("promptfoo", 2, 180_000);
    const page = await inPage(path, 1);
    const name = `promptfoo file of ${megabytes(statSync(join(path, "results.json")).size)}`;
    row(`${name}, in the page`, page.complete);
    row(`${name}, peak memory`, page.memory, undefined, megabytes);
  },
  async texts() {
    const path = otherRuns("texts", 2, 50_000);
    const seconds = Number(execFileSync(python, ["bench/evalrx_texts.py", join(path, "outputs.jsonl")]));
    row("100,000 outputs of 2 KB, read and classified in the page", (await inPage(path)).complete, ["evalrx, classifying only", seconds]);
  },
  async records() {
    const path = otherRuns("simt", 4, 5000);
    const { seconds } = await inBrowser(async (page) => ({ seconds: await timePlainWorker(page, path, false) }));
    row("20,000 record files, in the page", (await inPage(path, 1)).complete, ["only reading them", seconds]);
  },
  async sharing() {
    const [runs, saved] = [evalmetryRuns(4), join(mkdtempSync(join(tmpdir(), "abreast-")), "large.abreast")];
    row("Large set, abreast pack", timeCommand("target/release/abreast", "pack", runs, "--output", saved).seconds);
    row("Large set, saved without text", statSync(saved).size, undefined, megabytes);
    row("Large set, opening that file in the page", (await inPage(saved)).complete);
    rmSync(saved);
    const { characters } = await inBrowser(async (page) => ({ characters: await timeDrop(page, runs).then(() => linkLength(page)) }));
    row("Large set, link", characters, undefined, (count) => `${count.toLocaleString("en")} characters`);
  },
  async small() {
    const runs = "fixtures/evalmetry/models/main";
    row("Three runs of 120 items, in the page", (await inPage(runs)).complete);
    row("The same, abreast report", (await onCommandLine(runs)).seconds);
  },
  async scale() {
    const [once, tenfold] = [await inPage(evalmetryRuns(4)), await inPage(evalmetryRuns(40), 1)];
    row("Ten times the large set, in the page", tenfold.complete, ["ten times the large set's time", 10 * once.complete]);
    row("Ten times the large set, peak memory", tenfold.memory, undefined, megabytes);
  },
};

// `scale` writes 9 GB, so it runs only when it is named.
const chosen = positionals.length > 0 ? positionals : Object.keys(SUITES).filter((name) => name !== "scale");
const unknown = chosen.find((name) => !(name in SUITES));
if (unknown) throw new Error(`There is no suite ${unknown}. There are: ${Object.keys(SUITES).join(", ")}.`);
console.log(`${cpus().length} cores, ${cpus()[0].model}; seed ${values.seed}\n\n| Work | abreast | Baseline | Ratio |\n| --- | --- | --- | --- |`);
for (const name of chosen) await SUITES[name]();
