// Every reader and every view, on a small and a large input.

import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { evalmetryRuns, inspectLog, otherRuns, promptfooEval } from "./inputs.js";
import { abreast, duration, inPage, megabytes, onCommandLine, row, timeCommand } from "./measure.js";
import { inBrowser, linkLength, tabs, timeDrop, timePointer, timeRedraw } from "./page.js";

/**
 * For each reader, a folder of fixtures and a large input.
 * @type {Record<string, [string, () => string]>}
 */
const READERS = {
};

/** Between them these have every view. */
const VIEWED = {
};

/** @type {Record<string, () => Promise<void>>} */
export const BREADTH = {
  async readers() {
    for (const [reader, [small, large]] of Object.entries(READERS)) {
      for (const [size, path] of [["small", join("fixtures", small)], ["large", large()]]) {
        const [page, command] = [await inPage(path, 1), await onCommandLine(path, 1)];
        console.log(`| ${reader}, ${size}: page, command line | ${duration(page.complete)}, ${duration(command.seconds)} | | |`);
      }
    }
  },
  async views() {
    for (const [name, path] of Object.entries(VIEWED)) {
      await inBrowser(async (page) => {
        await timeDrop(page, path());
        const [times, tasks] = [/** @type {string[]} */ ([]), [0]];
        for (const [title, address] of await tabs(page)) {
          const { drawn, longestTask } = await timeRedraw(page, address);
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
