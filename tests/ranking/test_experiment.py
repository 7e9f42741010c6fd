import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import special, stats

import confest

COUNTS = pd.DataFrame(
    {
        "shop": ["y", "x", "y", "x", "y", "y", "z"],
        "page": ["new", "old", "old", "new", "new", "bold", "new"],
        "n": [300, 80, 500, 90, 200, 0, 10],
        "x": [30, 8, 41, 20, 25, 0, 1],
        "day": [1, 1, 1, 2, 2, 2, 1],
    }
)
AGAINST = ["p_better", "lift", "lift_low", "lift_high"]


def run(frame=COUNTS, **options):
    options = {"arm": "page", "within": "shop", "control": "old"} | options
    return confest.experiment(frame, "n", "x", **options)


def test_rows_and_columns():
    result = run()
    assert list(result) == [
        *["shop", "page", "trials", "successes", "estimate", "lower", "upper"],
        *["p_best", "expected_loss", *AGAINST],
    ]
    assert list(result.shop + result.page) == ["ynew", "yold", "ybold", "xold", "xnew", "znew"]
    assert list(result.trials) == [500, 500, 0, 80, 90, 10]
    assert list(result[AGAINST].isna().sum(axis=1)) == [0, 4, 0, 4, 0, 4]
    assert list(result.iloc[-1][["p_best", "expected_loss"]]) == [1, 0]
    assert list(run(control=None)) == list(result)[:-4]
    assert list(run(COUNTS[:0], cluster="day")) == list(result)


@pytest.mark.parametrize("prior", [None, (2, 30)])
def test_a_segment_matches_draws_from_its_posteriors(prior):
    result = run(prior=prior, alpha=0.9)[:3]
    a, b = prior or (1, (904 + 1) / (96 + 1))
    posterior = stats.beta(np.array([55, 41, 0]) + a, np.array([445, 459, 0]) + b)
    np.testing.assert_allclose(result.estimate, posterior.mean())
    np.testing.assert_allclose([result.lower, result.upper], posterior.ppf([[0.1], [0.9]]))
    draws = posterior.rvs((400_000, 3), random_state=0)
    np.testing.assert_allclose(result.p_best, np.bincount(draws.argmax(1)) / 400_000, atol=0.003)
    np.testing.assert_allclose(result.expected_loss, draws.max(1).mean() - draws.mean(0), atol=4e-4)
    lifts, new = draws[:, 0] / draws[:, 1] - 1, result.iloc[0]
    shares = [np.mean(lifts > end) for end in (0, new.lift_low, new.lift_high)]
    np.testing.assert_allclose(shares, [new.p_better, 0.95, 0.05], atol=0.002)
    assert new.lift == pytest.approx(new.estimate / result.estimate[1] - 1)


def test_two_arms_agree_with_compare():
    new = run().iloc[4]
    expected = confest.compare(80, 8, 90, 20).probability
    assert [new.p_best, new.p_better] == pytest.approx([expected] * 2, abs=1e-8)


def test_certainty_allows_any_lift():
    assert list(run(alpha=1).iloc[0][["lift_low", "lift_high"]]) == [-1, np.inf]


@pytest.mark.parametrize("cluster", [None, "day"])
@pytest.mark.parametrize(
    ("make", "read"),
    [
        (pl.from_pandas, pl.DataFrame.to_pandas),
        (lambda frame: pl.from_pandas(frame).lazy(), lambda query: query.collect().to_pandas()),
        (pa.table, pa.Table.to_pandas),
        (lambda frame: duckdb.from_arrow(pa.table(frame)), pa.Table.to_pandas),
        (lambda frame: pa.table(frame).to_reader(2), pa.Table.to_pandas),
        (lambda frame: dd.from_pandas(frame, npartitions=3), dd.DataFrame.compute),
    ],
)
def test_every_kind_of_table(make, read, cluster):
    found = read(run(make(COUNTS), cluster=cluster))
    pd.testing.assert_frame_equal(found, run(cluster=cluster), check_dtype=False)


