"""SYNTHETIC plain tables."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter
from pyarrow import feather
from synthetic import verdicts, vocabulary

COLUMNS = ["run", "item", "subject", "score"]
SHEET_ROWS = 1_048_576
MELTED_METRICS = 50


def long_table(runs: int, items: int, rng: np.random.Generator) -> list[list[Any]]:
    """The columns of one long table of verdicts, with a tag. A seed gives the same table in every file format."""
    names = [f"model-{run}" for run in range(runs)]
    return [
        [name for name in names for _ in range(items)],
        [f"q{item}" for item in range(items)] * runs,
        [f"subject-{item % 57}" for item in range(items)] * runs,
        verdicts(runs, items, rng).astype(int).ravel().tolist(),
    ]


def csv(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    with open(out / "scores.csv", "w", encoding="utf-8") as file:
        file.write(",".join(COLUMNS) + "\n")
        file.writelines("{},{},{},{}\n".format(*row) for row in zip(*long_table(runs, items, rng)))


def continuous(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    """A CSV whose scores all differ. The runs' means are spread evenly over ten points."""
    names, keys, subjects, _ = long_table(runs, items, rng)
    scores = (0.9 * rng.beta(4, 2, runs * items) + np.linspace(0, 0.1, runs).repeat(items)).round(6)
    with open(out / "scores.csv", "w", encoding="utf-8") as file:
        file.write(",".join(COLUMNS) + "\n")
        file.writelines("{},{},{},{}\n".format(*row) for row in zip(names, keys, subjects, scores))


def melted(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    """A CSV with a row for each metric of each item."""
    with open(out / "scores.csv", "w", encoding="utf-8") as file:
        file.write(",".join([*COLUMNS, "metric"]) + "\n")
        for metric in range(MELTED_METRICS):
            file.writelines("{},{},{},{},m{}\n".format(*row, metric) for row in zip(*long_table(runs, items, rng)))


def jsonl(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    with open(out / "scores.jsonl", "w", encoding="utf-8") as file:
        file.writelines(json.dumps(dict(zip(COLUMNS, row))) + "\n" for row in zip(*long_table(runs, items, rng)))


def parquet(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    pq.write_table(pa.table(long_table(runs, items, rng), COLUMNS), out / "scores.parquet")


def arrow(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    feather.write_feather(pa.table(long_table(runs, items, rng), COLUMNS), out / "scores.arrow")


def xlsx(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    if runs * items >= SHEET_ROWS:
        raise SystemExit(f"A sheet holds {SHEET_ROWS:,} rows with its header. Ask for fewer runs or items.")
    with xlsxwriter.Workbook(out / "scores.xlsx", {"strings_to_urls": False}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, COLUMNS)
        for index, column in enumerate(long_table(runs, items, rng)):
            sheet.write_column(1, index, column)


def texts(out: Path, runs: int, items: int, rng: np.random.Generator) -> None:
    """One JSON Lines table with an output of about 2 KB in each row."""
    words = vocabulary(rng)
    with open(out / "outputs.jsonl", "w", encoding="utf-8") as lines:
        for run, item in np.ndindex(runs, items):
            working = ". ".join(map(" ".join, rng.choice(words, (27, 12)).tolist()))
            output = f"{working}.\nAnswer: {item}\nConfidence: {rng.integers(30, 100)}%"
            row = {"run": f"model-{run}", "item": item, "correct": bool(rng.random() < 0.7), "output": output}
            lines.write(json.dumps(row) + "\n")


def shaped(out: Path, runs: int, items: int, rng: np.random.Generator, trials: int, tags: int, text: int) -> None:
    """One JSON Lines table with every kind of measure, which can grow in its trials, its tags and its outputs."""
    # Each output is a stretch of one long text, so that its length costs next to nothing to make.
    prose = ". ".join(map(" ".join, rng.choice(vocabulary(rng), (20_000 + text // 30, 12)).tolist()))
    values = rng.integers(3 + np.arange(tags) % 4, size=(items, tags)).tolist()
    tagged = [{f"tag{tag}": f"kind-{value}" for tag, value in enumerate(own)} for own in values]
    difficulty = rng.normal(0, 1.2, items).repeat(trials)
    count = items * trials
    with open(out / "trials.jsonl", "w", encoding="utf-8") as lines:
        for run in range(runs):
            chance = 1 / (1 + np.exp(difficulty - rng.normal(0.5 + run / runs, 0.6, count)))
            drawn = [
                rng.random(count) < chance, chance.round(3), rng.integers(50, 900, count), rng.integers(20, 400, count),
                rng.lognormal(0.5, 0.6, count).round(3), rng.random(count) < 0.03,
                rng.integers(len(prose) - text, size=count), rng.integers(1, 4, count),
            ]
            for (item, trial), own in zip(np.ndindex(items, trials), zip(*(column.tolist() for column in drawn))):
                right, confidence, tokens_in, tokens_out, seconds, is_cut, start, miss = own
                answer = f".\nAnswer: {item if right else item + miss}"
                row = {
                    "run": f"model-{run}", "item": f"q{item}", "trial": trial, "correct": right,
                    "cost": (3 * tokens_in + 15 * tokens_out) / 1e6, "input_tokens": tokens_in,
                    "output_tokens": tokens_out, "seconds": seconds, "confidence": confidence,
                    "finish_reason": "length" if is_cut else "stop", **tagged[item],
                    "output": prose[start:start + max(0, text - len(answer))] + answer,
                }
                lines.write(json.dumps(row) + "\n")
