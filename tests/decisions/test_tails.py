import itertools

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import confest
from confest import exposure, probability_above, probability_below, q_values

EXTREMES = [5e-324, 1e-300, 1e-20, 0.5, 1, 2, 3, 1e4, 1e20, 1e39, 1e50, 1e70, 1e300, 1.7e308]
RATES = np.array([0, 5e-324, 1e-300, 1e-200, 1e-50, 1e-20, 0.3, 0.5, 1 - 2**-53, 1])


@pytest.mark.parametrize("module", [confest, exposure])
def test_any_prior_gives_two_ordered_probabilities(module):
    for prior in itertools.product(EXTREMES, repeat=2):
        below = module.probability_below(0, 0, RATES, prior=prior)
        above = module.probability_above(0, 0, RATES, prior=prior)
        assert_allclose(below + above, 1, rtol=1e-13, err_msg=str(prior))
        assert below[0] == 0 == min(below.min(), above.min()), prior
        assert (np.diff(below) > -1e-12).all(), prior


@pytest.mark.parametrize("module", [confest, exposure])
def test_a_tail_at_a_bound_is_its_level(module):
    rng = np.random.default_rng(2)
    n = rng.integers(1, 100_000, 20_000)
    x, prior = rng.binomial(n, 0.3), (rng.uniform(0.5, 9, n.size), 4)
    bound = module.lower_bound(n, x, 0.9, prior=prior)
    assert_allclose(module.probability_above(n, x, bound, prior=prior), 0.9, rtol=1e-11)


def test_rates_are_paired_as_counts_are():
    n, rate = pd.Series({"a": 1, "b": 3}), pd.Series({"b": 0.5, "c": 0.2, "a": 0.1})
    expected = pd.Series({"a": 0.01, "b": 0.0625, "c": np.nan})
    pd.testing.assert_series_equal(probability_below(n, n, rate), expected)
    frame = pl.DataFrame({"rate": [0.5, None]})
    found = frame.select(probability_below(1, 1, pl.col("rate"))).to_series()
    assert found.to_list() == [pytest.approx(0.25, rel=1e-12), None]
    with pytest.raises(ValueError, match="a fraction from 0 to 1"):
        frame.select(probability_below(1, 1, 14 * pl.col("rate")))


@pytest.mark.parametrize("rate", [5, -0.1, [0.1, 1.5], np.inf])
def test_a_rate_that_is_no_fraction_is_refused(rate):
    with pytest.raises(ValueError, match="a fraction from 0 to 1"):
        probability_above(10, 3, rate)
    with pytest.raises(TypeError, match="prior="):
        probability_above(10, 3, confest.BetaPrior(0.5, 0.5))


def test_exposures_have_their_own_rules():
    assert_allclose(
        exposure.probability_above(2, 0, [0, 3, np.inf]), [1, np.exp(-6), 0], rtol=1e-13
    )
    assert np.isnan(exposure.probability_above(0, 0, 1))
    assert np.isnan(exposure.probability_above(0, 3, 1, prior=(1, 1), invalid="nan"))
    with pytest.raises(ValueError, match="need an exposure"):
        exposure.probability_below(0, 3, 1)
    with pytest.raises(ValueError, match="0 or more"):
        exposure.probability_below(da.ones(2), 3, -1)


def test_q_values_follow_their_definition():
    errors = np.random.default_rng(3).choice([np.nan, *np.linspace(0, 1, 40) ** 9], (20, 10))
    expected = [errors[errors <= e].mean() if e == e else np.nan for e in errors.flat]
    assert_allclose(q_values(errors), np.reshape(expected, errors.shape), rtol=1e-14)
    assert_array_equal(q_values([0.05] * 1000), 0.05)
    assert q_values([]).shape == (0,)
    assert q_values(0.3) == 0.3
    assert np.isnan(q_values([None])).all()
    with pytest.raises(ValueError, match=r"holds 1\.5"):
        q_values([0.1, 1.5])


def test_q_values_keep_their_container():
    errors, expected = [0.75, None, 0.25], [0.5, None, 0.25]
    assert q_values(pl.Series(errors)).to_list() == expected
    assert q_values(pa.array(errors)).to_pylist() == expected
    assert q_values(np.ma.array([0.75, 9, 0.25], mask=[0, 1, 0])).tolist() == expected
    series, wanted = (pd.Series(v, list("abc"), "Float64") for v in (errors, expected))
    pd.testing.assert_series_equal(q_values(series), wanted)
    assert q_values(dd.from_pandas(series, npartitions=3)).tolist() == wanted.tolist()
    with pytest.raises(TypeError, match="pass the table's columns"):
        q_values(pl.col("errors"))


def test_false_discoveries_match_the_level_only_under_a_prior_that_fits():
    rng = np.random.default_rng(4)
    rates, n = rng.beta(2, 198, 100_000), (10 ** rng.uniform(1, 4, 100_000)).astype(int)
    x = rng.binomial(n, rates)

    def wrong(prior):
        return (rates[q_values(probability_below(n, x, 0.01, prior=prior)) <= 0.05] <= 0.01).mean()

    assert wrong(confest.BetaPrior.fit(n, x)) == pytest.approx(0.05, abs=0.006)
    assert wrong((1, 1)) > 0.2
