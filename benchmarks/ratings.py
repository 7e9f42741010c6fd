"""The speed of the bounds on a mean rating, and how often they hold."""

import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

import confest
from benchmarks.harness import best_seconds, print_table
from confest import ratings

ROWS = 1_000_000
DRAWS = 200_000
STARS = np.arange(1, 6)
SHAPES = {
    "Even": [1, 1, 1, 1, 1],
    "Mostly 4": [1, 2, 5, 9, 4],
    "Mostly 5, some 1": [3, 1, 1, 3, 12],
    "Only 1 and 5": [1, 0, 0, 0, 3],
    "Only 5": [0, 0, 0, 0, 1],
    "Only 4": [0, 0, 0, 1, 0],
    "Only 3": [0, 0, 1, 0, 0],
}


def speed() -> Iterator[list[str]]:
    rng = np.random.default_rng(0)
    sizes = {
        "Poisson, mean 5": rng.poisson(5, ROWS),
        "Log-uniform to a million": (10 ** rng.uniform(0, 6, ROWS)).astype(int),
    }
    row_priors = tuple(rng.uniform(1, 10, (2, ROWS)))
    for name, n in sizes.items():
        counts = rng.multinomial(n, rng.dirichlet(SHAPES["Mostly 4"], ROWS))
        liked = counts[:, 3:].sum(axis=1)
        peer = best_seconds(partial(confest.lower_bound, n, liked, prior=row_priors), 3)
        times = [
            best_seconds(partial(ratings.lower_bound, counts), 3),
            best_seconds(partial(ratings.lower_bound, pd.DataFrame(counts)), 3),
            best_seconds(partial(ratings.lower_bound, counts, prior=0.1), 1),
            best_seconds(partial(ratings.DirichletPrior.fit, counts), 1),
        ]
        yield [name, f"{peer * 1e3:.0f} ms", *(f"{t * 1e3:.0f} ms ({t / peer:.0f})" for t in times)]


def posterior_held(prior: float) -> Iterator[list[str]]:
    """The share of the exact posterior on the right side of each 99% bound."""
    rng = np.random.default_rng(0)
    for name, shape in SHAPES.items():
        ours, normal = [], []
        for size in 1, 5, 20, 100, 1000:
            counts = np.round(size * np.divide(shape, sum(shape)))
            means = rng.dirichlet(counts + prior, DRAWS) @ STARS
            ours.append(np.mean(means >= ratings.lower_bound(counts, prior=prior)))
            ours.append(np.mean(means <= ratings.upper_bound(counts, prior=prior)))
            scores = (means - means.mean()) / means.std()
            normal += [np.mean(side * scores <= ndtri(0.99)) for side in (-1, 1)]
        yield [name, f"{prior:g}", *(f"{min(s):.1%} to {max(s):.1%}" for s in (ours, normal))]


if __name__ == "__main__":
    confest.set_num_threads(1)
    if sys.argv[1:] != ["coverage"]:
        print_table(["Ratings a row", "Rate", "Array", "pandas", "Weak prior", "Fit"], speed())
    if sys.argv[1:] != ["speed"]:
        rows = [*posterior_held(1), *posterior_held(0.2), *posterior_held(0.05)]
        print_table(["Ratings", "Prior a level", "confest", "Normal"], rows)
