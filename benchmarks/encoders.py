"""RateEncoder against scikit-learn's TargetEncoder: held-out log-loss, and time."""

import argparse
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder

from benchmarks.harness import best_seconds, print_table
from benchmarks.quality import data
from confest.encoders import RateEncoder

SPLITS = 5
CLIP = 0.1  # TargetEncoder's "auto" gives rates of exactly 0 and 1; smaller clips serve it worse
FIXED_SMOOTHING = 10.0
TASKS = {
    "Films": (data.movies, ["userId", "movieId", "genres"], "liked"),
    "Flights": (data.flights, ["carrier", "tailnum", "flight", "origin", "dest", "hour"], "late"),
    "Lecturers": (data.lecturers, ["s", "lecturer", "dept"], "liked"),
}


def tasks() -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    for name, (load, columns, target) in TASKS.items():
        log = load()
        yield name, log[columns], log[target]


def target_encoder(seed: int, smooth: str | float = "auto") -> TargetEncoder:
    return TargetEncoder(smooth=smooth, cv=StratifiedKFold(5, shuffle=True, random_state=seed))


def losses(X: pd.DataFrame, y: pd.Series, seed: int) -> list[list[float]]:
    """A row for each encoder, and a column for each model."""
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state=seed)
    table = []
    for encoder, clip in (
        (RateEncoder(random_state=seed), 0),
        (target_encoder(seed), CLIP),
        (target_encoder(seed, FIXED_SMOOTHING), 0),
    ):
        rates = encoder.fit_transform(X_train, y_train), encoder.transform(X_test)
        log_odds = [logit(part.clip(clip, 1 - clip)) for part in rates]
        logistic = make_pipeline(StandardScaler(), LogisticRegression())
        boosted = HistGradientBoostingClassifier(random_state=seed)
        table.append(
            [
                log_loss(y_test, model.fit(train, y_train).predict_proba(test))
                for model, (train, test) in (
                    (logistic, rates),
                    (logistic, log_odds),
                    (boosted, rates),
                )
            ]
        )
    return table


def quality() -> Iterator[list[str]]:
    for name, X, y in tasks():
        runs = np.array([losses(X, y, seed) for seed in range(SPLITS)])
        for j, model in enumerate(["Logistic, rates", "Logistic, log-odds", "Boosted trees"]):
            ours, *peers = runs[:, :, j].T
            cells = [f"{peer.mean():.4f} ({(ours < peer).sum()})" for peer in peers]
            yield [name, model, f"{ours.mean():.4f}", *cells]


def speed() -> Iterator[list[str]]:
    for name, X, y in tasks():
        encoders = RateEncoder(random_state=0), target_encoder(0)
        cells = []
        for step, arguments in ("fit_transform", (X, y)), ("transform", (X,)):
            ours, peer = (best_seconds(partial(getattr(e, step), *arguments)) for e in encoders)
            cells.append(f"{1e3 * ours:.0f} / {1e3 * peer:.0f} ({peer / ours:.1f})")
        yield [name, f"{len(X):,}", ", ".join(f"{k:,}" for k in X.nunique()), *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["quality", "speed"])
    if parser.parse_args().table == "quality":
        peers = ["`TargetEncoder()`", f"`TargetEncoder(smooth={FIXED_SMOOTHING:g})`"]
        print_table(["Task", "Model", "`RateEncoder()`", *peers], quality())
    else:
        print_table(["Task", "Rows", "Categories", "`fit_transform`", "`transform`"], speed())


if __name__ == "__main__":
    main()
