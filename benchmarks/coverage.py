"""How often a 98% interval misses the true rate, under a prior fitted to the same table."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

import confest
from benchmarks.harness import print_table
from confest import exposure, ratings

TABLES_BY_ROWS = {5: 200, 10: 100, 20: 60, 50: 40, 200: 40}
SPREADS = 0.01, 0.1, 0.2, 0.4, 0.8, 1.5
STARS = np.arange(1, 6)

# Each row is judged on many true rates, drawn from its true posterior. That is the same
# distribution as the one rate that gave its counts, with less noise.
DRAWS = 20

# True rates, with a column for each row; then the rows' lower and upper bounds.
Table = tuple[np.ndarray, np.ndarray, np.ndarray]


def trials(rng: np.random.Generator, sizes: np.ndarray, spread: float, mean: float) -> Table:
    a, b = 1 / (spread**2 * (1 - mean)), 1 / (spread**2 * mean)
    n = np.ceil(sizes / mean).astype(int)
    x = rng.binomial(n, rng.beta(a, b, n.size))
    truth = rng.beta(a + x, b + n - x, (DRAWS, n.size))
    return truth, *confest.interval(n, x, 0.98, prior=confest.BetaPrior.fit(n, x))


def events(rng: np.random.Generator, sizes: np.ndarray, spread: float) -> Table:
    shape = spread**-2
    x = rng.poisson(sizes * rng.gamma(shape, 1 / shape, sizes.size))
    truth = rng.gamma(shape + x, 1 / (shape + sizes), (DRAWS, sizes.size))
    return truth, *exposure.interval(sizes, x, 0.98, prior=exposure.GammaPrior.fit(sizes, x))


def stars(rng: np.random.Generator, sizes: np.ndarray, spread: float, shape: list[int]) -> Table:
    true_prior = np.divide(shape, sum(shape)) * 4 / spread**2
    counts = rng.multinomial(np.ceil(2 * sizes).astype(int), rng.dirichlet(true_prior, sizes.size))
    weights = rng.gamma(true_prior + counts, size=(DRAWS, *counts.shape))
    prior = ratings.DirichletPrior.fit(counts)
    bounds = ratings.lower_bound(counts, prior=prior), ratings.upper_bound(counts, prior=prior)
    return weights @ STARS / weights.sum(axis=-1), *bounds


KINDS: dict[str, Callable[[np.random.Generator, np.ndarray, float], Table]] = {
    "Rates near 30%": lambda *given: trials(*given, 0.3),
    "Rates near 0.1%": lambda *given: trials(*given, 0.001),
    "Exposures": events,
    "Ratings, mostly 4": lambda *given: stars(*given, [1, 2, 5, 9, 4]),
    "Ratings, mostly 5": lambda *given: stars(*given, [3, 1, 1, 3, 12]),
}
# The least and the most successes or events that a row expects.
SIZES = (0.1, 3), (1, 300), (30, 30)


def misses(kind: str, rows: int, spread: float, sizes: tuple[float, float], tables: int) -> list:
    """The share of intervals that miss, and of tables whose leader's lower bound is too high."""
    rng = np.random.default_rng([rows, round(100 * spread), round(sizes[1])])
    found = []
    for _ in range(tables):
        truth, low, high = KINDS[kind](rng, np.exp(rng.uniform(*np.log(sizes), rows)), spread)
        too_high = truth < low
        found.append([np.mean(too_high | (truth > high)), too_high[:, low.argmax()].mean()])
    return list(np.mean(found, axis=0))


def lines() -> Iterator[list[str]]:
    cases = list(product(SPREADS, SIZES))
    for kind, (rows, tables) in product(KINDS, TABLES_BY_ROWS.items()):
        missed, leaders = np.transpose([misses(kind, rows, *case, tables) for case in cases])
        spread, (least, most) = cases[missed.argmax()]
        worst = f"{missed.max():.1%} | {spread:g}, {least:g} to {most:g}"
        yield [kind, str(rows), f"{missed.mean():.1%}", worst, f"{leaders.mean():.1%}"]


if __name__ == "__main__":
    confest.set_num_threads(1)
    print_table(["Counts", "Rows", "Mean", "Worst", "Its spread and sizes", "Leader"], lines())
