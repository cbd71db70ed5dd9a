"""SYNTHETIC runs of coding agents, with a file for each attempt."""

import json
from pathlib import Path

import numpy as np
from synthetic import fixture, verdicts, write_json


def simt(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    """A file for each attempt, copied from one that simt wrote."""
    record = fixture("simt/verdicts/.simt/local/bench/runs/*-base-r1/a71*.json")
    for run, item in np.ndindex(runs, items):
        folder = out / f"runs/claude-arm{run}-r1"
        folder.mkdir(parents=True, exist_ok=True)
        record.update(task=f"task{item}", arm=f"arm{run}", resolved=bool(rng.random() < 0.6))
        (folder / f"task{item}.json").write_text(json.dumps(record, indent=2))


def swe_bench(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    """For each run a run report, its predictions, and a report for each instance."""
    ids = [f"acme__project{item % 12}-{item}" for item in range(items)]
    tests = [f"tests/test_spin.py::test_turn_{number}" for number in range(40)]
    for run, resolved in enumerate(verdicts(runs, items, rng).tolist()):
        model = f"synthetic__agent-{run}"
        lists = {
            "submitted": ids, "completed": ids, "empty_patch": [], "error": [],
            "resolved": [name for name, right in zip(ids, resolved) if right],
            "unresolved": [name for name, right in zip(ids, resolved) if not right],
        }
        write_json(out / f"{model}.bench.json", {
            "total_instances": items, **{f"{name}_instances": len(own) for name, own in lists.items()},
            **{f"{name}_ids": own for name, own in lists.items()}, "incomplete_ids": [], "schema_version": 2,
        }, indent=4)
        with open(out / f"predictions-{run}.jsonl", "w", encoding="utf-8") as predictions:
            for name, right, lines in zip(ids, resolved, rng.integers(5, 100, items).tolist()):
                patch = "--- a/spin.py\n+++ b/spin.py\n" + f"-    turns = 0\n+    turns = {lines}\n" * lines
                record = {"instance_id": name, "model_name_or_path": model.replace("__", "/"), "model_patch": patch}
                predictions.write(json.dumps(record) + "\n")
                status = {
                    "FAIL_TO_PASS": {"success": tests[:1] if right else [], "failure": [] if right else tests[:1]},
                    "PASS_TO_PASS": {"success": tests[1:], "failure": []},
                }
                write_json(out / f"logs/run_evaluation/bench/{model}/{name}/report.json", {name: {
                    "patch_is_None": False, "patch_exists": True, "patch_successfully_applied": True,
                    "resolved": right, "tests_status": status,
                }}, indent=4)


def coder_eval(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    """One experiment on a classification suite, copied from one that coder-eval wrote. A run is a variant."""
    record = fixture("coder-eval/0.12.16-experiment/baseline/ticket-triage/t01/00/task.json")
    summary = fixture("coder-eval/0.12.16-experiment/run.json")
    row = next(
        row for row in summary["task_results"]
        if (row["variant_id"], row["task_id"], row["replicate_index"]) == ("baseline", record["task_id"], 0)
    )
    config, labels = record["task_config"]["resolved"], ["billing", "bug", "feature"]
    passes, rows = verdicts(runs, items, rng), []
    for run, item in np.ndindex(runs, items):
        passed, expected, seconds = bool(passes[run, item]), labels[item % 3], rng.lognormal(2.5, 0.3)
        status, observed = ("SUCCESS", expected) if passed else ("FAILURE", labels[(item + 1) % 3])
        # The label weighs 2, and the file's existence 1.
        score = 1.0 if passed else 1 / 3
        alike = {"task_id": f"ticket-triage/t{item}", "variant_id": f"variant-{run}", "weighted_score": score}
        record.update(alike, final_status=status, duration_seconds=seconds)
        record["success_criteria_results"][0].update(
            score=float(passed), expected_label=expected, observed_label=observed,
            details=f"observed={observed!r}, expected={expected!r}",
        )
        config.update(task_id=alike["task_id"], row_id=f"t{item}")
        config["success_criteria"][0]["expected_label"] = expected
        write_json(out / "{variant_id}/{task_id}/00/task.json".format(**alike), record)
        rows.append({**row, **alike, "status": status, "duration": seconds})
    succeeded = int(passes.sum())
    write_json(out / "run.json", {
        "run_id": summary["run_id"], "start_time": summary["start_time"], "tasks_run": len(rows),
        "tasks_succeeded": succeeded, "tasks_failed": len(rows) - succeeded, "tasks_error": 0, "task_results": rows,
        "framework_version": summary["framework_version"], "environment_info": summary["environment_info"],
    })
