// Has promptfoo evaluate two SCRIPTED columns with its echo provider: `node make_promptfoo_eval.js PROMPTFOO OUT TESTS SEED`.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const [promptfoo, out, count, seed] = process.argv.slice(2);
const home = mkdtempSync(join(tmpdir(), "promptfoo-"));

/** @param {number} index */
function test(index) {
  const [first, second] = createHash("sha256").update(`${seed} ${index}`).digest();
  const vars = { question: `What is ${index} plus one?`, a: first < 170 ? "right" : "wrong", b: second < 180 ? "right" : "wrong" };
  return { vars, assert: [{ type: "contains", value: "right" }] };
}

const tests = Array.from({ length: Number(count) }, (_, index) => test(index));
const config = { description: "Scripted", sharing: false, prompts: ["{{question}} {{a}}", "{{question}} {{b}}"], providers: ["echo"], tests };
writeFileSync(join(home, "config.json"), JSON.stringify(config));
mkdirSync(out);
const quiet = ["TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION"].map((what) => [`PROMPTFOO_DISABLE_${what}`, "1"]);
const env = { ...process.env, ...Object.fromEntries(quiet), PROMPTFOO_CONFIG_DIR: home, PROMPTFOO_FAILED_TEST_EXIT_CODE: "0" };
// It calls out even with its telemetry off, so it gets a network namespace with nothing in it.
const command = [process.execPath, promptfoo, "eval", "-c", "config.json", "--no-cache", "--no-table", "-o", resolve(out, "results.json")];
execFileSync("unshare", ["--net", "--map-root-user", ...command], { cwd: home, env, stdio: ["ignore", "ignore", "inherit"] });
rmSync(home, { recursive: true });
