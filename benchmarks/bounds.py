"""The bounds beside SciPy, in one run: python -m benchmarks.bounds (about three minutes)."""

import os
import subprocess
import sys
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import numpy as np
from scipy import sparse
from scipy.special import betaincinv, ndtri

import confest
from benchmarks.harness import best_seconds, data_file, peak_megabytes, print_table
from benchmarks.workloads import WORKLOADS, Counts, row_priors, weighted, workload

PRIOR = (0.17, 1.06)
PEER_SAMPLE = 50_000  # SciPy's time for a pair does not depend on the length of the array
unused_alphas = (0.99 + k * 1e-9 for k in count(1))


def times(ratio: float) -> str:
    return f"{ratio:.0f}x" if ratio >= 10 else f"{ratio:.1f}x"


def each(job: Callable[[], object], size: int, repeats: int) -> float:
    """Nanoseconds for an element."""
    return best_seconds(job, repeats) / size * 1e9


def ours(n: Counts, x: Counts, alpha: object = 0.99, prior: tuple = (1, 1)) -> float:
    repeats = 25 if np.isscalar(alpha) else 5
    return each(lambda: confest.lower_bound(n, x, alpha, prior=prior), len(n), repeats)


def first_call(n: Counts, x: Counts, prior: tuple = (1, 1)) -> float:
    return each(lambda: confest.lower_bound(n, x, next(unused_alphas), prior=prior), len(n), 5)


def scipy(n: Counts, x: Counts, alpha: object = 0.99, prior: tuple = (1, 1)) -> float:
    shapes = np.broadcast_arrays(x + 0.0 + prior[0], n - x + 0.0 + prior[1], 1 - np.array(alpha))
    a, b, p = (values[:PEER_SAMPLE].copy() for values in shapes)
    return each(lambda: betaincinv(a, b, p), len(a), 3)


def wilson(n: Counts, x: Counts) -> object:
    """The approximation that people use for speed, as they write it."""
    z = ndtri(0.99)
    return (x + z * z / 2 - z * np.sqrt(x * (n - x) / n + z * z / 4)) / (n + z * z)


def unique_then_scipy(n: Counts, x: Counts) -> object:
    width = x.max() + 1
    keys, inverse = np.unique(n * width + x, return_inverse=True)
    trials, successes = np.divmod(keys, width)
    return betaincinv(successes + 1.0, trials - successes + 1.0, 0.01)[inverse]


def in_new_process(code: str, **environment: str) -> float:
    command = [sys.executable, "-c", f"from benchmarks.bounds import *\n{code}"]
    return float(subprocess.check_output(command, env=os.environ | environment))


def compare(name: str) -> dict[str, str]:
    n, x = workload(name)
    alphas = np.random.default_rng(1).uniform(0.9, 0.999, len(n))
    priors, fractions = row_priors(name), weighted(name)
    peer, warm = scipy(n, x), ours(n, x)
    row_peer, row_warm = scipy(n, x, 0.99, priors), ours(n, x, 0.99, priors)
    weighted_peer, weighted_warm = scipy(*fractions), ours(*fractions)
    baseline = in_new_process(
        f"print(ours(*workload({name!r})))", CONFEST_SIMD="baseline", CONFEST_NUM_THREADS="1"
    )

    def faster(*arguments: object) -> str:
        return times(scipy(*arguments) / ours(*arguments))

    many = workload(name, 10**7)
    alone = ours(*many)
    confest.set_num_threads(2)
    together = ours(*many)
    confest.set_num_threads(1)
    return {
        "SciPy, ns a pair": f"{peer:.0f}",
        "confest, ns a pair": f"{warm:.1f}",
        "**One prior, whole counts**": f"**{peer / warm:.0f}x**",
        "... first call at a new alpha": times(peer / first_call(n, x)),
        "... at alpha 0.95": faster(n, x, 0.95),
        "... at alpha 0.999": faster(n, x, 0.999),
        f"... with prior {PRIOR}": faster(n, x, 0.99, PRIOR),
        "... on the baseline path": times(peer / baseline),
        "**A prior for each row**": f"**{times(row_peer / row_warm)}**",
        "... ns a pair": f"{row_warm:.1f}",
        "... first call": times(row_peer / first_call(n, x, priors)),
        "**Weighted counts**": f"**{times(weighted_peer / weighted_warm)}**",
        "... ns a weighted pair": f"{weighted_warm:.1f}",
        "... first weighted call": times(weighted_peer / first_call(*fractions)),
        "An alpha for each pair": faster(n, x, alphas),
        "Faster than Wilson's formula in NumPy": times(
            each(lambda: wilson(n, x), len(n), 9) / warm
        ),
        "Faster than `np.unique`, then SciPy": (
            f"{each(lambda: unique_then_scipy(n, x), len(n), 1) / warm:.0f}x"
        ),
        "Two threads against one, ten million pairs": f"{alone / together:.2f}x",
    }


