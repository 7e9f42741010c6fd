"""Event logs, votes, priors, categories, details and skipping, on every kind of table."""

import warnings

import dask
import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy.stats import beta

import confest
from confest import MLE, BetaPrior, LowerBound, PosteriorMean, PriorModel, UpperBound, Wilson, rank
from tests.ranking import test_rank

LIBRARIES = test_rank.LIBRARIES | {
    "dask": lambda data: dd.from_pandas(pd.DataFrame(data), npartitions=3),
    "duckdb": lambda data: duckdb.from_arrow(pa.table(data)),
}
COUNTS = {"id": list("abcde"), "n": [20, 35, 50, 8, 0], "x": [2, 14, 9, 5, 0]}


@pytest.fixture(params=LIBRARIES)
def table(request):
    with dask.config.set(scheduler="sync"):
        yield LIBRARIES[request.param]


def columns(frame):
    return test_rank.columns(frame.compute() if isinstance(frame, dd.DataFrame) else frame)


def by_id(ranked, *names):
    found = pd.DataFrame(columns(ranked)).sort_values("id")
    return found[list(names)].to_numpy(float).T


def test_an_event_log(table):
    log = {"k": list("abbcbab"), "won": [1, 1, 0, None, 1, None, 1]}
    ranked = columns(rank(table(log), successes="won", by="k", estimator=MLE()))
    assert ranked == {
        "k": list("abc"),
        "trials": [1, 4, 0],
        "won": [1, 3, 0],
        "score": [1, 0.75, None],
    }
    assert isinstance(ranked["won"][0], int)


def test_a_log_of_booleans(table):
    log = table({"k": [1, 2, 2], "won": [False, True, True]})
    assert columns(rank(log, successes="won", by="k"))["won"] == [2, 0]


def test_votes(table):
    votes = table({"k": list("abab"), "up": [1, 9, 2, 5], "down": [0.5, 1, 0.5, None]})
    rows = columns(rank(votes, successes="up", failures="down", estimator=MLE()))
    assert rows["score"] == [0.9, 0.8, 1 / 1.5, None]
    sums = columns(rank(votes, successes="up", failures="down", by="k", estimator=MLE()))
    assert sums == {"k": ["b", "a"], "up": [9, 3], "down": [1, 1], "score": [0.9, 0.75]}


@pytest.mark.parametrize("by", [None, "k"])
@pytest.mark.parametrize(
    ("counts", "bad"),
    [
        ({"trials": "n"}, {"n": [1, 2, 1, 2**53 + 1], "x": [1, 3, 0, 1]}),
        ({"failures": "n"}, {"n": [0, -1, 1, 2**53], "x": [1, 3, 0, 1]}),
        ({}, {"x": [1.0, 2, 0, 0.5]}),
    ],
)
def test_impossible_rows_are_refused_or_skipped(table, counts, bad, by):
    frame, settings = table({"k": list("abcc")} | bad), counts | {"successes": "x", "by": by}
    with pytest.raises(ValueError, match=r"invalid counts at position.*invalid='skip'"):
        columns(rank(frame, **settings))
    with pytest.warns(UserWarning, match="skipped 2 rows with impossible") as caught:
        ranked = columns(rank(frame, **settings, estimator=MLE(), invalid="skip"))
    assert len(caught) == 1
    assert (ranked["k"], ranked["score"]) == (["a", "c"], [1, 0])


def test_missing_counts_are_not_skipped(table):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        ranked = rank(table({"n": [None, 2], "x": [-1, 1]}), "n", "x", invalid="skip")
        assert columns(ranked)["x"] == [1, -1]


