"""Fitted priors, estimators and ranking beside their peers: python -m benchmarks.estimators"""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy.optimize import minimize
from scipy.stats import betabinom
from statsmodels.stats.proportion import proportion_confint

import confest
from benchmarks.harness import best_seconds, data_file, print_table

Counts = tuple[np.ndarray, np.ndarray]


def sparse_counts(rows: int) -> Counts:
    """Mostly one or two trials, so few distinct counts."""
    rng = np.random.default_rng(0)
    n = np.minimum(rng.zipf(1.5, rows), 10**7)
    return n, rng.binomial(n, rng.beta(0.5, 2, rows))


def click_counts(rows: int) -> Counts:
    """A hundred to ten million trials, so many distinct counts."""
    rng = np.random.default_rng(0)
    n = (10 ** rng.uniform(2, 7, rows)).astype(np.int64)
    return n, rng.binomial(n, rng.beta(1, 200, rows))


def scipy_fit(n: np.ndarray, x: np.ndarray) -> np.ndarray:
    """L-BFGS-B on the log shapes, with a head start from the moments."""
    start = np.log(confest.BetaPrior.fit(n, x, "moments"))
    best = minimize(lambda v: -betabinom.logpmf(x, n, *np.exp(v)).mean(), start, method="L-BFGS-B")
    return np.exp(best.x)


def fit_row(name: str, n: np.ndarray, x: np.ndarray) -> list[str]:
    found = []
    theirs = best_seconds(lambda: found.extend(scipy_fit(n, x)), 1)
    ours = best_seconds(lambda: confest.BetaPrior.fit(n, x), 3)
    priors = [f"({a:.5g}, {b:.5g})" for a, b in (confest.BetaPrior.fit(n, x), found)]
    return [name, f"{n.size:,}", *timings(ours, theirs), *priors]


def fit_rows(rows: int) -> Iterator[list[str]]:
    yield fit_row("sparse", *sparse_counts(rows))
    yield fit_row("clicks", *click_counts(rows))
    if path := data_file("BattingPost.csv"):
        players = pd.read_csv(path).groupby("playerID")[["AB", "H"]].sum().query("AB > 0")
        yield fit_row("batting", players["AB"].to_numpy(), players["H"].to_numpy())


def classical_rows(rows: int) -> Iterator[list[str]]:
    """One side and both, since statsmodels always computes both."""
    n, x = click_counts(rows)

    def row(kind: type, method: str) -> list[str]:
        ours = best_seconds(lambda: [kind(side=side)(n, x) for side in ("lower", "upper")], 3)
        theirs = best_seconds(lambda: proportion_confint(x, n, 0.02, method), 3)
        one_side = best_seconds(lambda: kind()(n, x), 3)
        return [kind.__name__, *timings(ours, theirs), f"{theirs / one_side:.1f}"]

    yield row(confest.ClopperPearson, "beta")
    yield row(confest.Wilson, "wilson")
    yield row(confest.Wald, "normal")


def rank_rows(rows: int) -> Iterator[list[str]]:
    """The peer is the library's own stable sort, on scores that it is given for nothing."""
    n, x = click_counts(rows)
    columns = {"item": np.arange(rows), "n": n, "x": x}
    scored = columns | {"score": confest.lower_bound(n, x)}

    def row(name, make, sort) -> list[str]:
        table, with_scores = make(columns), make(scored)
        ours = best_seconds(lambda: confest.rank(table, "n", "x", prior=(1, 1)), 2)
        top = best_seconds(lambda: confest.rank(table, "n", "x", top=100, prior=(1, 1)), 2)
        return [name, *timings(ours, best_seconds(lambda: sort(with_scores), 2)), f"{top:.3f}"]

    yield row(
        "pandas", pd.DataFrame, lambda t: t.sort_values("score", ascending=False, kind="stable")
    )
    yield row(
        "Polars", pl.DataFrame, lambda t: t.sort("score", descending=True, maintain_order=True)
    )
    yield row("Arrow", pa.table, lambda t: t.sort_by([("score", "descending")]))


def timings(ours: float, theirs: float) -> list[str]:
    return [f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10**6, help="rank takes ten times as many")
    rows = parser.parse_args().rows
    print_table(
        ["Counts", "Rows", "`fit`, s", "SciPy, s", "Times faster", "Prior", "SciPy's prior"],
        fit_rows(rows),
    )
    print_table(
        [
            f"Both bounds of {rows:,} rows",
            "confest, s",
            "statsmodels, s",
            "Times faster",
            "For one bound",
        ],
        classical_rows(rows),
    )
    print_table(
        [f"{10 * rows:,} rows", "`rank`, s", "Sort alone, s", "Times faster", "`top=100`, s"],
        rank_rows(10 * rows),
    )


if __name__ == "__main__":
    main()
