"""Seeded counts that reach every route of the kernel."""

import numpy as np


def mixed_counts(size, seed=0, most=1e15):
    rng = np.random.default_rng(seed)
    largest = np.log(rng.choice([20, 600, 1e4, most], size))
    successes, failures = np.expm1(rng.random((2, size)) * largest).astype(np.int64) // 2
    return successes + failures, successes


def ulps(found, expected):
    return np.abs(found - expected) / np.spacing(np.abs(expected))