@pytest.mark.parametrize(
    ("by", "ascending", "top"),
    [(None, False, None), (None, True, 2), ("id", False, 3), ("id", True, None), (None, False, 0)],
)
@pytest.mark.parametrize("within", [[], ["shop"], ["shop", "day"]])
def test_order_matches_plain_python(table, within, by, ascending, top):
    """Categories and ties come as they first appear, and missing scores last in each category."""
    rng = np.random.default_rng(1)
    n = rng.integers(0, 3, 150)
    data = {
        "id": rng.integers(0, 25, n.size).tolist(),
        "shop": rng.choice(np.array(["z", "a", None, "m"]), n.size).tolist(),
        "day": rng.integers(0, 3, n.size).tolist(),
        "n": n.tolist(),
        "x": rng.integers(0, n + 1).tolist(),
    }
    items, categories = {}, {}
    for place, row in enumerate(pa.table(data).to_pylist()):
        key = (tuple(row[name] for name in within), row["id"], None if by else place)
        items[key] = items.get(key, 0) + np.array([row["n"], row["x"]])
    for (category, item, _), (n, x) in items.items():
        categories.setdefault(category, []).append((*category, item, x / n if n else None))
    sign, expected = 1 if ascending else -1, []
    for rows in categories.values():
        expected += sorted(rows, key=lambda row: 2 if row[-1] is None else sign * row[-1])[:top]
    ranked = columns(
        rank(table(data), "n", "x", by, MLE(), top, within=within, ascending=ascending)
    )
    assert list(zip(*(ranked[k] for k in [*within, "id", "score"]), strict=True)) == expected
    assert list(ranked) == (["id", *within, "n", "x"] if by else list(data)) + ["score"]


@pytest.mark.parametrize("form", ["trials", "failures", "log"])
def test_all_arguments_together_match_scipy(table, form):
    rng = np.random.default_rng(4)
    ids = rng.integers(0, 30, 200).tolist()
    n = np.ones(200, int) if form == "log" else rng.integers(0, 40, 200)
    x, bad, missing = rng.binomial(n, 0.3), *(rng.random((2, 200)) < 0.05)
    data = {
        "id": ids,
        "shop": [["z", None, "a"][item % 3] for item in ids],
        "a": [0.5 + item / 7 for item in ids],
        "x": np.where(missing, None, np.where(bad, -1, x)).tolist(),
        "other": (n - x if form == "failures" else n).tolist(),
    }
    shops = {}
    for row in np.flatnonzero(missing | ~bad):
        sums = shops.setdefault(data["shop"][row], {}).setdefault(ids[row], [])
        sums += [] if missing[row] else [(x[row], n[row] - x[row])]
    expected = []
    for items in shops.values():
        rows = []
        for item, counts in items.items():
            a, b = np.sum(counts, axis=0) + np.array([0.5 + item / 7, 4])
            rows.append((beta.ppf(0.99, a, b), beta.ppf(0.01, a, b), a / (a + b), item))
        expected += sorted(rows)[:4]
    settings = {"by": "id", "top": 4, "prior": ("a", 4), "within": "shop", "invalid": "skip"}
    settings |= {"ascending": True, "details": True} | ({} if form == "log" else {form: "other"})
    with pytest.warns(UserWarning, match=f"skipped {(bad & ~missing).sum()} rows"):
        found = columns(rank(table(data), successes="x", **settings))
    names = "score", "lower", "estimate", "id"
    assert_allclose(np.transpose([found[name] for name in names]), expected, rtol=1e-12)


def test_ascending_ranks_by_the_upper_bound(table):
    ranked = rank(table({"n": [1, 100], "x": [0, 2]}), "n", "x", ascending=True)
    assert_allclose(columns(ranked)["score"], beta.ppf(0.99, [3, 1], [99, 2]))


@pytest.mark.parametrize(
    ("estimator", "alpha", "same"),
    [
        (None, 0.99, "lower"),
        (UpperBound(0.9, (5, 5)), 0.9, "upper"),
        (PosteriorMean((5, 5)), 0.99, "estimate"),
    ],
)
@pytest.mark.parametrize("prior", [(2, 7), ("a", 7), "fit"])
def test_priors_and_details(table, prior, estimator, alpha, same):
    n, x, own = np.array(COUNTS["n"]), np.array(COUNTS["x"]), np.arange(1, 6)
    a, b = {(2, 7): (2, 7), ("a", 7): (own, 7), "fit": BetaPrior.fit(n, x)}[prior]
    frame = table(COUNTS | {"a": own})
    ranked = rank(frame, "n", "x", estimator=estimator, prior=prior, details=True)
    posterior = beta(a + x, b + n - x)
    expected = [posterior.mean(), posterior.isf(alpha), posterior.ppf(alpha), a + 0 * n, b + 0 * n]
    assert_allclose(by_id(ranked, "estimate", "lower", "upper", "prior_a", "prior_b"), expected)
    found = columns(ranked)
    assert found["score"] == found[same] == sorted(found["score"], reverse=True)


