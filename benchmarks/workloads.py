"""Seeded (trials, successes) pairs that lean on different routes of the kernel."""

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]
WORKLOADS = ["zipf", "clicks", "distinct", "mid"]


def workload(name: str, size: int = 10**6) -> tuple[Counts, Counts]:
    rng = np.random.default_rng(0)
    if name == "zipf":  # word or item counts: mostly tiny, a few huge
        n = np.minimum(rng.zipf(1.5, size), 10**7)
        return n, rng.binomial(n, rng.beta(0.5, 2, size))
    if name == "clicks":  # many trials at a low rate
        n = (10 ** rng.uniform(2, 7, size)).astype(np.int64)
        return n, rng.binomial(n, rng.beta(1, 200, size))
    low, high = {"distinct": (1000, 10**6), "mid": (1, 1000)}[name]
    n = rng.integers(low, high, size)
    return n, rng.integers(0, n + 1)
