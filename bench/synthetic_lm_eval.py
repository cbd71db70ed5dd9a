"""SYNTHETIC output folders of lm-eval."""

import json
from pathlib import Path

import numpy as np
from make_evalmetry_runs import LETTERS, make_benchmark, sha
from synthetic import STAMP, Array, verdicts, write_json

LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl", "pl", "ru", "tr", "ar", "hi", "ja", "ko", "zh", "sw"]


def sample_line(doc_id: int, doc: dict[str, object], prompt: str, logprobs: Array) -> str:
    target, responses = str(doc["answer"]), [[str(value), "False"] for value in logprobs]
    requests = {f"gen_args_{i}": {"arg_0": prompt, "arg_1": f" {c}"} for i, c in enumerate(LETTERS)}
    return json.dumps({
        "doc_id": doc_id, "doc": doc, "target": target, "arguments": requests,
        "resps": [[response] for response in responses], "filtered_resps": responses,
        "filter": "none", "metrics": ["acc"], "doc_hash": sha(json.dumps(doc)),
        "prompt_hash": sha(prompt), "target_hash": sha(target), "acc": float(logprobs.argmax() == doc["answer"]),
    }) + "\n"


def lm_eval(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    """Five-shot multiple choice in 57 subtasks, as lm-eval 0.4.13 logs it."""
    bench = make_benchmark(rng, items)
    for run in range(runs):
        folder = out / f"synthetic__model-{run}"
        folder.mkdir(parents=True)
        stamp = f"{STAMP[:-6]}{run + 1:06}"  # Each call of lm-eval has microseconds of its own.
        logits = bench["lure"] + rng.normal(0, 0.55, (items, len(LETTERS)))
        logits[np.arange(items), bench["gold"]] += 1.3 + 0.05 * run - bench["difficulty"]
        logprob = logits - np.log(np.exp(logits).sum(1, keepdims=True))
        correct = logprob.argmax(1) == bench["gold"]
        results = {"synthmmlu": {"acc,none": correct.mean()}}
        for task, name in enumerate(bench["names"]):
            rows = np.flatnonzero(bench["task"] == task)
            results[name] = {"acc,none": correct[rows].mean(), "sample_len": len(rows)}
            with open(folder / f"samples_{name}_{stamp}.jsonl", "w", encoding="utf-8") as samples:
                for doc_id, row in enumerate(rows):
                    doc, prompt = bench["docs"][row]
                    samples.write(sample_line(doc_id, doc, prompt, logprob[row]))
        (folder / f"results_{stamp}.json").write_text(json.dumps({
            "results": results, "group_subtasks": {"synthmmlu": bench["names"]}, "lm_eval_version": "0.4.13",
            "config": {"model": "hf", "model_args": f"pretrained=synthetic/model-{run}"},
        }))


def languages(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    """One model on the tasks quiz_en, quiz_de and so on. A run is a language, with the questions in its own order."""
    if runs > len(LANGUAGES):
        raise SystemExit(f"There are only {len(LANGUAGES)} languages. Ask for fewer runs.")
    gold, results = rng.integers(len(LETTERS), size=items), {}
    for language, right in zip(LANGUAGES, verdicts(runs, items, rng)):
        chosen = np.where(right, gold, (gold + rng.integers(1, len(LETTERS), items)) % len(LETTERS))
        logits = rng.random((items, len(LETTERS)))
        logits[np.arange(items), chosen] += 1 + rng.exponential(1, items)
        logprob = logits - np.log(np.exp(logits).sum(1, keepdims=True))
        results[f"quiz_{language}"] = {"acc,none": right.mean(), "sample_len": items}
        with open(out / f"samples_quiz_{language}_{STAMP}.jsonl", "w", encoding="utf-8") as samples:
            for doc_id, item in enumerate(rng.permutation(items).tolist()):
                question, choices = f"Question {item} in {language}?", [f"{language} {letter}" for letter in LETTERS]
                doc = {"sample_id": f"q{item}", "question": question, "choices": choices, "answer": int(gold[item])}
                samples.write(sample_line(doc_id, doc, f"{question}\nAnswer:", logprob[item]))
    write_json(out / f"results_{STAMP}.json", {
        "results": results, "group_subtasks": {task: [] for task in results}, "lm_eval_version": "0.4.13",
        "config": {"model": "hf", "model_args": "pretrained=synthetic/model"},
    })