def test_details_follow_the_estimator():
    frame = pd.DataFrame({"n": [10], "x": [3]})
    own = rank(frame, "n", "x", estimator=LowerBound(0.9, (2, 3)), details=True).iloc[0]
    assert (own.lower, own.prior_a, own.prior_b) == (own.score, 2, 3)
    other = rank(frame, "n", "x", estimator=Wilson(0.9), details=True).iloc[0]
    assert (other.lower, other.prior_a) == (confest.lower_bound(10, 3, 0.9), 1)


def test_prior_columns_are_keys_and_may_be_missing(table):
    data = {"k": list("abab"), "n": [4] * 4, "x": [1] * 4, "prior_a": [None, 2.0] * 2}
    frame = table(data | {"prior_b": [6.0] * 4})
    ranked = columns(rank(frame, "n", "x", "k", prior=("prior_a", "prior_b"), details=True))
    assert (ranked["k"], ranked["estimate"]) == (["b", "a"], [0.25, None])
    assert (ranked["prior_a"], ranked["score"][1]) == ([2, None], None)


def test_the_prior_is_fitted_to_all_the_sums(table):
    halves = {name: np.repeat(COUNTS[name], 2) / 2 for name in ("n", "x")}
    log = table({"id": list("aabbccddee")} | halves)
    ranked = columns(rank(log, "n", "x", "id", top=1, prior="fit", details=True))
    assert (*ranked["prior_a"], *ranked["prior_b"]) == BetaPrior.fit(COUNTS["n"], COUNTS["x"])


@pytest.mark.parametrize("by", [None, "k"])
def test_nothing_to_fit(table, by):
    frame = table({"k": [1], "n": [1], "x": [2]})
    with pytest.warns(UserWarning, match="skipped 1 row with"):
        ranked = columns(rank(frame, "n", "x", by, prior="fit", within="k", invalid="skip"))
    assert ranked == {"k": [], "n": [], "x": [], "score": []}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"successes": None}, "needs successes="),
        ({"failures": "n"}, "both given"),
        ({"prior": "fitted"}, "prior is 'fitted'"),
        ({"prior": (0, 1)}, "above 0"),
        ({"prior": ([1, 2], [3, 4])}, "2 numbers or names of columns"),
        ({"prior": ("A", 1)}, "prior='A' is not a column"),
        ({"prior": ("x", 1)}, "'x' of the prior holds 0"),
        ({"prior": (1, 1), "estimator": MLE()}, "has no prior"),
        ({"score": "mean", "estimator": MLE()}, "estimator= and score="),
        ({"alpha": 0.99, "estimator": LowerBound()}, "estimator= and alpha="),
        ({"above": 0.1, "estimator": LowerBound()}, "estimator= and above="),
        ({"above": 0.1, "below": 0.2}, "give one of them"),
        ({"above": 5}, "between 0 and 1"),
        ({"below": "mean"}, "or 'average'"),
        ({"score": "best"}, "'lower', 'upper'"),
        ({"within": "shop"}, "within='shop' is not a column"),
        ({"within": "n"}, "given twice"),
        ({"ascending": "no"}, "True or False"),
        ({"invalid": "nan"}, "'raise' or 'skip'"),
        ({"details": True}, "already has a column 'upper'"),
        ({"trials": None, "by": "trials"}, "already has a column 'trials'"),
    ],
)
def test_bad_arguments(settings, cause):
    frame = pd.DataFrame(COUNTS | {"upper": 1, "trials": 1})
    with pytest.raises((ValueError, TypeError), match=cause):
        rank(frame, **{"trials": "n", "successes": "x"} | settings)


@pytest.fixture(scope="module")
def ads():
    rng = np.random.default_rng(2)
    shop, price, n = rng.integers(0, 5, 60), rng.normal(size=60), rng.integers(1, 90, 60)
    x = rng.binomial(n, 1 / (1 + np.exp(3 - shop / 2 - price / 2)))
    shops = [f"shop {number}" for number in shop]
    return pd.DataFrame({"id": range(60), "shop": shops, "price": price, "n": n, "x": x})


def new_model():
    return PriorModel(groups=["shop"], covariates=["price"])


