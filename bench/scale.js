// Inputs at the limits, and how time and memory grow on the way there.

import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { timePlainWorker } from "./baselines.js";
import { evalmetryRuns, input, otherRuns, packed } from "./inputs.js";
import { duration, inPage, megabytes, onCommandLine, row } from "./measure.js";
import { inBrowser } from "./page.js";

/**
 * @param {string} name
 * @param {string} path
 * @param {[string, number]} [baseline]
 */
async function once(name, path, baseline) {
  const page = await inPage(path, 1);
  row(`${name}, in the page`, page.complete, baseline);
  row("The same, peak memory", page.memory, undefined, megabytes);
  row("The same, longest task on the page's thread (0 is under 50 ms)", page.longestTask);
  row("The same, abreast report", (await onCommandLine(path, 1)).seconds);
}

const SHAPE = { runs: 4, items: 5000, trials: 2, tags: 4, text: 500 };
const GROWTH = 8;

/** @type {(shape: typeof SHAPE) => string} */
const shaped = ({ runs, items, trials, tags, text }) => otherRuns("shaped", runs, items, "--trials", `${trials}`, "--tags", `${tags}`, "--text", `${text}`);

/** @type {Record<string, () => Promise<void>>} */
export const SCALE = {
  async tenfold() {
    const { complete } = await inPage(evalmetryRuns(4));
    await once("Ten times the large set", evalmetryRuns(40), ["ten times the large set's time", 10 * complete]);
  },
  async "huge-zip"() {
    // Not deflated, so that the archive itself passes 4 GB.
    const models = Array.from({ length: 20 }, (_, run) => `model-${run}`);
    const archive = input("huge.zip", (path) => execFileSync("zip", ["-qr0", path, ...models], { cwd: evalmetryRuns(40) }));
    await once(`A zip of ${megabytes(statSync(archive).size)}`, archive);
  },
  async millions() {
    await once("CSV, one run of a million items", otherRuns("table", 1, 1_000_000));
    await once("CSV, 5 runs of a million items", otherRuns("table", 5, 1_000_000));
    await once("promptfoo file of 1 GB", otherRuns("promptfoo", 2, 190_000));
  },
  async "many-files"() {
    const path = otherRuns("simt", 4, 25_000);
    const { seconds } = await inBrowser(async (page) => ({ seconds: await timePlainWorker(page, path, false) }));
    await once("100,000 record files", path, ["only reading them", seconds]);
    await once("The same as one zip", packed(path, "zip"));
  },
  async growth() {
    const measure = async (/** @type {string} */ path) => ({ page: await inPage(path, 1), command: await onCommandLine(path) });
    const base = await measure(shaped(SHAPE));
    console.log(`| ${JSON.stringify(SHAPE)}: page, command line | ${duration(base.page.complete)}, ${duration(base.command.seconds)} | | |`);
    for (const [axis, size] of Object.entries(SHAPE)) {
      const { page, command } = await measure(shaped({ ...SHAPE, [axis]: GROWTH * size }));
      const ratios = [page.complete / base.page.complete, page.memory / base.page.memory, command.seconds / base.command.seconds, command.memory / base.command.memory];
      console.log(`| ${GROWTH} times the ${axis}: time and memory in the page, and on the command line | ${ratios.map((ratio) => `${ratio.toFixed(1)}x`).join(", ")} | | |`);
    }
  },
};
