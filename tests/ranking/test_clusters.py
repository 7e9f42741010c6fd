"""Rows that come in clusters, such as several samples of each question."""

import numpy as np
import pandas as pd
import pytest

from confest import exposure, lower_bound, rank, ratings
from tests.ranking.test_defaults import KINDS, in_memory

MODELS = 2000


def samples(clusters, rate, models=MODELS):
    rng = np.random.default_rng(0)
    chances = rng.beta(rate, 1 - rate, models * clusters)
    question, model = np.divmod(np.arange(chances.size), models)
    return pd.DataFrame({"m": model, "q": question, "n": 10, "x": rng.binomial(10, chances)})


@pytest.mark.parametrize("rate", [0.5, 0.1])
@pytest.mark.parametrize("family", ["rates", "exposures", "ratings"])
def test_the_bounds_hold(family, rate):
    table = samples(50, rate)
    options = {"by": "m", "cluster": "q", "details": True}
    if family == "ratings":
        table = table.assign(bad=10 - table.x, fair=0)
        found = ratings.rank(table, ["bad", "fair", "x"], values=[0, 0.5, 1], prior=0.5, **options)
    else:
        found = (rank if family == "rates" else exposure.rank)(
            table, "n", "x", prior=(1, 1), **options
        )
    assert 0.98 <= (found.lower < rate).mean() < 1
    assert (found.upper > rate).mean() >= 0.98
    assert found.x.sum() == table.x.sum()


def test_the_bounds_hold_where_a_few_clusters_have_most_of_the_trials():
    rng, table = np.random.default_rng(0), samples(50, 0.5)
    n = np.ceil(rng.lognormal(2, 2, len(table))).astype(int)
    table = table.assign(n=n, x=rng.binomial(n, rng.random(n.size)))
    found = rank(table, "n", "x", "m", cluster="q", details=True)
    assert (found.lower < 0.5).mean() >= 0.98
    assert (found.upper > 0.5).mean() >= 0.98


def test_independent_rows_lose_little():
    log = pd.DataFrame({"m": 0, "q": range(4000), "won": np.arange(4000) % 3 == 0})
    found = rank(log, successes="won", by="m", cluster="q")
    assert found.score.item() == pytest.approx(lower_bound(4000, 1334), rel=1e-4)
    assert list(found.columns) == ["m", "trials", "won", "score"]


@pytest.mark.parametrize(("questions", "x", "worth"), [(1, 7, (1, 0.7)), (30, 10, (30, 30))])
def test_clusters_that_show_no_spread_count_as_one_trial_each(questions, x, worth):
    table = pd.DataFrame({"m": 0, "q": range(questions), "n": 10, "x": x})
    found = rank(table, "n", "x", "m", cluster="q")
    assert found.score.item() == pytest.approx(lower_bound(*worth), rel=1e-13)


def test_every_kind_of_table_gets_the_same_result():
    table = samples(30, 0.3, models=8)
    table = pd.concat([table, table[::7]], ignore_index=True)
    expected = rank(table, "n", "x", "m", cluster="q")
    for made in KINDS.values():
        found = in_memory(rank(made(table), "n", "x", "m", cluster="q"))
        np.testing.assert_allclose(found.to_numpy(float), expected.to_numpy(float), 1e-13)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cluster": "q"}, "needs by="),
        ({"by": "m", "cluster": "m"}, "varies inside a group"),
        ({"by": "m", "cluster": "Q"}, "cluster='Q' is not a column"),
        ({"by": "m", "cluster": "q", "adjust": "q"}, "can't be combined"),
    ],
)
def test_bad_arguments(options, cause):
    with pytest.raises(ValueError, match=cause):
        rank(samples(2, 0.5, models=2), "n", "x", **options)
