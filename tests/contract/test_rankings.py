"""The three rankings take the same options, and treat every kind of table alike."""

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from tests.contract.entries import RANKS, family

_rng = np.random.default_rng(0)
_n = _rng.permutation(np.arange(20, 56))
TABLE = pd.DataFrame(
    {
        "row": np.arange(36),
        "item": np.arange(36) % 12,
        "shop": np.arange(36) % 3,
        "n": _n,
        "x": _rng.binomial(_n, _rng.beta(4, 6, 36)),
    }
)
DATABASE = duckdb.connect()  # on DuckDB 1, a relation doesn't keep its connection open
# How to make each kind from a pandas table, and the type that its ranking has.
KINDS = {
    "pandas": (pd.DataFrame.copy, pd.DataFrame),
    "polars": (pl.from_pandas, pl.DataFrame),
    "arrow": (pa.table, pa.Table),
    "lazy": (lambda table: pl.from_pandas(table).lazy(), pl.LazyFrame),
    "dask": (lambda table: dd.from_pandas(table, 3), dd.DataFrame),
    "stream": (lambda table: pa.table(table).to_reader(max_chunksize=7), pa.Table),
    "duckdb": (lambda table: DATABASE.from_df(table), pa.Table),
}
PRIOR = 2, 3
# Under that prior. A rating's levels are 1 and 2, with the counts n and x.
POSTERIORS = {
    "rates": lambda n, x: stats.beta(x + 2, n - x + 3),
    "exposure": lambda n, x: stats.gamma(x + 2, scale=1 / (n + 3)),
    "ratings": lambda n, x: stats.beta(x + 3, n + 2, loc=1),
}
THRESHOLDS = {"rates": 0.35, "exposure": 0.35, "ratings": 1.3}
OPTIONS = [
    {},
    {"ascending": True, "alpha": 0.9, "top": 5},
    {"score": "upper", "by": "item", "details": True, "alpha": 0.8},
    {"score": "mean", "within": "shop", "top": 2},
    {"score": "lower", "ascending": True, "below": "given"},
    {"above": "average", "by": "item", "top": 7},
]

every_kind = pytest.mark.parametrize("kind", KINDS)
pytestmark = pytest.mark.parametrize("entry", RANKS)


def ranked(entry, kind, table, **options):
    make, result_type = KINDS[kind]
    result = RANKS[entry](make(table), **options)
    assert isinstance(result, result_type)
    if kind == "lazy":
        result = result.collect()
    if kind == "dask":
        return result.compute()
    return result if kind == "pandas" else result.to_pandas()


def by_definition(entry, by=None, alpha=0.99, ascending=False, **options):
    table = TABLE.groupby(by, as_index=False)[["n", "x"]].sum() if by else TABLE.copy()
    posterior = POSTERIORS[family(entry)](table.n, table.x)
    values = {
        "mean": posterior.mean(),
        "lower": posterior.isf(alpha),
        "upper": posterior.ppf(alpha),
    }
    table["score"] = values[options.get("score", "upper" if ascending else "lower")]
    if options.get("details"):
        table = table.assign(estimate=values["mean"], lower=values["lower"], upper=values["upper"])
    if rate := options.get("above") or options.get("below"):
        if rate == "average":
            n, x = table.n.sum(), table.x.sum()
            rate = 1 + x / (n + x) if family(entry) == "ratings" else x / n
        right, wrong = posterior.cdf(rate), posterior.sf(rate)
        if "above" in options:
            right, wrong = wrong, right
        table["probability"] = right
        table["q_value"] = [wrong[wrong <= own].mean() if own <= 0.5 else 1 for own in wrong]
    table = table.sort_values("score", ascending=ascending, kind="stable")
    if within := options.get("within"):
        return table.sort_values(within, kind="stable").groupby(within).head(options["top"])
    return table[: options.get("top")]


@every_kind
@pytest.mark.parametrize("options", OPTIONS, ids=" ".join)
def test_a_ranking_follows_the_posteriors(entry, kind, options):
    options = {k: THRESHOLDS[family(entry)] if v == "given" else v for k, v in options.items()}
    expected = by_definition(entry, **options)
    found = ranked(entry, kind, TABLE, prior=PRIOR, **options)
    for name in expected:
        assert_allclose(found[name], expected[name], rtol=1e-11, err_msg=name)


@pytest.mark.parametrize("options", [{"score": "mean"}, {"above": "average"}, {"below": "average"}])
def test_a_mean_or_a_threshold_brings_a_fitted_prior(entry, options):
    table = TABLE[:8]
    assert RANKS[entry](table, **options).equals(RANKS[entry](table, prior="fit", **options))


@every_kind
def test_a_missing_count_comes_last(entry, kind):
    table = TABLE.astype({"x": "Int64"})
    table.loc[0, "x"] = None
    found = ranked(entry, kind, table, prior=PRIOR)
    expected = by_definition(entry).query("row > 0")
    assert found.row.tolist() == [*expected.row, 0]
    assert pd.isna(found.score.iloc[-1])


@every_kind
def test_an_invalid_count_is_refused_or_skipped(entry, kind):
    table = TABLE.assign(x=TABLE.x.where(TABLE.row != 20, -1))
    with pytest.raises(ValueError, match="negative"):
        ranked(entry, kind, table, prior=PRIOR)
    with pytest.warns(UserWarning, match="skipped 1 row"):
        found = ranked(entry, kind, table, prior=PRIOR, invalid="skip")
    assert found.row.tolist() == by_definition(entry).query("row != 20").row.tolist()


@every_kind
def test_no_rows_give_no_rows_and_every_column(entry, kind):
    found = ranked(entry, kind, TABLE[:0], above="average")
    assert found.empty
    assert set(found) == {*TABLE, "score", "probability", "q_value"}


@every_kind
def test_a_missing_column_is_named_before_anything_is_computed(entry, kind):
    with pytest.raises(ValueError, match="'x' is not a column"):
        RANKS[entry](KINDS[kind][0](TABLE.drop(columns="x")))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"score": "median"}, ValueError, "score is 'median'"),
        ({"alpha": 99}, ValueError, "alpha is 99"),
        ({"above": -1}, ValueError, "above is -1"),
        ({"below": np.nan}, ValueError, "below is nan"),
        ({"below": "mean"}, ValueError, "or 'average'"),
        ({"above": "average", "below": "average"}, ValueError, "give one of them"),
        ({"prior": "auto"}, ValueError, "prior is 'auto'"),
        ({"prior": (-1, 1)}, ValueError, "prior"),
        ({"top": -1}, ValueError, "top is -1"),
        ({"top": 2.0}, TypeError, "top must be a whole number"),
        ({"ascending": "yes"}, TypeError, "True or False"),
        ({"invalid": "nan"}, ValueError, "'raise' or 'skip'"),
        ({"within": "town"}, ValueError, "'town' is not a column"),
    ],
)
def test_a_bad_option_is_refused(entry, options, error, message):
    with pytest.raises(error, match=message):
        RANKS[entry](TABLE, **options)
