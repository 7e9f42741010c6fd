import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

import confest
from confest import exposure
from confest.exposure import GammaPrior


def simulated(rows, shape, mean, seed=0):
    rng = np.random.default_rng(seed)
    hours, rates = 10 ** rng.uniform(0, 2.5, rows), rng.gamma(shape, mean / shape, rows)
    return hours, rng.poisson(hours * rates), rates


@pytest.mark.parametrize("prior", [(1, 0), (0.5, 0), GammaPrior(3.2, 40), "rows"])
def test_bounds_are_the_quantiles_of_the_posterior(prior):
    hours, faults, _ = simulated(500, 2, 3)
    shape, rate = prior = (hours**0.5, faults / 7) if prior == "rows" else prior
    posterior = stats.gamma(faults + shape, scale=1 / (hours + rate))
    found = [
        exposure.lower_bound(hours, faults, 0.9, prior=prior),
        exposure.upper_bound(hours, faults, 0.9, prior=prior),
        *exposure.interval(hours, faults, 0.9, prior=prior),
    ]
    np.testing.assert_allclose(found, posterior.ppf([[0.1], [0.9], [0.05], [0.95]]), rtol=1e-13)


def test_single_pairs_and_many_levels_agree_with_arrays():
    for pair in (10, 3), (0.5, 7), (0, 0):
        assert exposure.lower_bound(*pair) == exposure.lower_bound([pair[0]], [pair[1]])[0]
    levels = np.array([0.5, 0.9, 0.999])
    np.testing.assert_allclose(exposure.upper_bound(2, 0, levels), -np.log1p(-levels) / 2)
    assert exposure.interval(0, 0) == (0, np.inf)


def test_containers_pair_and_stay_lazy():
    hours, faults = pd.Series({"a": 2.0, "b": None, "c": 9}), pd.Series({"c": 30, "a": 1, "b": 4})
    expected = [exposure.lower_bound(2, 1), np.nan, exposure.lower_bound(9, 30)]
    np.testing.assert_array_equal(exposure.lower_bound(hours, faults), expected)
    table = pl.DataFrame({"hours": [2.0, 0, 9], "faults": [1, 4, 30]})
    found = table.select(exposure.lower_bound(pl.col("hours"), pl.col("faults"), invalid="nan"))
    np.testing.assert_array_equal(found.to_numpy().ravel(), expected)
    lazy = dd.from_pandas(table.to_pandas(), 2)
    found = pickle.loads(pickle.dumps(exposure.lower_bound(lazy.hours, lazy.faults, invalid="nan")))
    np.testing.assert_array_equal(found.compute(), expected)


@pytest.mark.parametrize(
    ("hours", "faults", "cause"),
    [
        (-1, 0, "negative"),
        (1, -1, "negative"),
        (np.inf, 1, "finite"),
        (0, 1, "need an exposure"),
        (1, 2**53 + 1, r"2\*\*53"),
    ],
)
def test_invalid_rows_are_named(hours, faults, cause):
    table = pd.DataFrame({"h": [5, hours], "f": [9, faults]})
    for call in exposure.lower_bound, exposure.interval, GammaPrior.fit:
        with pytest.raises(ValueError, match=f"position 1.*{cause}"):
            call(table.h, table.f)
    with pytest.raises(ValueError, match=f"exposure='h'.*{cause}.*skip"):
        exposure.rank(table, "h", "f")
    assert exposure.upper_bound(table.h, table.f, invalid="nan").isna().tolist() == [False, True]
    with pytest.warns(UserWarning, match="skipped 1 row"):
        assert len(exposure.rank(table, "h", "f", invalid="skip")) == 1


def test_invalid_priors_and_those_of_the_other_family_are_refused():
    table = pd.DataFrame({"h": [5], "f": [2], "minus": [-1]})
    for prior in (0, 1), (1, -1), ([1], [-1]), confest.BetaPrior(1, 2), "fit":
        with pytest.raises(ValueError, match="prior"):
            exposure.lower_bound(table.h, table.f, prior=prior)
    for prior in (1, "minus"), confest.BetaPrior(1, 2):
        with pytest.raises(ValueError, match="prior"):
            exposure.rank(table, "h", "f", prior=prior)
    with pytest.raises(ValueError, match="BetaPrior"):
        confest.lower_bound(5, 2, prior=GammaPrior(1, 2))
    with pytest.raises(ValueError, match="BetaPrior"):
        confest.rank(table, "h", "f", prior=GammaPrior(1, 2))
    with pytest.raises(TypeError, match="by name"):
        exposure.lower_bound(5, 2, GammaPrior(0.5, 0.9))
    with pytest.raises(ValueError, match="shape"):
        GammaPrior(1, 2)._replace(shape=0)


