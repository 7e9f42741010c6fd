"""The kernel's bits and speed beside another build: python -m benchmarks.other_build PYTHON.

PYTHON is the interpreter of an environment that has the other build installed.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import confest
from benchmarks.harness import best_seconds, print_table
from benchmarks.workloads import WORKLOADS, workload

ROUNDS = 3


def cases() -> Iterator[tuple[str, Callable[[], object]]]:
    """Calls on half a million inputs or more, which reach every route between them."""
    rng = np.random.default_rng(0)
    for name in WORKLOADS:
        n, x = workload(name)
        yield name, partial(confest.lower_bound, n, x)
        n, x = workload(name, 500_000)
        weights, alphas = rng.uniform(0.05, 1, len(n)), rng.uniform(0.5, 1, len(n))
        yield f"{name}, upper", partial(confest.upper_bound, n, x, 0.95, prior=(0.17, 1.06))
        yield f"{name}, weighted", partial(confest.lower_bound, n * weights, x * weights)
        yield f"{name}, alphas", partial(confest.lower_bound, n, x, alphas)
    a, b, p = 10 ** rng.uniform([-3, -3, -30], [12, 12, 0], (500_000, 3)).T
    yield "any shapes", partial(confest.ufuncs.betaincinv, a, b, p)


def record(file: str) -> None:
    confest.set_num_threads(1)
    found = {}
    for name, call in cases():
        found[name], found[f"{name} seconds"] = call(), best_seconds(call, 3)
    np.savez(file, **found)


def measured(python: str, file: Path) -> dict[str, np.ndarray]:
    code = f"from benchmarks.other_build import record; record({str(file)!r})"
    subprocess.run([python, "-c", code], check=True)
    return dict(np.load(file))


def rows(other: str) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "results.npz")
        rounds = [(measured(sys.executable, file), measured(other, file)) for _ in range(ROUNDS)]
    ours, theirs = rounds[0]
    for name, _ in cases():
        differing = np.count_nonzero(ours[name].view(np.int64) != theirs[name].view(np.int64))
        now, then = np.min([[run[f"{name} seconds"] for run in pair] for pair in rounds], axis=0)
        yield [name, f"{ours[name].size:,}", f"{differing:,}", f"{now / then:.2f}"]


if __name__ == "__main__":
    print_table(["", "Inputs", "With other bits", "Time over the other's"], rows(sys.argv[1]))