def scaling() -> Iterator[list[str]]:
    million = workload("mid")
    for size in (10**power for power in range(1, 9)):
        n, x = (np.resize(counts, size) for counts in million)
        loops = max(1, 10**5 // size)
        a, b = x[:PEER_SAMPLE] + 1.0, (n - x)[:PEER_SAMPLE] + 1.0
        jobs = partial(confest.lower_bound, n, x), partial(np.divide, x, n)
        bound, ratio = (min(timeit.repeat(job, number=loops, repeat=5)) / size for job in jobs)
        peer = min(timeit.repeat(partial(betaincinv, a, b, 0.01), number=loops, repeat=2)) / len(a)
        yield [
            f"{size:,}",
            f"{bound / loops * 1e9:.1f}",
            times(peer / bound),
            f"{bound / ratio:.1f}x",
        ]


def small_calls() -> Iterator[list[str]]:
    """What filling a plan costs, where there are few pairs to pay for it."""
    for size in 10, 10_000:
        n, x = workload("mid", size)
        cases = {
            "Whole counts": (n, x, (1, 1)),
            "A prior for each row": (n, x, row_priors("mid", size)),
            "Weighted counts": (*weighted("mid", size), (1, 1)),
        }
        for name, (n, x, prior) in cases.items():
            costs = first_call(n, x, prior), ours(n, x, 0.99, prior), scipy(n, x, 0.99, prior)
            yield [name, f"{size:,}", *(f"{cost * size / 1000:,.0f}" for cost in costs)]


def extra_megabytes() -> float:
    """Peak memory beyond inputs and output, for 1e8 pairs with a prior each. Linux only."""
    columns = *workload("mid", 10**4), *row_priors("mid", 10**4)
    n, x, a, b = (np.tile(column, 10**4) for column in columns)
    before = peak_megabytes()
    out = confest.lower_bound(n, x, prior=(a, b))
    return peak_megabytes() - before - out.nbytes / 1e6


def real_counts() -> Iterator[tuple[str, Counts, Counts]]:
    if path := data_file("BattingPost.csv"):
        table = np.genfromtxt(path, delimiter=",", names=True, usecols=("AB", "H"), dtype=np.int64)
        yield path.name, table["AB"].copy(), table["H"].copy()
    if path := data_file("retail.dat"):
        baskets = [sorted(set(map(int, line.split()))) for line in path.read_text().splitlines()]
        items, starts = np.concatenate(baskets), np.cumsum([0, *map(len, baskets)])
        incidence = sparse.csr_array((np.ones_like(items), items, starts))
        both = (incidence.T @ incidence).tocoo()
        distinct = both.row != both.col
        yield f"{path.name} pairs", both.diagonal()[both.row[distinct]], both.data[distinct]


def on_real_counts(name: str, n: Counts, x: Counts) -> list[str]:
    a, b = x + 1.0, n - x + 1.0
    peer, warm = each(lambda: betaincinv(a, b, 0.01), len(n), 1), ours(n, x)
    cold = first_call(n, x)
    shortcut = each(lambda: unique_then_scipy(n, x), len(n), 2)
    ratios = peer / warm, peer / cold, shortcut / warm
    return [name, f"{len(n):,}", f"{warm:.1f}", *(f"{ratio:.0f}x" for ratio in ratios)]


def main() -> None:
    confest.set_num_threads(1)
    confest.show_config()
    print()
    # A child starts with its parent's peak, so this comes before the large arrays.
    megabytes = in_new_process("print(extra_megabytes())") if sys.platform == "linux" else np.nan
    results = [compare(name) for name in WORKLOADS]
    print_table(["", *WORKLOADS], ([row, *(r[row] for r in results)] for row in results[0]))
    print_table(["Pairs", "ns a pair", "Faster than SciPy", "Slower than `x / n`"], scaling())
    print_table(["Microseconds", "Pairs", "First call", "Later calls", "SciPy"], small_calls())
    print_table(
        ["Counts", "Pairs", "ns a pair", "Faster than SciPy", "First call", "Than `np.unique`"],
        (on_real_counts(*counts) for counts in real_counts()),
    )
    calls = lambda: confest.lower_bound(100, 95), lambda: betaincinv(96.0, 6.0, 0.01)
    own, peer = (min(timeit.repeat(call, number=10**4, repeat=7)) * 100 for call in calls)
    print(f"One scalar call: {own:.1f} us, {own / peer:.1f} times SciPy's {peer:.1f} us.")
    print(f"Memory beyond the output, a hundred million pairs: {megabytes:.1f} MB.")


if __name__ == "__main__":
    main()
