// `./dev bench [--seed N] [SUITE...]`: abreast beside its baselines, on synthetic runs, all measured in this one run.

import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { inBrowser, timeDrop, timePlainWorker, timeRedraw } from "./page.js";

const { values, positionals } = parseArgs({ allowPositionals: true, options: { seed: { type: "string", default: "1" } } });
const { BENCH_DATA = tmpdir(), BENCH_TOOLS = "" } = process.env;
const [python, evalmetry] = ["python", "evalmetry"].map((name) => join(BENCH_TOOLS, name));
const REPEATS = 3;

/**
 * The path of an input, which is made once for each name and seed.
 * @param {string} name
 * @param {(path: string) => void} make
 */
function input(name, make) {
  const path = join(BENCH_DATA, `seed-${values.seed}-${name}`);
  if (!existsSync(path)) {
    const unfinished = join(mkdtempSync(join(BENCH_DATA, "unfinished-")), name);
    make(unfinished);
    renameSync(unfinished, path);
  }
  return path;
}

/** @type {(runs: number) => string} */
const evalmetryRuns = (runs) =>
  input(`evalmetry-${runs}`, (path) => execFileSync(python, ["bench/make_evalmetry_runs.py", path, "--runs", `${runs}`, "--seed", values.seed]));

/** @type {(kind: string, runs: number, items: number) => string} */
const otherRuns = (kind, runs, items) =>
  input(`${kind}-${runs}-${items}`, (path) => execFileSync(python, ["bench/make_other_runs.py", kind, path, `${runs}`, `${items}`, values.seed]));

/**
 * Seconds and peak bytes of a command.
 * @param {...string} command
 */
function timeCommand(...command) {
  const start = performance.now();
  const { status, stderr } = spawnSync("time", ["--format", "%M", ...command], { encoding: "utf8", stdio: ["ignore", "ignore", "pipe"] });
  if (status !== 0) throw new Error(`${command.join(" ")} failed: ${stderr}`);
  return { seconds: (performance.now() - start) / 1000, memory: Number(stderr.trim().split("\n").at(-1)) * 1024 };
}

/** @type {(numbers: number[]) => number} */
const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];

/**
 * The median of each figure over a few tries.
 * @template {Record<string, number>} T
 * @param {() => T | Promise<T>} measure
 * @returns {Promise<T>}
 */
async function typical(measure, repeats = REPEATS) {
  /** @type {T[]} */
  const tries = [];
  while (tries.length < repeats) tries.push(await measure());
  return /** @type {T} */ (Object.fromEntries(Object.keys(tries[0]).map((key) => [key, median(tries.map((one) => one[key]))])));
}

/** @type {(path: string, repeats?: number) => Promise<Awaited<ReturnType<typeof timeDrop>> & { memory: number }>} */
const inPage = (path, repeats) => typical(() => inBrowser((page) => timeDrop(page, path)), repeats);
/** @type {(path: string) => Promise<ReturnType<typeof timeCommand>>} */
const onCommandLine = (path) => typical(() => timeCommand("target/release/abreast", "report", path, "--format", "json"));
const scipyInterval = () => Number(execFileSync(python, ["bench/scipy_interval.py"]));

/**
 * Prints a row of a Markdown table.
 * @param {string} work
 * @param {number} ours
 * @param {[string, number]} [baseline]
 * @param {(value: number) => string} [write]
 */
function row(work, ours, baseline, write = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(2)} s`)) {
  const beside = baseline ? `${baseline[0]}: ${write(baseline[1])} | ${(baseline[1] / ours).toFixed(1)}x` : " | ";
  console.log(`| ${work} | ${write(ours)} | ${beside} |`);
}

/** @type {(bytes: number) => string} */
const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;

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
