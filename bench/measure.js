// Inputs, repeats and the table of results.

import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, renameSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { inBrowser, timeDrop } from "./page.js";

export const { values, positionals } = parseArgs({ allowPositionals: true, options: { seed: { type: "string", default: "1" } } });
const { BENCH_DATA = tmpdir(), BENCH_TOOLS = "" } = process.env;
export const [python, evalmetry, inspect] = ["python", "evalmetry", "inspect"].map((name) => join(BENCH_TOOLS, name));
const REPEATS = 3;

/**
 * The path of an input, which is made once for each name and seed.
 * @param {string} name
 * @param {(path: string) => void} make
 */
export function input(name, make) {
  const path = join(BENCH_DATA, `seed-${values.seed}-${name}`);
  if (!existsSync(path)) {
    const unfinished = join(mkdtempSync(join(BENCH_DATA, "unfinished-")), name);
    make(unfinished);
    renameSync(unfinished, path);
  }
  return path;
}

/** @type {(runs: number) => string} */
export const evalmetryRuns = (runs) =>
  input(`evalmetry-${runs}`, (path) => execFileSync(python, ["bench/make_evalmetry_runs.py", path, "--runs", `${runs}`, "--seed", values.seed]));

/** @type {(kind: string, runs: number, items: number) => string} */
export const otherRuns = (kind, runs, items) =>
  input(`${kind}-${runs}-${items}`, (path) => execFileSync(python, ["bench/make_other_runs.py", kind, path, `${runs}`, `${items}`, values.seed]));

/**
 * Seconds and peak bytes of a command.
 * @param {...string} command
 */
export function timeCommand(...command) {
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
export async function typical(measure, repeats = REPEATS) {
  /** @type {T[]} */
  const tries = [];
  while (tries.length < repeats) tries.push(await measure());
  return /** @type {T} */ (Object.fromEntries(Object.keys(tries[0]).map((key) => [key, median(tries.map((one) => one[key]))])));
}

/** @type {(path: string, repeats?: number) => Promise<Awaited<ReturnType<typeof timeDrop>> & { memory: number }>} */
export const inPage = (path, repeats) => typical(() => inBrowser((page) => timeDrop(page, path)), repeats);
/** @type {(path: string) => Promise<ReturnType<typeof timeCommand>>} */
export const onCommandLine = (path) => typical(() => timeCommand("target/release/abreast", "report", path, "--format", "json"));
export const scipyInterval = () => Number(execFileSync(python, ["bench/scipy_interval.py"]));

/**
 * Prints a row of a Markdown table.
 * @param {string} work
 * @param {number} ours
 * @param {[string, number]} [baseline]
 * @param {(value: number) => string} [write]
 */
export function row(work, ours, baseline, write = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(2)} s`)) {
  const beside = baseline ? `${baseline[0]}: ${write(baseline[1])} | ${(baseline[1] / ours).toFixed(1)}x` : " | ";
  console.log(`| ${work} | ${write(ours)} | ${beside} |`);
}

/** @type {(bytes: number) => string} */
export const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;
