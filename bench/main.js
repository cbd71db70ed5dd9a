// `./dev bench [--seed N] [SUITE...]`: abreast beside its baselines, on synthetic runs, all measured in this one run.

import { cpus } from "node:os";
import { BREADTH } from "./breadth.js";
import { positionals, values } from "./measure.js";
import { SCALE } from "./scale.js";
import { TARGETS } from "./targets.js";

const SUITES = { ...TARGETS, ...BREADTH, ...SCALE };
// Those of scale write some 20 GB, so they run only when they are named.
const chosen = positionals.length > 0 ? positionals : Object.keys({ ...TARGETS, ...BREADTH });
const unknown = chosen.find((name) => !(name in SUITES));
if (unknown) throw new Error(`There is no suite ${unknown}. There are: ${Object.keys(SUITES).join(", ")}.`);
console.log(`${cpus().length} cores, ${cpus()[0].model}; seed ${values.seed}\n\n| Work | abreast | Baseline | Ratio |\n| --- | --- | --- | --- |`);
for (const name of chosen) await SUITES[name]();
