"""The prior that a ranking takes with no option set, and q-values, on every kind of table."""

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy.stats import beta, gamma

import confest
from confest import exposure, rank, ratings
from confest.ranking import _stages

STARS = ["s1", "s2", "s3"]


def rates(rows, a, b, seed=0):
    rng = np.random.default_rng(seed)
    truth, n = rng.beta(a, b, rows), (10 ** rng.uniform(0, 4, rows)).astype(int)
    return pd.DataFrame({"id": range(rows), "n": n, "x": rng.binomial(n, truth), "truth": truth})


def prior_of(ranked):
    return tuple(ranked.filter(like="prior_").iloc[0])


def test_the_top_bounds_hold_where_the_outcome_is_rare():
    top = rank(rates(20_000, 2, 1998), "n", "x", top=50)
    assert (top.truth > top.score).sum() >= 47


@pytest.mark.parametrize(
    ("x", "settings", "fitted"),
    [
        (20, {}, False),
        (19, {}, True),
        (19, {"ascending": True}, False),
        (981, {"ascending": True}, True),
        (981, {}, False),
        (19, {"estimator": confest.LowerBound()}, False),
        (500, {"score": "upper"}, False),
        (500, {"score": "mean"}, True),
        (500, {"above": 0.5}, True),
        (500, {"below": "average"}, True),
    ],
)
def test_when_the_prior_of_rates_is_fitted(x, settings, fitted):
    frame = pd.DataFrame({"n": [1000] * 3 + [None], "x": [x - 9, x, x + 9, 0]})
    expected = confest.BetaPrior.fit(frame.n, frame.x) if fitted else (1, 1)
    assert prior_of(rank(frame, "n", "x", details=True, **settings)) == expected


def test_exposures_are_fitted_unless_there_is_no_event():
    frame = pd.DataFrame({"hours": [0.003, 1000], "faults": [0, 300]})
    assert list(exposure.rank(frame, "hours", "faults").faults) == [300, 0]
    assert prior_of(exposure.rank(frame.assign(faults=0), "hours", "faults", details=True)) == (
        1,
        0,
    )


def test_ratings_are_fitted_from_twenty_items():
    frame = pd.DataFrame(np.random.default_rng(0).poisson([1, 3, 9], (20, 3)), columns=STARS)
    assert prior_of(ratings.rank(frame, STARS, details=True)) == ratings.DirichletPrior.fit(frame)
    assert prior_of(ratings.rank(frame[1:], STARS, details=True)) == (1, 1, 1)


@pytest.mark.parametrize("side", ["above", "below"])
@pytest.mark.parametrize("family", ["rates", "exposures"])
def test_q_values_by_their_definition(family, side):
    frame = rates(300, 5, 50)
    ranking = rank if family == "rates" else exposure.rank
    options = {side: "average", "prior": (5, 50), "details": True}
    found = ranking(frame, "n", "x", **options)
    a, b, n, x = found.prior_a, found.prior_b, found.n, found.x
    posterior = beta(a + x, b + n - x) if family == "rates" else gamma(a + x, scale=1 / (b + n))
    tails = posterior.sf(x.sum() / n.sum()), posterior.cdf(x.sum() / n.sum())
    right, wrong = tails if side == "above" else tails[::-1]
    assert_allclose(found.probability, right, rtol=1e-10, atol=1e-300)
    expected = [wrong[wrong <= own].mean() if own <= 0.5 else 1 for own in wrong]
    assert_allclose(found.q_value, expected, rtol=1e-10, atol=1e-300)
    assert found[:7].equals(ranking(frame, "n", "x", top=7, **options))


def test_the_probability_of_a_mean_rating():
    frame = pd.DataFrame([[3, 10, 20], [9, 4, 5]], columns=STARS)
    found = ratings.rank(frame, STARS, above="average", prior=1)
    rng, average = np.random.default_rng(0), frame.sum() @ [1, 2, 3] / 51
    drawn = [(rng.dirichlet(row + 1, 10**5) @ [1, 2, 3] > average).mean() for row in frame.values]
    assert_allclose(found.probability, drawn, atol=0.005)
    assert found.q_value[1] == 1


