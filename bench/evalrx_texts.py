"""Print the seconds that evalrx takes to classify the outputs of a JSON Lines table: python evalrx_texts.py FILE."""

import json
import sys
import time
from types import SimpleNamespace

from evalrx.analyzers.reasoning.termination_audit import TerminationAudit
from evalrx.analyzers.uncertainty.calibration import _parse_conf

if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as lines:
        texts = [json.loads(line)["output"] for line in lines]
    audit, case = TerminationAudit(), SimpleNamespace(id="", metadata={})
    start = time.perf_counter()
    for text in texts:
        audit._classify(case, text)
        _parse_conf(text)
    print(time.perf_counter() - start)
