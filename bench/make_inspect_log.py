"""Have Inspect log a SCRIPTED evaluation, with no real model: python make_inspect_log.py OUT SAMPLES SEED."""

import random
import sys
from collections.abc import Iterator

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match

MODEL = "mockllm/scripted"


def replies(rng: random.Random) -> Iterator[ModelOutput]:
    while True:
        output = ModelOutput.from_content(MODEL, f"I count the units first. The last digit is {rng.randrange(3)}")
        # Without a usage, the mock downloads a tokenizer to count one.
        output.usage = ModelUsage(input_tokens=20, output_tokens=12, total_tokens=32)
        yield output


if __name__ == "__main__":
    folder, count, seed = sys.argv[1:]
    samples = [Sample(id=i, input=f"What is {i} modulo 3?", target=str(i % 3)) for i in range(1, int(count) + 1)]
    model = get_model(MODEL, custom_outputs=replies(random.Random(seed)))
    inspect_ai.eval(inspect_ai.Task(samples, scorer=match(), name="modulo"), model, log_dir=folder, display="none")
