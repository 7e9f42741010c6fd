"""Rankings by mean rating, judged on held-out ratings: `python -m benchmarks.quality.stars`."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from confest import ratings

from ..harness import print_table
from . import data
from .comparisons import standings
from .methods import ALPHA
from .tasks import SEEDS

SEEN = 0.1
DAMPING = 10  # ratings at the overall mean, as a site might add without fitting anything
WELL_KNOWN = 50  # held-out ratings
MEASURES = {"top": "Top rating", "top_by_row": "By row", "squared_error": "Squared error"}


def normal_posterior(counts: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each item's mean and standard deviation, with both variances from a one-way ANOVA."""
    n = counts.sum(axis=1)
    means, total = counts @ values / n, n.sum()
    overall = n @ means / total
    within = (counts * (values - means[:, None]) ** 2).sum() / (total - n.size)
    between = (n @ (means - overall) ** 2 - (n.size - 1) * within) / (total - n @ n / total)
    precision = n / within + 1 / between
    centre = np.average(means, weights=1 / (between + within / n))
    return (n * means / within + centre / between) / precision, precision**-0.5


def posteriors(counts: np.ndarray, values: np.ndarray) -> dict[str, tuple[np.ndarray, ...]]:
    """Each method's lower bounds, means and upper bounds."""
    mean, deviation = normal_posterior(counts, values)
    found = {"Normal": tuple(mean + side * ndtri(ALPHA) * deviation for side in (-1, 0, 1))}
    fitted = ratings.DirichletPrior.fit(counts, values=values)
    for name, prior in ("Flat prior", 1), ("Fitted prior", fitted):
        found[name] = (
            ratings.lower_bound(counts, ALPHA, values=values, prior=prior),
            (counts + prior) @ values / (counts + prior).sum(axis=1),
            ratings.upper_bound(counts, ALPHA, values=values, prior=prior),
        )
    return found


def plain_means(counts: np.ndarray, values: np.ndarray) -> dict[str, np.ndarray]:
    n, sums = counts.sum(axis=1), counts @ values
    return {
        "Raw mean": sums / n,
        "Damped mean": (sums + DAMPING * sums.sum() / n.sum()) / (n + DAMPING),
    }


def measure(
    scores: np.ndarray, seen: np.ndarray, held: np.ndarray, values: np.ndarray, top: int
) -> dict[str, float]:
    chance = np.random.default_rng(0).random(len(seen))
    best = held[np.lexsort((chance, -seen.sum(axis=1), -scores))[:top]]
    best = best[best.any(axis=1)]
    return {
        "top": (best @ values).sum() / best.sum(),
        "top_by_row": (best @ values / best.sum(axis=1)).mean(),
        "squared_error": (held * (values - scores[:, None]) ** 2).sum() / held.sum(),
    }


def held_share(low: np.ndarray, high: np.ndarray, held: np.ndarray, values: np.ndarray) -> dict:
    """How often each bound holds the held-out mean, of the items where that has little noise."""
    n = held.sum(axis=1)
    known = n >= WELL_KNOWN
    means = held[known] @ values / n[known]
    return {"lower": np.mean(low[known] <= means), "upper": np.mean(means <= high[known])}


def results(log: pd.DataFrame, item: str, top: int) -> pd.DataFrame:
    """A row for each split, and a column for each measure and method."""
    values, level = np.unique(log["rating"], return_inverse=True)
    items, row = np.unique(log[item], return_inverse=True)
    measured = {}
    for seed in SEEDS:
        is_held = np.random.default_rng(seed).random(len(log)) >= SEEN
        counts = np.zeros((2, items.size, values.size))
        np.add.at(counts, (is_held.astype(int), row, level), 1)
        seen, held = counts[:, counts[0].any(axis=1)]
        judge = partial(measure, seen=seen, held=held, values=values, top=top)
        for name, scores in plain_means(seen, values).items():
            measured[seed, name] = judge(scores)
        for name, (low, mean, high) in posteriors(seen, values).items():
            measured[seed, f"{name}, bound"] = judge(low) | held_share(low, high, held, values)
            measured[seed, f"{name}, mean"] = judge(mean)
    return pd.DataFrame(measured).T.unstack(sort=False)


def main() -> None:
    tasks = {
        "Films": results(data.movies(), "movieId", 100),
        "Lecturers": results(data.lecturers(), "lecturer", 50),
    }
    methods = list(tasks["Films"]["top"].columns)
    columns = {
        f"{task}: {title.lower()}": standings(result, name, methods)
        for task, result in tasks.items()
        for name, title in MEASURES.items()
    }
    labels = [*methods, "*Largest standard error*"]
    print_table(["Method", *columns], zip(labels, *columns.values(), strict=True))
    shares = pd.DataFrame(
        {
            f"{task}: {side}": result[side].mean().dropna().map("{:.1%}".format)
            for task, result in tasks.items()
            for side in ("lower", "upper")
        }
    )
    print_table(["Holds", *shares.columns], shares.itertuples())


if __name__ == "__main__":
    main()