def test_rows_without_a_success_are_not_above_average():
    found = rank(rates(5000, 1, 40), "n", "x", above="average")
    called = found[found.q_value <= 0.05]
    assert called.x.min() > 0
    assert (called.truth < found.x.sum() / found.n.sum()).mean() < 0.07


def test_an_average_that_tells_no_rows_apart():
    with pytest.raises(ValueError, match="average is 0"):
        rank(pd.DataFrame({"n": [3, 9], "x": 0}), "n", "x", above="average")


KINDS = {
    "polars-lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "dask": lambda frame: dd.from_pandas(frame, npartitions=10),
    "stream": lambda frame: pa.Table.from_pandas(frame).to_reader(max_chunksize=37),
    "duckdb": duckdb.from_df,
}


def in_memory(ranked):
    if isinstance(ranked, dd.DataFrame):
        return ranked.compute(scheduler="sync")
    return (ranked.collect() if isinstance(ranked, pl.LazyFrame) else ranked).to_pandas()


CALLS = {
    "rare": lambda frame, **options: rank(frame, "n", "x", **options),
    "rare after a common start": lambda frame, **options: rank(frame, "n", "early", **options),
    "common after a rare start": lambda frame, **options: rank(frame, "n", "late", **options),
    "exposures": lambda frame, **options: exposure.rank(frame, "truth", "x", **options),
    "ratings": lambda frame, **options: ratings.rank(frame, STARS, **options),
    "log": lambda frame, by=None, **options: ratings.rank(frame, rating="s", by="k", **options),
}


@pytest.mark.parametrize("options", [{"top": 9}, {"top": 9, "above": "average"}, {"by": "k"}])
@pytest.mark.parametrize("call", CALLS)
def test_every_kind_of_table_gets_the_same_result(call, options, monkeypatch):
    monkeypatch.setattr(_stages, "ROWS_PER_STEP", 60)
    frame, rng = rates(600, 2, 400), np.random.default_rng(1)
    frame[STARS] = rng.poisson([1, 2, 5], (600, 3))
    frame = frame.assign(k=rng.integers(0, 50, 600), s=rng.integers(1, 6, 600))
    frame["early"] = frame.x.mask(frame.id < 80, frame.n // 20)
    frame["late"] = frame.x.mask(frame.id > 200, frame.n // 5)
    expected = CALLS[call](frame, details=True, **options)
    assert (prior_of(expected) == (1, 1)) == (
        call == "common after a rare start" and "above" not in options
    )
    for kind, made in KINDS.items():
        found = in_memory(CALLS[call](made(frame), details=True, **options))
        assert list(found.columns) == list(expected.columns), kind
        assert_allclose(found.to_numpy(float), expected.to_numpy(float), 1e-10, err_msg=kind)


@pytest.mark.parametrize("kind", ["pandas", "dask"])
def test_a_draw_puts_a_row_first_as_often_as_it_is_best(kind):
    pairs = pd.DataFrame({"pair": np.arange(8000) // 2, "n": [4, 300] * 4000, "x": [1, 120] * 4000})
    frame = KINDS.get(kind, lambda frame: frame)(pairs)
    found = rank(frame, "n", "x", top=1, within="pair", score="draw", prior=(1, 1), seed=1)
    found = found.compute(scheduler="sync") if kind == "dask" else found
    better = confest.compare(300, 120, 4, 1, prior=(1, 1)).probability
    assert (found.n == 4).mean() == pytest.approx(better, abs=0.025)
    assert found.score.is_unique


@pytest.mark.parametrize("call", ["rare", "exposures", "ratings"])
def test_a_seed_gives_the_same_draws_from_a_stream(call, monkeypatch):
    monkeypatch.setattr(_stages, "ROWS_PER_STEP", 60)
    frame = rates(300, 2, 40).assign(s1=1, s2=2, s3=5)
    drawn = [CALLS[call](frame, top=9, score="draw", seed=seed) for seed in (3, 3, None, None)]
    streamed = CALLS[call](KINDS["stream"](frame), top=9, score="draw", seed=3)
    assert list(drawn[0].score) == list(drawn[1].score) == streamed["score"].to_pylist()
    assert list(drawn[2].score) != list(drawn[3].score)
