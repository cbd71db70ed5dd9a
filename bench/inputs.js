// The inputs, which are made once and kept, and the tools that make them.

import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, renameSync, rmdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { values } from "./measure.js";

const { BENCH_DATA = tmpdir(), BENCH_TOOLS = "", BENCH_PROMPTFOO = "", BENCH_NODE = "node" } = process.env;
export const [python, evalmetry, inspect] = ["python", "evalmetry", "inspect"].map((name) => join(BENCH_TOOLS, name));

/**
 * The path of an input, which is made once for each name and seed, and is then in the system's file cache.
 * @param {string} name
 * @param {(path: string) => void} make
 */
export function input(name, make) {
  const path = join(BENCH_DATA, `seed-${values.seed}-${name}`);
  if (!existsSync(path)) {
    const unfinished = join(mkdtempSync(join(BENCH_DATA, "unfinished-")), name);
    make(unfinished);
    renameSync(unfinished, path);
    rmdirSync(dirname(unfinished));
  }
  // Whatever reads it first must not be the one to wait for the disk. Linux soon evicts what was read only once.
  for (let pass = 0; pass < 2; pass++) execFileSync("find", [path, "-type", "f", "-exec", "cat", "{}", "+"], { stdio: "ignore" });
  return path;
}

/** @type {(runs: number) => string} */
export const evalmetryRuns = (runs) =>
  input(`evalmetry-${runs}`, (path) => execFileSync(python, ["bench/make_evalmetry_runs.py", path, "--runs", `${runs}`, "--seed", values.seed]));

/** @type {(kind: string, runs: number, items: number, ...options: string[]) => string} */
export const otherRuns = (kind, runs, items, ...options) =>
  input(`${kind}-${runs}-${items}${options.join("")}`, (path) =>
    execFileSync(python, ["bench/make_other_runs.py", kind, path, `${runs}`, `${items}`, values.seed, ...options]),
  );

export const inspectLog = () => input("inspect", (path) => execFileSync(python, ["bench/make_inspect_log.py", path, "5000", values.seed]));

export const promptfooEval = () =>
  input("promptfoo-made", (path) => {
    const promptfoo = join(BENCH_PROMPTFOO, "node_modules/.bin/promptfoo");
    execFileSync(BENCH_NODE, ["bench/make_promptfoo_eval.js", promptfoo, path, "2500", values.seed]);
  });

/**
 * An input as one archive.
 * @param {string} path
 * @param {"zip" | "tar.gz"} kind
 */
export function packed(path, kind) {
  const [program, options] = kind === "zip" ? ["zip", "-qr"] : ["tar", "-czf"];
  const name = `${basename(path).replace(/^seed-\d+-/, "")}.${kind}`;
  return input(name, (archive) => execFileSync(program, [options, archive, basename(path)], { cwd: dirname(path) }));
}
