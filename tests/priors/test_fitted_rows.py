"""A model knows the rows that it was fitted to, so that their counts never count twice."""

import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from confest import PriorModel
from confest.priors._seen import _in_order
from tests.priors.tables import fitted, log_odds, simulated, variance

TABLE = simulated(300)
TABLE.loc[::7, "z"] = np.nan
TABLE.loc[::11, "x"] = np.nan
TABLE["crossed"] = TABLE.crossed.where(TABLE.index % 13 > 0)
MODEL = fitted(TABLE)
OWN = np.array(MODEL.fitted_priors)


def as_new(model, table):
    return np.array(model.priors(table[list(model.columns)]))


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame.convert_dtypes,
        pa.table,
        lambda table: pl.from_pandas(table).lazy(),
        lambda table: pd.read_csv(io.StringIO(table.to_csv())),  # which changes last bits
    ],
)
def test_fitted_rows_are_known_in_any_order_and_library(convert, tmp_path):
    MODEL.save(tmp_path / "model")
    for model in MODEL, PriorModel.load(tmp_path / "model"), pickle.loads(pickle.dumps(MODEL)):
        for rows in TABLE[::-1], TABLE[TABLE.n > 100], TABLE[5:6]:
            assert_array_equal(model.priors(convert(rows)), OWN[:, rows.index])


def test_counts_may_have_other_names():
    table = TABLE.rename(columns={"n": "views", "x": "won"}).eval("lost = views - won")
    assert_array_equal(MODEL.priors(table, "views", "won"), OWN)
    assert_array_equal(MODEL.priors(table, successes="won", failures="lost"), OWN)
    assert_array_equal(MODEL.priors(table), as_new(MODEL, table))
    with pytest.raises(TypeError, match="successes= is missing"):
        MODEL.priors(table, "views")


@pytest.mark.parametrize("column", ["parent", "group", "z", "n", "x"])
def test_a_row_that_differs_in_anything_is_new(column):
    rows = TABLE.dropna().query("x < n")
    changed = rows.assign(**{column: rows[column] + 1})
    found = MODEL.priors(pd.concat([changed, TABLE]))
    assert_array_equal(found, np.hstack([as_new(MODEL, changed), OWN]))


def test_the_sum_of_a_cells_rows_gets_the_prior_of_a_refit_without_them():
    rng = np.random.default_rng(0)
    days = simulated(150).assign(ad=range(150)).loc[rng.permutation(600) // 4]
    days["x"] = rng.binomial(days.n.astype(int), days.rate)
    ads = days.groupby(["parent", "ad", "z"], as_index=False)[["n", "x"]].sum()[::15]
    terms = ["parent", "ad"]
    model = fitted(days, terms)
    refits = np.hstack(
        [fitted(days[days.ad != ad], terms).priors(ads[ads.ad == ad]) for ad in ads.ad]
    )
    found = model.priors(ads)
    assert np.abs(log_odds(found) - log_odds(refits)).max() < 0.05
    assert np.abs(log_odds(as_new(model, ads)) - log_odds(refits)).max() > 0.5
    assert_allclose(variance(found), variance(refits), rtol=0.1)


def test_the_sum_of_a_logs_rows_is_not_drawn_towards_itself():
    rng = np.random.default_rng(0)
    ad = rng.integers(100, size=5000)
    log = pd.DataFrame({"ad": ad, "x": rng.random(5000) < rng.beta(3, 7, 100)[ad]})
    model = PriorModel(["ad"]).fit(log, successes="x")
    ads = log.groupby("ad").x.agg(["size", "sum"]).reset_index()
    assert np.ptp(log_odds(model.priors(ads, "size", "sum"))) < 0.1
    assert np.ptp(log_odds(as_new(model, ads))) > 2


def test_fingerprints_that_differ_only_in_their_low_bits_are_sorted():
    marks = np.random.default_rng(0).integers(2000, size=500).astype(np.uint64)
    order, ascending = _in_order(marks)
    assert_array_equal(ascending, np.sort(marks))
    assert_array_equal(marks[order], ascending)
