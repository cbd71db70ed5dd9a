"""SYNTHETIC runs of the harnesses that ask questions and grade the replies."""

import gzip
import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from make_evalmetry_runs import sha
from synthetic import FIXTURES, STAMP, fixture, sum_question, verdicts, write_json


def promptfoo(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    """One results file, whose rows are copies of one that promptfoo wrote. A run is a provider."""
    whole = fixture("promptfoo/echo/results.json")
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


def harness(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    """A case set with four variants of each source case, and a run record for each run."""
    cases = []
    for item in range(items):
        question, target, _ = sum_question(item)
        cases.append({
            "id": f"case-{item}", "split": "development", "class": f"class-{item % 5}", "input": question,
            "expected": target, "fail_if": [], "tags": {"source": f"case-{item - item % 4}"},
        })
    case_set = {"name": "sums", "task": "Add two numbers.", "cases": cases}
    write_json(out / "cases.json", case_set)
    manifest = fixture("harness/many-groups/runs/base.json")["manifest"]
    digest = sha(json.dumps(case_set, sort_keys=True, separators=(",", ":")))
    manifest.update(case_set={"name": "sums", "sha256": digest}, splits=["development"], trials=1)
    for run, passes in enumerate(verdicts(runs, items, rng).tolist()):
        manifest["system"]["model"] = f"model-{run}"
        per_case, results = {}, []
        for item, (case, passed) in enumerate(zip(cases, passes)):
            per_case[case["id"]] = {"pass": int(passed), "fail": int(not passed), "incomplete": 0}
            results.append({
                "case_id": case["id"], "split": case["split"], "class": case["class"], "trial": 0,
                "verdict": "pass" if passed else "fail", "check": "sum", "kind": "outcome",
                "reason": "" if passed else "off by one", "output": sum_question(item, passed)[2],
                "metadata": {}, "latency_s": round(rng.lognormal(), 5),
            })
        totals = {"cases": items, "trials": items, "pass": sum(passes), "fail": items - sum(passes), "incomplete": 0}
        summary = {"development": {**totals, "per_case": per_case}}
        write_json(out / f"runs/model-{run}.json", {"manifest": manifest, "summary": summary, "results": results})


def lighteval(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    """One generative task, in the schema and with the configuration that lighteval 0.13 wrote."""
    task = "sums:open|0"
    results = fixture("lighteval/scripted/results/scripted/small/*.json")
    general, config = results["config_general"], results["config_tasks"][task]
    schema = pq.read_schema(min(FIXTURES.glob("lighteval/scripted/details/scripted/small/*/details_sums_open_*")))
    for run, passes in enumerate(verdicts(runs, items, rng).tolist()):
        model, stamp = f"synthetic/model-{run}", f"{STAMP[:-6]}{run:06d}"
        general["model_name"] = general["model_config"]["model_name"] = model
        write_json(out / f"results/{model}/results_{stamp}.json", {
            "config_general": general, "results": {task: {"em": sum(passes) / items}}, "config_tasks": {task: config},
        })
        rows = []
        for item in rng.permutation(items).tolist():
            question, target, reply = sum_question(item, passes[item])
            specific = {"difficulty": "hard" if item % 3 else "easy"}
            rows.append({
                "doc": {"query": question, "choices": [target], "gold_index": 0, "id": str(item), "specific": specific},
                "metric": {"em": int(passes[item])},
                "model_response": {
                    "input": question, "input_tokens": list(question.encode()), "text": [reply],
                    "output_tokens": [list(reply.encode())], "text_post_processed": [reply],
                },
            })
        folder = out / f"details/{model}/{stamp}"
        folder.mkdir(parents=True)
        pq.write_table(pa.Table.from_pylist(rows, schema), folder / f"details_sums_open_0_{stamp}.parquet")


def helm(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    """One suite, with a folder for each model on a generative scenario."""

    def stats(**means: float) -> list[dict[str, Any]]:
        return [
            {"name": {"name": name, "split": "test"}, "count": 1, "sum": mean, "mean": mean}
            for name, mean in means.items()
        ]

    for run, passes in enumerate(verdicts(runs, items, rng).astype(float).tolist()):
        adapter = {"method": "generation", "model": f"synthetic/model-{run}", "max_tokens": 100}
        entries, states = [], []
        for item, score in enumerate(passes):
            question, target, reply = sum_question(item, bool(score))
            usage = stats(num_prompt_tokens=len(question), num_output_tokens=20, inference_runtime=rng.lognormal())
            for own in (usage, stats(exact_match=score, quasi_exact_match=score)):
                entries.append({"instance_id": f"id{item}", "train_trial_index": 0, "stats": own})
            references = [{"output": {"text": target}, "tags": ["correct"]}]
            states.append({
                "instance": {"input": {"text": question}, "references": references, "split": "test", "id": f"id{item}"},
                "train_trial_index": 0, "request": {"prompt": f"Question: {question}\nAnswer:"},
                "result": {"success": True, "completions": [{"text": reply, "finish_reason": {"reason": "stop"}}]},
            })
        folder, mean = out / f"runs/v1/sums-model=synthetic_model-{run}", sum(passes) / items
        write_json(folder / "run_spec.json", {
            "name": f"sums:model=synthetic_model-{run}", "adapter_spec": adapter,
            "scenario_spec": {"class_name": "synthetic.Sums", "args": {}},
        })
        write_json(folder / "stats.json", stats(exact_match=mean, quasi_exact_match=mean, num_instances=items))
        write_json(folder / "per_instance_stats.json", entries)
        write_json(folder / "scenario_state.json", {"adapter_spec": adapter, "request_states": states})


def evalrx(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    """For each run its cases, and the findings for single cases of two analyzers."""
    case, samples = fixture("evalrx/results-alpha/cases.json")[0], 8
    for run, passes in enumerate(verdicts(runs, items, rng).tolist()):
        cases, calibration, coverage = [], [], []
        for item, passed in enumerate(passes):
            question, target, reply = sum_question(item, passed)
            cases.append({
                **case, "id": f"sum-{item}", "inputs": {**case["inputs"], "prompt": question}, "expected": target,
                "observed": reply, "label": "pass" if passed else "fail",
            })
            chance = round(rng.beta(4, 2) if passed else rng.beta(2, 3), 4)
            calibration.append({
                "sample_id": f"sum-{item}", "correct": int(passed), "conf_logprob": chance,
                "conf_verbal": round(chance, 1),
            })
            # Every wrong sample gives the same answer.
            right = int(rng.binomial(samples, chance))
            coverage.append({
                "sample_id": f"sum-{item}", "n_samples": samples, "n_graded": samples, "n_correct": right,
                "n_unique": 1 + (0 < right < samples), "majority_correct": int(2 * right > samples),
                "majority_share": max(right, samples - right) / samples,
            })
        write_json(out / f"model-{run}/cases.json", cases)
        for analyzer, per_case in (("calibration", calibration), ("coverage_verification_gap", coverage)):
            write_json(out / f"model-{run}/{analyzer}.json", {
                "analyzer": analyzer, "model": f"SyntheticModel('model-{run}')",
                "findings": {"n_cases": items, "per_case": per_case}, "metadata": {}, "n_cases": items,
            })


def inspect_json(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    """A .json log for each run, whose samples are copies of one that Inspect wrote, with its events and one scorer."""
    log = json.loads(gzip.decompress(min(FIXTURES.glob("inspect/json/*.json.gz")).read_bytes()))
    sample, about, results = log["samples"][0], log["eval"], log["results"]
    sample["scores"] = {"graded": sample["scores"]["graded"]}
    template, model = json.dumps(sample), about["model"]
    ids = [f"q{item}" for item in range(items)]
    about["dataset"].update(samples=items, sample_ids=ids)
    about["config"].update(epochs=1, epochs_reducer=["mean"])
    about.update(task_args={}, task_args_passed={}, scorers=about["scorers"][:1])
    score = {**results["scores"][0], "scored_samples": items}
    results.update(total_samples=items, completed_samples=items, scores=[score])
    log["stats"]["model_usage"] = {}
    for run, passes in enumerate(verdicts(runs, items, rng).tolist()):
        about.update(model=f"mockllm/model-{run}", run_id=f"run-{run}", task_id=f"task-{run}", eval_id=f"eval-{run}")
        score["metrics"] = {"accuracy": {"name": "accuracy", "value": sum(passes) / items, "params": {}}}
        reduced = [{"value": float(passed), "sample_id": name} for name, passed in zip(ids, passes)]
        reductions = [{"scorer": "graded", "reducer": "mean", "samples": reduced}]
        log.update(total_samples=items, samples=["SAMPLES"], reductions=reductions)
        before, after = json.dumps(log).split('"SAMPLES"')
        own = template.replace(model, about["model"])
        graded = {True: own, False: own.replace('"value": "C"', '"value": "I"')}
        with open(out / f"model-{run}.json", "w", encoding="utf-8") as file:
            for item, passed in enumerate(passes):
                text = graded[passed].replace(f'"{sample["id"]}"', f'"{ids[item]}"')
                file.write(("," if item else before) + text)
            file.write(after)
