"""Write SYNTHETIC runs in the layout of any reader but evalmetry's. The same arguments give the same data."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import synthetic_agents as agents
import synthetic_harnesses as harnesses
import synthetic_lm_eval as lm_eval
import synthetic_tables as tables

WRITERS: dict[str, Callable[..., None]] = {
    "coder-eval": agents.coder_eval,
    "evalrx": harnesses.evalrx,
    "harness": harnesses.harness,
    "helm": harnesses.helm,
    "inspect-json": harnesses.inspect_json,
    "languages": lm_eval.languages,
    "lighteval": harnesses.lighteval,
    "lm-eval": lm_eval.lm_eval,
    "promptfoo": harnesses.promptfoo,
    "shaped": tables.shaped,
    "simt": agents.simt,
    "swe-bench": agents.swe_bench,
    "table": tables.csv,
    "table-arrow": tables.arrow,
    "table-continuous": tables.continuous,
    "table-jsonl": tables.jsonl,
    "table-melted": tables.melted,
    "table-parquet": tables.parquet,
    "table-xlsx": tables.xlsx,
    "texts": tables.texts,
}
SHAPE = {"trials": 1, "tags": 2, "text": 100}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=WRITERS)
    parser.add_argument("out", type=Path, help="a folder that does not exist yet")
    for name in ("runs", "items", "seed"):
        parser.add_argument(name, type=int)
    parser.add_argument("--trials", type=int, metavar="N", help="for shaped: trials an item")
    parser.add_argument("--tags", type=int, metavar="N", help="for shaped: tag columns")
    parser.add_argument("--text", type=int, metavar="BYTES", help="for shaped: the length of an output")
    parser.set_defaults(**SHAPE)
    args = parser.parse_args()
    shape = {name: getattr(args, name) for name in SHAPE}
    if args.kind != "shaped" and shape != SHAPE:
        parser.error("--trials, --tags and --text are for the kind shaped")
    args.out.mkdir(parents=True)
    options = shape if args.kind == "shaped" else {}
    WRITERS[args.kind](args.out, args.runs, args.items, np.random.default_rng(args.seed), **options)
