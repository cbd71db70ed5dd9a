// The suites that have a baseline.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { timeBareReading, timeInspectViewer, timePlainWorker } from "./baselines.js";
import { evalmetry, evalmetryRuns, inspect, inspectLog, otherRuns, packed, promptfooEval, python, input } from "./inputs.js";
import { inPage, megabytes, onCommandLine, row, timeCommand, typical } from "./measure.js";
import { inBrowser, timeDrop, timeRedraw, timeVisit } from "./page.js";

/** @type {(kind: "binary" | "continuous") => number} */
const scipyInterval = (kind) => Number(execFileSync(python, ["bench/scipy_interval.py", kind]));

/**
 * The median seconds that the engine takes for the Overview under a new seed, which computes every interval afresh.
 * @param {string} path
 */
async function timeIntervals(path) {
  let seed = 1;
  const { engine } = await inBrowser(async (page) => {
    await timeDrop(page, path);
    return typical(() => timeRedraw(page, `view=overview&seed=${++seed}`), 7);
  });
  return engine;
}

/** @type {Record<string, () => Promise<void>>} */
export const TARGETS = {
  async large() {
    const runs = evalmetryRuns(4);
    const output = mkdtempSync(join(tmpdir(), "evalmetry-"));
    const reference = timeCommand(evalmetry, "report", runs, "--output", output);
    rmSync(output, { recursive: true });
    const page = await inPage(runs, 5);
    row("Large set, drop to complete report", page.complete, ["evalmetry report", reference.seconds]);
    row("Large set, drop to first verdict", page.first, ["evalmetry report", reference.seconds]);
    row("Large set, peak memory above an empty tab", page.memory, ["evalmetry report", reference.memory], megabytes);
    row("Large set, longest task on the page's thread (0 is under 50 ms)", page.longestTask);
    const bare = await typical(() => inBrowser(async (tab) => ({ seconds: await timeBareReading(tab, runs) })));
    row("Large set, against the floor", page.complete, ["only opening and reading the files", bare.seconds]);
    const scan = () => JSON.parse(execFileSync(python, ["bench/duckdb_curves.py", runs], { encoding: "utf8" })).total;
    const turns = await typical(async () => ({ ours: (await onCommandLine(runs, 1)).seconds, theirs: scan() }), 9);
    row("Large set, abreast report", turns.ours, ["DuckDB's scan", turns.theirs]);
  },
  async zip() {
    const archive = packed(evalmetryRuns(4), "zip");
    const { seconds } = timeCommand("unzip", "-tq", archive);
    row("Large set as one zip, in the page", (await inPage(archive)).complete, ["unzip -tq", seconds]);
    row("The same, abreast report", (await onCommandLine(archive)).seconds, ["unzip -tq", seconds]);
  },
  async intervals() {
    const [binary, continuous] = [scipyInterval("binary"), scipyInterval("continuous")];
    const two = "Two runs of 14,042 items: three intervals and their screen";
    row(`${two}, binary`, await timeIntervals(otherRuns("table", 2, 14_042)), ["one scipy interval", binary]);
    row(`${two}, continuous`, await timeIntervals(otherRuns("table-continuous", 2, 14_042)), ["one scipy interval", continuous]);
    row("One run of 14,042 items: one interval and its screen, binary", await timeIntervals(otherRuns("table", 1, 14_042)), ["one scipy interval", binary]);
    const ranks = "all pairs and ranks";
    row(`100 runs of 14,042 binary scores: ${ranks}`, await timeIntervals(otherRuns("table", 100, 14_042)), ["one scipy interval", binary]);
    row(`100 runs of 14,042 continuous scores: ${ranks}`, await timeIntervals(otherRuns("table-continuous", 100, 14_042)), ["one scipy interval", continuous]);
    row(`100 runs of 500 continuous scores, which are resampled: ${ranks}`, await timeIntervals(otherRuns("table-continuous", 100, 500)));
    const steps = { "a new baseline": "baseline=model-1", "a new filter": "baseline=model-1&filter.tag.answer=2" };
    const times = await typical(() =>
      inBrowser(async (page) => {
        await timeDrop(page, evalmetryRuns(4));
        await timeRedraw(page, "view=compare");
        /** @type {Record<string, number>} */
        const seconds = {};
        for (const [name, address] of Object.entries(steps)) seconds[name] = (await timeRedraw(page, `view=compare&${address}`)).drawn;
        return seconds;
      }),
    );
    Object.keys(steps).forEach((name) => row(`Large set, Compare redrawn for ${name}`, times[name], ["one scipy interval", binary]));
  },
  async "lm-eval"() {
    const runs = otherRuns("lm-eval", 10, 14_042);
    const { seconds } = await typical(() => inBrowser(async (page) => ({ seconds: await timePlainWorker(page, runs, true) })));
    row("lm-eval, 10 runs of 14,042 items, in the page", (await inPage(runs)).complete, ["JSON.parse in a worker", seconds]);
  },
  async inspect() {
    const logs = inspectLog();
    const bundle = input("inspect-viewer", (path) => execFileSync(inspect, ["view", "bundle", "--log-dir", logs, "--output-dir", path]));
    const viewer = await typical(() => inBrowser((page) => timeInspectViewer(page, bundle, python), { blank: true }), 5);
    for (const [name, path] of [["Inspect log of 5,000 samples", logs], ["promptfoo file of 5,000 results", promptfooEval()]]) {
      const { first } = await inPage(path, 5);
      row(`${name}, drop to first verdict`, first, ["Inspect View, from its address", viewer.fromAddress]);
      row("The same", first, ["Inspect View, from its first request for the log", viewer.fromRequest]);
      const visit = await typical(() => inBrowser((page, home) => timeVisit(page, home, path), { blank: true }), 5);
      row("The same, with loading the page", visit.first, ["Inspect View, from its address", viewer.fromAddress]);
    }
  },
  async texts() {
    const path = otherRuns("texts", 2, 50_000);
    const seconds = Number(execFileSync(python, ["bench/evalrx_texts.py", join(path, "outputs.jsonl")]));
    const { first, complete } = await inPage(path);
    row("100,000 outputs of 2 KB, to the first verdict", first);
    row("The same, read again and classified", complete, ["evalrx, classifying only", seconds]);
  },
};
