"""Search for arrays on which the kernel gains least on SciPy: python -m benchmarks.slowest."""

import itertools
import time
from collections.abc import Iterator

import numpy as np
from scipy.special import betaincinv

import confest
from benchmarks.harness import best_seconds, print_table
from benchmarks.workloads import Floats, weighted, workload

SIZE = 10_000
SHAPES = {
    "1e-9 to 1e-6": (1e-9, 1e-6),
    "0.001 to 0.06": (0.001, 0.06),
    "0.06 to 1": (0.06, 1),
    "0.5": (0.5, 0.5),
    "1": (1, 1),
    "2": (2, 2),
    "1 to 200": (1, 200),
    "200 to 1e6": (200, 1e6),
    "1e6 to 1e15": (1e6, 1e15),
}
PROBABILITIES = {
    "0.01": (0.01, 0.01),
    "0.3": (0.3, 0.3),
    "1e-6": (1e-6, 1e-6),
    "1e-30": (1e-30, 1e-30),
    "each its own, 0.001 to 0.1": (0.001, 0.1),
    "each its own, 0.1 to 0.9": (0.1, 0.9),
}
rng = np.random.default_rng(0)


def draw(low: float, high: float) -> Floats:
    return (
        np.full(SIZE, float(low))
        if low == high
        else np.exp(rng.uniform(*np.log([low, high]), SIZE))
    )


def speed_up(a: Floats, b: Floats, p: Floats) -> float:
    """Warm. SciPy gets as many of the elements as it can do in a few milliseconds."""
    for size in 4, 40, 400, 4000:
        start = time.perf_counter()
        betaincinv(a[:size], b[:size], p[:size])
        if time.perf_counter() - start > 5e-4:
            break
    peer = best_seconds(lambda: betaincinv(a[:size], b[:size], p[:size]), 2) / size
    return peer / (best_seconds(lambda: confest.ufuncs.betaincinv(a, b, p), 3) / SIZE)


def named_cases() -> Iterator[tuple[str, float]]:
    n, _ = weighted("zipf", SIZE)
    yield "Weighted counts with x = n", speed_up(n + 1, np.ones(SIZE), np.full(SIZE, 0.01))
    n, x = workload("longtail", SIZE)
    p = draw(0.001, 0.1)
    yield "An alpha for each row, x mostly 0", speed_up(x + 1.0, n - x + 1.0, p)
    yield "The same, under Jeffreys' prior", speed_up(x + 0.5, n - x + 0.5, p)


def main() -> None:
    confest.set_num_threads(1)
    print_table(["", "Faster than SciPy"], ([name, f"{r:.1f}x"] for name, r in named_cases()))
    found = sorted(
        (speed_up(draw(*SHAPES[a]), draw(*SHAPES[b]), draw(*PROBABILITIES[p])), a, b, p)
        for p, a, b in itertools.product(PROBABILITIES, SHAPES, SHAPES)
    )
    slow = [[a, b, p, f"{ratio:.1f}x"] for ratio, a, b, p in found if ratio < 2]
    median = found[len(found) // 2][0]
    print(f"{len(slow)} of {len(found)} are under 2x; the median is {median:.0f}x.\n")
    print_table(["a", "b", "p", "Faster than SciPy"], slow)


if __name__ == "__main__":
    main()
