"""Seeded counts that reach every route of the kernel."""

import numpy as np


def mixed_counts(size, seed=0, most=1e15):
    rng = np.random.default_rng(seed)
    largest = np.log(rng.choice([20, 600, 1e4, most], size))
    successes, failures = np.expm1(rng.random((2, size)) * largest).astype(np.int64) // 2
    return successes + failures, successes


def fractional_shapes(size, seed=0):
    """Shapes in every tile, and a few that are too small for one."""
    rng = np.random.default_rng(seed)
    return 2 ** rng.uniform(-5, rng.choice([3, 9, 14, 45], (2, size)))


def row_priors(size, seed=0):
    """Priors that are whole, fractional, tiny and huge, side by side."""
    choices = [1, 1, 1, 2, 40, 0.5, 0.17, 1.06, 1 / 16, 300.5, 1e-3, 1e-13, 1e-20, 1e9, 1e17]
    return np.random.default_rng(seed).choice(choices, (2, size))


def ulps(found, expected):
    return np.abs(found - expected) / np.spacing(np.abs(expected))
