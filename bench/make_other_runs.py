"""Write SYNTHETIC runs in other layouts: python make_other_runs.py KIND OUT RUNS ITEMS SEED."""

import json
import sys
from pathlib import Path

import numpy as np
from make_evalmetry_runs import LETTERS, make_benchmark, sha

STAMP = "2026-01-01T00-00-00.000001"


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


if __name__ == "__main__":
    kind, folder, run_count, item_count, seed = sys.argv[1:]
    writer = {"lm-eval": lm_eval, "table": table}[kind]
    writer(Path(folder), int(run_count), int(item_count), np.random.default_rng(int(seed)))
