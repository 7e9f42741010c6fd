"""Seeded (trials, successes) pairs that lean on different routes of the kernel."""

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]
Floats = NDArray[np.float64]
WORKLOADS = ["zipf", "clicks", "distinct", "mid", "longtail"]
# The shapes that draw the rates; the other workloads are uniform.
RATES = {"zipf": (0.5, 2), "clicks": (1, 200), "longtail": (1, 200)}


def workload(name: str, size: int = 10**6) -> tuple[Counts, Counts]:
    rng = np.random.default_rng(0)
    if name in ("zipf", "longtail"):  # word or item counts: mostly tiny, a few huge
        n = np.minimum(rng.zipf(1.5, size), 10**7)
        return n, rng.binomial(n, rng.beta(*RATES[name], size))
    if name == "clicks":  # many trials at a low rate
        n = (10 ** rng.uniform(2, 7, size)).astype(np.int64)
        return n, rng.binomial(n, rng.beta(*RATES[name], size))
    low, high = {"distinct": (1000, 10**6), "mid": (1, 1000)}[name]
    n = rng.integers(low, high, size)
    return n, rng.integers(0, n + 1)


def row_priors(name: str, size: int = 10**6) -> tuple[Floats, Floats]:
    a, b = RATES.get(name, (1, 1))
    factors = np.random.default_rng(1).uniform(0.5, 2, (2, size))
    return a * factors[0], b * factors[1]


def weighted(name: str, size: int = 10**6) -> tuple[Floats, Floats]:
    n, x = workload(name, size)
    weights = np.random.default_rng(2).uniform(0.05, 1, size)
    return n * weights, x * weights
