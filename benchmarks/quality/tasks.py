"""What is ranked in each data set, and how its trials are split into seen and held out."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from . import data

SEEDS = range(10)
SEASONS = range(2000, 2019)


@dataclass
class Task:
    """Each split has a row for each item seen: its terms, n and x, and held_n and held_x."""

    name: str
    splits: list[pd.DataFrame]
    top: int
    groups: list[str]
    covariates: list[str] = field(default_factory=list)


def random_splits(
    log: pd.DataFrame, keys: list[str], outcome: str, share: float
) -> list[pd.DataFrame]:
    """For each seed, see a random share of the events and hold out the rest."""
    grouped = log.groupby(keys)
    items, item = grouped.size().index.to_frame(index=False), grouped.ngroup().to_numpy()
    success = log[outcome].to_numpy()
    splits = []
    for seed in SEEDS:
        seen = np.random.default_rng(seed).random(len(log)) < share
        events = {"n": seen, "x": seen & success, "held_n": ~seen, "held_x": ~seen & success}
        counts = {
            k: np.bincount(item[chosen], minlength=len(items)) for k, chosen in events.items()
        }
        splits.append(items.assign(**counts).query("n > 0"))
    return splits


def season_splits(outcome: str) -> list[pd.DataFrame]:
    """See one season of batting and hold out the next."""
    seasons = data.batting(outcome).set_index(["yearID", "playerID"])
    splits = []
    for year in SEASONS:
        seen = seasons.loc[year]
        held = seasons.loc[year + 1, ["n", "x"]].reindex(seen.index, fill_value=0)
        splits.append(seen.join(held.add_prefix("held_")))
    return splits


def tasks() -> Iterator[Task]:
    """Don't tune the terms, shares or tops: that would fit them to the held-out trials."""
    keys = ["carrier", "origin", "dest", "month", "hour"]
    yield Task("Flights", random_splits(data.flights(), keys, "late", 0.1), 500, keys)

    yield Task("Batting", season_splits("H"), 50, ["position", "team"])

    splits = random_splits(data.movies(), ["movieId", "genres", "year"], "liked", 0.1)
    yield Task("Films", splits, 100, ["genres"], ["year"])

    splits = random_splits(data.lecturers(), ["lecturer", "dept"], "liked", 0.1)
    yield Task("Lecturers", splits, 50, ["dept"])

    splits = random_splits(data.schools(), ["school", "lea", "intake"], "high_score", 0.5)
    yield Task("Schools", splits, 100, ["lea"], ["intake"])

    keys = ["neighborhood", "problem", "hour"]
    yield Task("Stops", random_splits(data.stops(), keys, "searched", 0.5), 100, keys)

    keys = ["carrier", "origin", "dest", "month", "hour"]
    splits = random_splits(data.scheduled_flights(), keys, "cancelled", 0.1)
    yield Task("Cancellations", splits, 500, keys)

    yield Task("Triples", season_splits("3B"), 50, ["position", "team"], ["age", "weight"])