def test_logs_and_failures_count_as_their_sums():
    log = pd.DataFrame({"arm": list("babbab"), "score": [1, 0, None, 1, 1, 0]})
    sums = pd.DataFrame({"arm": ["b", "a"], "n": [3, 2], "x": [2, 1], "trials": [1, 1]})
    expected = confest.experiment(sums, "n", "x", arm="arm")
    pd.testing.assert_frame_equal(confest.experiment(log, successes="score", arm="arm"), expected)
    votes = confest.experiment(sums, successes="x", failures="trials", arm="arm")
    pd.testing.assert_frame_equal(votes, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"arm": "pages"}, "arm='pages' is not a column"),
        ({"cluster": "user"}, "cluster='user' is not a column"),
        ({"cluster": "page"}, "given twice, as arm= and as cluster="),
        ({"control": ""}, "control='' is a missing value"),
        ({"control": "odl"}, "control='odl' is not in column 'page'.*'new', 'old', 'bold'"),
        ({"frame": COUNTS.assign(lift=1), "arm": "lift"}, "arm='lift' clashes"),
        ({"frame": COUNTS.assign(x=20)}, "more successes than trials"),
        ({"prior": (1e-20, 1)}, "from 1e-12"),
        ({"alpha": 95}, "alpha"),
        ({"alpha": 0.9999, "cluster": "day"}, "at most 0.999"),
        (
            {
                "frame": COUNTS.iloc[[0] * 1001].assign(page=range(1001)),
                "cluster": "day",
                "control": 0,
            },
            "1,001 arms",
        ),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message) as caught:
        run(**options)
    assert "invalid=" not in str(caught.value)


def simulated(rng, tests, clusters, samples, shared, gain=0.0):
    """Two arms, on clusters that differ in difficulty and suit each arm differently."""
    shape = tests, 2, clusters
    test, arm, cluster = np.indices(shape).reshape(3, -1)
    common = rng.normal(0, 2, (tests, 1 if shared else 2, clusters))
    rates = special.expit(common + rng.normal(0, 1, shape) + [[0], [gain]])
    x = rng.binomial(samples, rates)
    names = {"test": test, "arm": arm, "cluster": cluster if shared else cluster * 2 + arm}
    frame = pd.DataFrame(names | {"n": samples, "x": x.ravel()})
    result = confest.experiment(
        frame, "n", "x", arm="arm", within="test", cluster="cluster", control=0, alpha=0.99
    )
    return x, result


@pytest.fixture
def few_draws(monkeypatch):
    monkeypatch.setattr("confest.decisions._paired._DRAWS", 2000)


@pytest.mark.usefixtures("few_draws")
@pytest.mark.parametrize("shared", [False, True])
def test_bounds_hold_with_50_clusters(shared):
    _, result = simulated(np.random.default_rng(1), 1000, 50, 10, shared)
    new = result[result.arm == 1]
    assert np.mean(result.lower < 0.5) >= 0.98
    assert np.mean(result.upper > 0.5) >= 0.98
    assert np.mean(new.p_better < 0.99) >= 0.98
    assert np.mean((new.lift_low < 0) & (new.lift_high > 0)) >= 0.98


@pytest.mark.usefixtures("few_draws")
@pytest.mark.parametrize("shared", [False, True])
def test_three_large_clusters_find_no_false_winner(shared):
    _, result = simulated(np.random.default_rng(1), 200, 3, 1000, shared)
    assert np.mean(result.p_better[1::2] < 0.99) >= 0.98


@pytest.mark.usefixtures("few_draws")
def test_shared_clusters_separate_as_many_pairs_as_mcnemar():
    x, result = simulated(np.random.default_rng(2), 400, 300, 1, True, gain=0.5)
    wins, losses = (x[:, 1] > x[:, 0]).sum(axis=1), (x[:, 1] < x[:, 0]).sum(axis=1)
    mcnemar = np.mean((wins - losses) / np.sqrt(wins + losses) > special.ndtri(0.99))
    unpaired = confest.compare(300, x[:, 0].sum(1), 300, x[:, 1].sum(1), interval=False)
    assert np.mean(result.p_better[1::2] > 0.99) == pytest.approx(mcnemar, abs=0.04)
    assert np.mean(unpaired.probability > 0.99) < mcnemar - 0.1


def test_clustered_bounds_are_those_of_rank():
    options = {"cluster": "day", "prior": (1, 9)}
    result = confest.experiment(COUNTS, "n", "x", arm="page", **options).set_index("page")
    ranked = confest.rank(COUNTS, "n", "x", by="page", details=True, **options).set_index("page")
    columns = ["estimate", "lower", "upper"]
    np.testing.assert_allclose(result[columns], ranked.loc[result.index, columns])


def test_the_seed_repeats_the_draws():
    assert run(cluster="day").equals(run(cluster="day"))
    assert not run(cluster="day").equals(run(cluster="day", seed=1))
