"""Draws from the posterior beside NumPy's: python -m benchmarks.draws."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import confest
from benchmarks.harness import best_seconds, print_table
from benchmarks.workloads import WORKLOADS, row_priors, workload
from confest import _core, exposure


def speed() -> Iterator[list[str]]:
    rng = np.random.default_rng(0)
    for name in WORKLOADS:
        (n, x), (a, b) = workload(name), row_priors(name)
        cells = [name]
        for ours, peer in [
            (partial(confest.draw, n, x), partial(rng.beta, x + 1.0, n - x + 1.0)),
            (partial(exposure.draw, n, x), partial(rng.gamma, x + 1.0, 1 / n)),
            (partial(confest.draw, n, x, prior=(a, b)), partial(rng.beta, x + a, n - x + b)),
            (partial(exposure.draw, n, x, prior=(a, b)), partial(rng.gamma, x + a, 1 / (n + b))),
        ]:
            seconds = best_seconds(partial(ours, rng=rng), 9)
            cells.append(f"{seconds / n.size * 1e9:.1f} ns, {best_seconds(peer) / seconds:.1f}x")
        yield cells


if __name__ == "__main__":
    confest.set_num_threads(1)
    print_table(
        [_core.SIMD_PATH, "Beta", "Gamma", "Beta, row priors", "Gamma, row priors"], speed()
    )
