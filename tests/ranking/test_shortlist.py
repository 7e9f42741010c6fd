"""A large table's top, for which most rows get no bound, against the whole ranking."""

import numpy as np
import pandas as pd
import pytest

from confest import exposure, rank
from confest.ranking import _shortlist


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(_shortlist, "_FIRST_ROWS", 16)


@pytest.mark.parametrize("seed", range(60))
def test_the_top_is_the_start_of_the_whole_ranking(seed):
    rng = np.random.default_rng(seed)
    n = (10 ** rng.uniform(-0.2, rng.choice([0.5, 2, 12]), 2000)).astype(int)
    frame = pd.DataFrame(
        {"n": n, "x": rng.binomial(n, rng.beta(1, rng.choice([0.1, 2, 300]), 2000))}
    )
    if seed % 3 == 0:
        frame = frame.mul(rng.choice([1, 0.25, np.nan], 2000), axis=0).astype(
            rng.choice(["f4", "f8"])
        )
    if seed % 7 == 0:
        frame = frame.sort_values("x")
    options = {
        "prior": [None, (1, 1), (0.01, 0.02), (30, 900)][rng.integers(4)],
        "alpha": rng.choice([0.5, 0.9, 0.999999, 1]),
        "score": rng.choice(["lower", "lower", "lower", "upper", "mean"]),
        "ascending": rng.random() < 0.2,
        "details": True,
    }
    for ranking in rank, exposure.rank:
        whole = ranking(frame, "n", "x", **options)
        assert ranking(frame, "n", "x", top=7, **options).equals(whole[:7])


@pytest.mark.parametrize("ranking", [rank, exposure.rank])
@pytest.mark.parametrize(("n", "x"), [(-1, 0), (5, -1), (0, 1), (9, 2**53 + 1)])
def test_an_impossible_row_far_from_the_top_is_found(ranking, n, x):
    frame = pd.DataFrame({"n": 1000, "x": [900] * 50 + [1] * 1950})
    frame.loc[1500] = n, x
    with pytest.raises(ValueError, match="position 1500"):
        ranking(frame, "n", "x", top=3, prior=(1, 1))
