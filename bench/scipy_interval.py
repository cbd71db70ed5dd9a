"""Print the seconds that scipy takes for one paired interval on 14,042 items, the best of three."""

import timeit

import numpy as np
from scipy import stats

differences = np.random.default_rng(1).choice([-1.0, 0.0, 1.0], 14_042, p=[0.06, 0.88, 0.06])


def interval() -> None:
    stats.bootstrap((differences,), np.mean, n_resamples=9_999, method="percentile")


print(min(timeit.repeat(interval, number=1, repeat=3)))