def priors_in(frame, model, **settings):
    ranked = rank(frame, **{"trials": "n"} | settings, successes="x", prior=model, details=True)
    return by_id(ranked, "prior_a", "prior_b")


@pytest.mark.parametrize("as_log", [False, True])
def test_a_recipe_is_fitted_afresh_and_left_as_it_was(table, ads, as_log):
    expected = new_model().fit(ads, "n", "x").fitted_priors
    settings, model = {}, new_model()
    if as_log:
        ads = ads.loc[ads.index.repeat(ads.n)]
        ads = ads.assign(x=ads.groupby("id").cumcount() < ads.x).drop(columns="n")
        settings = {"trials": None, "by": "id"}
    priors_in(ads.assign(x=ads.x * (ads.id % 2)), model, **settings)
    assert_allclose(priors_in(table(ads.to_dict("list")), model, **settings), expected, 1e-6)
    assert not model.is_fitted


@pytest.mark.parametrize("loaded", [False, True])
def test_a_fitted_model_knows_its_rows_in_any_order(table, ads, loaded, tmp_path):
    model = new_model().fit(ads, "n", "x")
    expected = np.array(model.fitted_priors)[:, 1::2]
    if loaded:
        model.save(tmp_path / "model")
        model = PriorModel.load(tmp_path / "model")
    assert_allclose(priors_in(table(ads[::-2].to_dict("list")), model), expected, 1e-14)


@pytest.mark.parametrize("prior", [PriorModel(covariates=["price"]), ("price", 5)])
def test_a_prior_must_not_split_a_group(table, prior):
    log = {"ad": list("aabb"), "price": [1, 2, 3, 3], "n": [9] * 4, "x": [1, 2, 3, 4]}
    with pytest.raises(ValueError, match=r"'price', which differs .* add it to by="):
        columns(rank(table(log), "n", "x", "ad", prior=prior))
    assert len(columns(rank(table(log), "n", "x", ["ad", "price"], prior=prior))["n"]) == 3


@pytest.mark.parametrize("loaded", [False, True])
@pytest.mark.parametrize("by", [None, "id"])
def test_a_fitted_model_scores_new_rows(table, ads, by, loaded, tmp_path):
    model, later = new_model().fit(ads[:40], "n", "x"), ads[40:]
    expected = model.priors(later)
    if loaded:
        model.save(tmp_path / "model")
        model = PriorModel.load(tmp_path / "model")
    assert_allclose(priors_in(table(later.to_dict("list")), model, by=by), expected)


def test_a_stream_gives_an_arrow_table():
    ranked = rank(pa.table(COUNTS).to_reader(max_chunksize=2), "n", "x")
    assert ranked.equals(rank(pa.table(COUNTS), "n", "x"))
    with pytest.raises(TypeError, match="not a ChunkedArray"):
        rank(pa.chunked_array([[1]]), "n", "x")


@pytest.mark.parametrize("library", [pa.table, LIBRARIES["pandas-arrow"]])
@pytest.mark.parametrize("by", [None, "x"])
def test_categories_in_chunks_with_their_own_dictionaries(library, by):
    chunks = [pa.array(keys).dictionary_encode() for keys in (["b", None], ["a", "b", None])]
    data = {"k": pa.chunked_array(chunks), "x": range(5), "n": [9] * 5, "won": range(5)}
    assert columns(rank(library(data), "n", "won", by, top=1, within="k"))["x"] == [3, 4, 2]


@pytest.mark.parametrize("names", [pd.Index, np.array])
def test_keys_named_by_an_array(table, names):
    frame = table(COUNTS | {"shop": list("uuvvv")})
    ranked = rank(frame, "n", "x", by=names(["id", "shop"]), within=names(["shop"]), top=1)
    assert columns(ranked)["id"] == ["b", "d"]


def test_a_series_of_keys_is_not_taken_for_names():
    frame = pd.DataFrame(COUNTS)
    with pytest.raises(TypeError, match="not a Series"):
        rank(frame, "n", "x", by=frame["id"])


@pytest.mark.parametrize("terms", [{"groups": ["n"]}, {"covariates": ["n"]}])
def test_failures_stay_out_of_a_model(table, terms):
    with pytest.raises(ValueError, match="'n' holds the failures"):
        rank(table(COUNTS), successes="x", failures="n", prior=PriorModel(**terms))
