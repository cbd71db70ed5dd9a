"""Print the seconds that scipy takes for one paired interval on 14,042 items, the best of three: binary or continuous."""

import sys
import timeit

import numpy as np
from scipy import stats

rng = np.random.default_rng(1)
binary = rng.choice([-1.0, 0.0, 1.0], 14_042, p=[0.06, 0.88, 0.06])
differences = binary if sys.argv[1] == "binary" else rng.normal(0, 0.2, 14_042)


def interval() -> None:
    stats.bootstrap((differences,), np.mean, n_resamples=9_999, method="percentile")


print(min(timeit.repeat(interval, number=1, repeat=3)))
