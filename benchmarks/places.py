"""How often `ranks=True` and `cluster=` hold on simulated tables, and what the places cost."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import confest
from benchmarks.harness import best_seconds, print_table


def table_of(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    rates, n = rng.beta(6, 14, rows), (10 ** rng.uniform(0, 4, rows)).astype(int)
    table = pd.DataFrame({"n": n, "x": rng.binomial(n, rates)})
    return table.assign(place=pd.Series(rates).rank(ascending=False))


def _coverage() -> Iterator[list[str]]:
    rng = np.random.default_rng(0)
    for rows, repeats in (10, 200), (100, 20), (101, 40), (1000, 10), (100_000, 1):
        cells = []
        for alpha in 0.8, 0.95, 0.99:
            tables = (table_of(rows, rng) for _ in range(repeats))
            found = pd.concat(confest.rank(t, "n", "x", ranks=True, alpha=alpha) for t in tables)
            cells.append(f"{found.place.between(found.rank_low, found.rank_high).mean():.1%}")
        yield [f"{rows:,}", *cells]


def _cost() -> Iterator[list[str]]:
    table = table_of(10**6, np.random.default_rng(0))
    for prior in (6, 14), "fit":
        call = partial(confest.rank, table, "n", "x", prior=prior)
        plain, ranks = best_seconds(call, 3), best_seconds(partial(call, ranks=True), 3)
        yield [f"`{prior!r}`", f"{plain:.3f}", f"{ranks:.3f}", f"{ranks / plain:.1f}"]


def _cost_in_categories() -> Iterator[list[str]]:
    table = table_of(10_000, np.random.default_rng(0))
    for size in 10, 100, 1000:
        grouped = table.assign(c=np.arange(len(table)) // size)
        call = partial(confest.rank, grouped, "n", "x", prior=(6, 14), within="c")
        plain, ranks = best_seconds(call, 3), best_seconds(partial(call, ranks=True), 3)
        yield [f"{size:,}", f"{plain:.4f}", f"{ranks:.2f}", f"{ranks / plain:.0f}"]


def _clusters() -> Iterator[list[str]]:
    rng, models = np.random.default_rng(0), 2000
    for clusters in 10, 50, 200:
        for rate in 0.5, 0.1, 0.03:
            chances = rng.beta(rate, 1 - rate, models * clusters)
            question, model = np.divmod(np.arange(chances.size), models)
            table = pd.DataFrame(
                {"m": model, "q": question, "n": 10, "x": rng.binomial(10, chances)}
            )
            cells = []
            for cluster in None, "q":
                found = confest.rank(table, "n", "x", "m", cluster=cluster, details=True)
                cells += [
                    f"{(found.lower < rate).mean():.1%}",
                    f"{(found.upper > rate).mean():.1%}",
                ]
            yield [str(clusters), str(rate), *cells]


if __name__ == "__main__":
    confest.set_num_threads(1)
    print_table(["Rows", "alpha 0.8", "alpha 0.95", "alpha 0.99"], _coverage())
    print_table(["Prior", "Plain, s", "With places, s", "Ratio"], _cost())
    print_table(["Rows a category", "Plain, s", "With places, s", "Ratio"], _cost_in_categories())
    bounds = ["Lower, plain", "Upper, plain", "Lower, `cluster=`", "Upper, `cluster=`"]
    print_table(["Clusters", "Rate", *bounds], _clusters())
