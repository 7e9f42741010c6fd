"""Errors of confest and SciPy against mpmath: python -m benchmarks.accuracy [DRAWS]."""

import sys
from collections.abc import Callable, Iterator

import numpy as np
from scipy import special

import confest
from benchmarks.harness import print_table
from tools import oracle

Errors = tuple[float, float]


def whole_counts(rng: np.random.Generator, alpha: float) -> Errors:
    largest = np.log(rng.choice([100, 1e4, 5e14]))
    successes, failures = (int(count) for count in np.expm1(rng.random(2) * largest))
    lower = rng.random() < 0.5
    a, b = successes + 1, failures + 1
    exact, _ = oracle.quantile(a, b, alpha, upper_tail=lower)
    own = (confest.lower_bound if lower else confest.upper_bound)(a + b - 2, successes, alpha)
    peer = (special.betainccinv if lower else special.betaincinv)(a, b, alpha)
    return oracle.ulps(own, exact), oracle.ulps(peer, exact)


def shapes(rng: np.random.Generator, p: float) -> Errors:
    a, b = 10 ** rng.uniform(-2, rng.choice([2, 9]), 2)
    exact, condition = oracle.quantile(a, b, p)
    if exact < sys.float_info.min:  # underflow says nothing about either method
        return shapes(rng, p)
    found = confest.ufuncs.betaincinv(a, b, p), special.betaincinv(a, b, p)
    own, peer = (oracle.ulps(value, exact) / max(1, float(condition)) for value in found)
    return own, peer


def small_shapes(rng: np.random.Generator, draws: int, alpha: float | np.ndarray) -> list[Errors]:
    """Lower and upper bounds by turns, from calls on whole arrays."""
    shapes = 2 ** rng.uniform(-4, [[7], [20]], (2, draws))
    a, b = rng.permuted(shapes, axis=0)
    own = confest.ufuncs.betaincinv(a, b, alpha), confest.ufuncs.betainccinv(a, b, alpha)
    peer = special.betaincinv(a, b, alpha), special.betainccinv(a, b, alpha)
    errors = []
    for k, level in enumerate(np.broadcast_to(alpha, draws)):
        exact, condition = oracle.quantile(a[k], b[k], level, upper_tail=k % 2 == 1)
        ours, theirs = (oracle.ulps(found[k % 2][k], exact) for found in (own, peer))
        errors.append((ours / max(1, float(condition)), theirs / max(1, float(condition))))
    return errors


def summary(name: str, errors: list[Errors]) -> list[str]:
    figures = np.quantile(np.array(errors, dtype=float), [0.5, 0.99, 1], axis=0, method="higher").T
    return [name, *(" / ".join(f"{value:.2g}" for value in library) for library in figures)]


def rows(draws: int) -> Iterator[list[str]]:
    rng = np.random.default_rng(0)
    cases: dict[str, Callable[[], Errors]] = {
        "Whole counts, alpha 0.5 to 0.999": lambda: whole_counts(rng, rng.uniform(0.5, 0.999)),
        "Whole counts, alpha to 1 - 1e-12": lambda: whole_counts(
            rng, 1 - 10 ** -rng.uniform(3, 12)
        ),
        "Shapes 0.01 to 1e9, any p": lambda: shapes(rng, rng.random()),
        "The same, p 1e-15 to 0.001": lambda: shapes(rng, 10 ** -rng.uniform(3, 15)),
        "The same, p 1e-200 to 1e-15": lambda: shapes(rng, 10 ** -rng.uniform(15, 200)),
    }
    for name, draw in cases.items():
        yield summary(name, [draw() for _ in range(draws)])
    alphas: dict[str, float | np.ndarray] = {
        "A shape of 1/16 to 128 (tiles), alpha 0.99": 0.99,
        "The same, alpha 0.5": 0.5,
        "The same, alpha 1 - 1e-6": 1 - 1e-6,
        "The same, an alpha for each element": 1 - 10 ** -rng.uniform(np.log10(2), 6, draws),
    }
    for name, alpha in alphas.items():
        yield summary(name, small_shapes(rng, draws, alpha))


if __name__ == "__main__":
    header = ["Error in ulp: median / 99th percentile / worst", "confest", "SciPy"]
    print_table(header, rows(int(sys.argv[1]) if sys.argv[1:] else 1000))
