// Commands, repeats and the table of results.

import { spawnSync } from "node:child_process";
import { parseArgs } from "node:util";
import { inBrowser, timeDrop } from "./page.js";

export const { values, positionals } = parseArgs({ allowPositionals: true, options: { seed: { type: "string", default: "1" } } });
export const abreast = process.env.ABREAST_PROGRAM ?? "target/release/abreast";
const REPEATS = 3;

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
/** @type {(path: string, repeats?: number) => Promise<ReturnType<typeof timeCommand>>} */
export const onCommandLine = (path, repeats) => typical(() => timeCommand(abreast, "report", path, "--format", "json"), repeats);

/**
 * Prints a row of a Markdown table.
 * @param {string} work
 * @param {number} ours
 * @param {[string, number]} [baseline]
 * @param {(value: number) => string} [write]
 */
export function row(work, ours, baseline, write = duration) {
  const beside = baseline ? `${baseline[0]}: ${write(baseline[1])} | ${(baseline[1] / ours).toFixed(1)}x` : " | ";
  console.log(`| ${work} | ${write(ours)} | ${beside} |`);
}

/** @type {(bytes: number) => string} */
export const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;

/** @type {(seconds: number) => string} */
export const duration = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(2)} s`);
