"""What the writers of SYNTHETIC runs share."""

import json
from pathlib import Path
from typing import Any

import numpy as np

Array = Any  # of numpy

STAMP = "2026-01-01T00-00-00.000001"
FIXTURES = Path(__file__).parent.parent / "fixtures"


def verdicts(runs: int, items: int, rng: np.random.Generator) -> Array:
    """Whether each run is right on each item. The runs share the items' difficulty, and later runs are better."""
    difficulty = rng.normal(0, 1.2, items)
    return np.array([rng.logistic(0.5 + run / runs, 0.6, items) > difficulty for run in range(runs)])


def vocabulary(rng: np.random.Generator) -> Array:
    letters = np.array(list("etaoinshrdlcumwfgyp"))
    return np.array(["".join(rng.choice(letters, rng.integers(2, 9))) for _ in range(5000)])


def sum_question(item: int, right: bool = True) -> tuple[str, str, str]:
    """The question, its target and a reply."""
    reply = f"I add the units first, then carry to the tens.\nAnswer: {item + (17 if right else 18)}"
    return f"What is {item} + 17?", str(item + 17), reply


def fixture(pattern: str) -> Any:
    return json.loads(min(FIXTURES.glob(pattern)).read_text(encoding="utf-8"))


def write_json(path: Path, value: Any, indent: int | None = None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=indent), encoding="utf-8")