def test_fitted_bounds_are_calibrated():
    hours, faults, rates = simulated(20_000, 4, 0.1)
    low, high = exposure.interval(hours, faults, 0.98, prior=GammaPrior.fit(hours, faults))
    assert np.mean([low < rates, rates < high], axis=1) == pytest.approx([0.99, 0.99], abs=0.003)


@pytest.mark.parametrize(
    ("hours", "faults"),
    [
        ([3], [7]),
        ([10] * 50, [20] * 50),
        ([1, 2, 3], [0, 0, 1]),
        ([1e-30, 1e30], [2**53, 1]),
        ([1e-100, 1e100], [1, 0]),
        ([1e15, 1e15], [2**53, 2**53]),
        ([1, 0, np.nan, 4], [2, 0, 5, 1]),
    ],
)
def test_the_fit_always_answers(hours, faults):
    prior = GammaPrior.fit(hours, faults)
    with np.errstate(invalid="ignore"):
        rates = np.divide(faults, hours)
    assert np.nanmin(rates) * (1 - 1e-9) <= prior.mean <= np.nanmax(rates) * (1 + 1e-9)


def test_the_fit_with_no_events_and_in_another_unit():
    assert GammaPrior.fit([2, 3], [0, 0]) == (1 / 8, 10 / 8)
    assert GammaPrior.fit([], []) == GammaPrior.fit([0], [0]) == (1, 0)
    hours, faults, _ = simulated(100, 2, 0.1)
    shape, rate = GammaPrior.fit(hours, faults)
    np.testing.assert_allclose(GammaPrior.fit(hours * 3600, faults), (shape, rate * 3600))
    with pytest.raises(ValueError, match="change their unit"):
        GammaPrior.fit([1e-200, 1], [1, 1])


TABLES = {
    "pandas": (lambda t: t, lambda t: t),
    "polars": (pl.from_pandas, pl.DataFrame.to_pandas),
    "query": (lambda t: pl.from_pandas(t).lazy(), lambda t: t.collect().to_pandas()),
    "arrow": (pa.table, pa.Table.to_pandas),
    "stream": (lambda t: pa.table(t).to_reader(37), pa.Table.to_pandas),
    "dask": (lambda t: dd.from_pandas(t, 3), lambda t: t.compute()),
}


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("ascending", [False, True])
def test_rank_sums_fits_and_keeps_the_top_of_each_category(kind, ascending):
    hours, faults, _ = simulated(200, 2, 3)
    table = pd.DataFrame({"pump": np.arange(200) % 40, "hours": hours, "faults": faults})
    table["site"] = table.pump % 2
    there, back = TABLES[kind]
    options = {"within": "site", "top": 3, "prior": "fit", "details": True, "ascending": ascending}
    found = back(exposure.rank(there(table), "hours", "faults", "pump", **options))

    sums = table.groupby(["pump", "site"], as_index=False).sum()
    shape, rate = GammaPrior.fit(sums.hours, sums.faults)
    posterior = stats.gamma(sums.faults + shape, scale=1 / (sums.hours + rate))
    sums = sums.assign(score=posterior.ppf(0.99 if ascending else 0.01), estimate=posterior.mean())
    sums = sums.assign(lower=posterior.ppf(0.01), upper=posterior.ppf(0.99))
    sums = sums.assign(prior_a=shape, prior_b=rate)
    best = sums.sort_values(["site", "score"], ascending=[True, ascending]).groupby("site").head(3)
    np.testing.assert_allclose(found[best.columns].astype(float), best, rtol=1e-9)


def test_rank_by_the_mean_with_priors_in_columns():
    table = pd.DataFrame({"h": [0, 1, 10], "f": [0, 3, 35], "k": [1, 2, 1], "b": [0, 0, 2]})
    found = exposure.rank(table, "h", "f", prior=("k", "b"), score="mean")
    np.testing.assert_array_equal(found.score, [5, 3, np.nan])
    with pytest.raises(ValueError, match="'mean' or 'draw'"):
        exposure.rank(table, "h", "f", score="median")


def test_exposures_that_sum_past_their_type_are_refused():
    table = pd.DataFrame({"k": [1, 1], "ns": [2**62, 2**62], "f": [1, 1]})
    with pytest.raises(ValueError, match="as floats"):
        exposure.rank(table, "ns", "f", "k")
    assert exposure.rank(table.astype({"ns": float}), "ns", "f", "k").ns[0] == 2.0**63
