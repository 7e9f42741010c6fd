"""The gamma quantiles against SciPy and mpmath."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import special

from benchmarks.harness import best_seconds, print_table
from confest import exposure, set_num_threads, ufuncs
from tools import oracle

ROWS = 1_000_000


def speed() -> Iterator[list[str]]:
    rng = np.random.default_rng(0)
    counts = {
        "Poisson, mean 3": rng.poisson(3, ROWS),
        "Zipf, exponent 1.5": np.minimum(rng.zipf(1.5, ROWS) - 1, 10**9),
        "Log-uniform to a million": np.floor(10 ** rng.uniform(0, 6, ROWS)),
    }
    sizes = rng.uniform(1, 100, ROWS)
    fresh_levels = iter(0.01 * (1 + 1e-6 * np.arange(1, 1000)))
    for name, events in counts.items():
        for shape in 1.0, 0.2:
            a = events + shape
            peer = best_seconds(partial(special.gammaincinv, a, 0.01), 2)
            ours = best_seconds(partial(ufuncs.gammaincinv, a, 0.01))
            first = best_seconds(lambda a=a: ufuncs.gammaincinv(a, next(fresh_levels)))
            bound = best_seconds(partial(exposure.lower_bound, sizes, events, prior=(shape, 0)))
            ratios = [f"{peer / time:.0f}" for time in (ours, first, bound)]
            yield [name, f"{shape:g}", f"{ours / ROWS * 1e9:.1f}", *ratios]


def accuracy() -> Iterator[list[str]]:
    rng = np.random.default_rng(0)
    for p in 0.5, 0.01, 0.99, 1e-12:
        shapes = np.r_[10 ** rng.uniform(-3, 2, 200), 10 ** rng.uniform(2, 12, 100)]
        exact = [oracle.gamma_quantile(a, p) for a in shapes]
        worst = [
            max(
                oracle.ulps(value, truth) / max(1, condition)
                for value, (truth, condition) in zip(inverse(shapes, p), exact, strict=True)
            )
            for inverse in (ufuncs.gammaincinv, special.gammaincinv)
        ]
        yield [f"{p:g}", *(f"{float(error):.2g}" for error in worst)]


if __name__ == "__main__":
    set_num_threads(1)
    print_table(["Events", "Prior's shape", "ns", "gammaincinv", "First call", "Bound"], speed())
    print_table(["p", "confest", "SciPy"], accuracy())
