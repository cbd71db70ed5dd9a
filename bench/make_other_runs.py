"""Write SYNTHETIC runs in other layouts: python make_other_runs.py KIND OUT RUNS ITEMS SEED."""

import json
import sys
from pathlib import Path

import numpy as np
from make_evalmetry_runs import LETTERS, make_benchmark, sha

STAMP = "2026-01-01T00-00-00.000001"
FIXTURES = Path(__file__).parent.parent / "fixtures"


def lm_eval(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    """Five-shot multiple choice in 57 subtasks, as lm-eval 0.4.13 logs it."""
    bench = make_benchmark(rng, items)
    for run in range(runs):
        folder = out / f"synthetic__model-{run}"
        folder.mkdir(parents=True)
        logits = bench["lure"] + rng.normal(0, 0.55, (items, len(LETTERS)))
        logits[np.arange(items), bench["gold"]] += 1.3 + 0.05 * run - bench["difficulty"]
        logprob = logits - np.log(np.exp(logits).sum(1, keepdims=True))
        correct = logprob.argmax(1) == bench["gold"]
        results = {"synthmmlu": {"acc,none": correct.mean()}}
        for task, name in enumerate(bench["names"]):
            rows = np.flatnonzero(bench["task"] == task)
            results[name] = {"acc,none": correct[rows].mean(), "sample_len": len(rows)}
            with open(folder / f"samples_{name}_{STAMP}.jsonl", "w", encoding="utf-8") as samples:
                for doc_id, row in enumerate(rows):
                    doc, prompt = bench["docs"][row]
                    responses = [[str(value), "False"] for value in logprob[row]]
                    requests = {f"gen_args_{i}": {"arg_0": prompt, "arg_1": f" {c}"} for i, c in enumerate(LETTERS)}
                    record = {
                        "doc_id": doc_id, "doc": doc, "target": str(doc["answer"]), "arguments": requests,
                        "resps": [[response] for response in responses], "filtered_resps": responses,
                        "filter": "none", "metrics": ["acc"], "doc_hash": sha(json.dumps(doc)),
                        "prompt_hash": sha(prompt), "target_hash": sha(str(doc["answer"])), "acc": float(correct[row]),
                    }
                    samples.write(json.dumps(record) + "\n")
        (folder / f"results_{STAMP}.json").write_text(json.dumps({
            "results": results, "group_subtasks": {"synthmmlu": bench["names"]}, "lm_eval_version": "0.4.13",
            "config": {"model": "hf", "model_args": f"pretrained=synthetic/model-{run}"},
        }))


def table(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    """One long CSV of verdicts, with a tag."""
    out.mkdir(parents=True)
    difficulty = rng.normal(0, 1.2, items)
    with open(out / "scores.csv", "w", encoding="utf-8") as csv:
        csv.write("run,item,subject,score\n")
        for run in range(runs):
            right = rng.logistic(0.5 + run / runs, 0.6, items) > difficulty
            csv.writelines(f"model-{run},q{item},subject-{item % 57},{int(right[item])}\n" for item in range(items))


def texts(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    """One JSON Lines table with an output of about 2 KB in each row."""
    out.mkdir(parents=True)
    letters = np.array(list("etaoinshrdlcumwfgyp"))
    words = np.array(["".join(rng.choice(letters, rng.integers(2, 9))) for _ in range(5000)])
    with open(out / "outputs.jsonl", "w", encoding="utf-8") as lines:
        for run, item in np.ndindex(runs, items):
            working = ". ".join(map(" ".join, rng.choice(words, (27, 12)).tolist()))
            output = f"{working}.\nAnswer: {item}\nConfidence: {rng.integers(30, 100)}%"
            row = {"run": f"model-{run}", "item": item, "correct": bool(rng.random() < 0.7), "output": output}
            lines.write(json.dumps(row) + "\n")


def promptfoo(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    """One results file, whose rows are copies of one that promptfoo wrote. A run is a provider."""
    out.mkdir(parents=True)
    whole = json.loads((FIXTURES / "promptfoo/echo/results.json").read_text())
    row, prompt = whole["results"]["results"][0], whole["results"]["prompts"][0]
    whole["results"].update(results=["ROWS"], prompts=[{**prompt, "provider": f"model-{run}"} for run in range(runs)])
    before, after = json.dumps(whole).split('"ROWS"')
    with open(out / "results.json", "w", encoding="utf-8") as file:
        for item, run in np.ndindex(items, runs):
            passed = bool(rng.random() < 0.7)
            row.update(testIdx=item, promptIdx=run, success=passed, score=int(passed), id=f"{item}-{run}")
            row["vars"] = row["testCase"]["vars"] = {"word": f"word-{item}"}
            row["provider"]["id"] = f"model-{run}"
            file.write((before if item == run == 0 else ",") + json.dumps(row, indent=2))
        file.write(after)


def simt(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    """A file for each attempt, copied from one that simt wrote."""
    record = json.loads(next(FIXTURES.glob("simt/verdicts/.simt/local/bench/runs/*-base-r1/a71*.json")).read_text())
    for run, item in np.ndindex(runs, items):
        folder = out / f"runs/claude-arm{run}-r1"
        folder.mkdir(parents=True, exist_ok=True)
        record.update(task=f"task{item}", arm=f"arm{run}", resolved=bool(rng.random() < 0.6))
        (folder / f"task{item}.json").write_text(json.dumps(record, indent=2))


if __name__ == "__main__":
    kind, folder, run_count, item_count, seed = sys.argv[1:]
    writer = {"lm-eval": lm_eval, "table": table, "texts": texts, "promptfoo": promptfoo, "simt": simt}[kind]
    writer(Path(folder), int(run_count), int(item_count), np.random.default_rng(int(seed)))
