import pickle
from fractions import Fraction

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import confest
from confest import BetaPrior
from confest.priors import LOW_FREQUENCY_RATES

METHODS = ["likelihood", "moments"]
N, X = [20, 35, 50, 8], [2, 14, 9, 5]


def sample(a, b, rows, most_trials, seed=0):
    rng = np.random.default_rng(seed)
    n = rng.integers(0, most_trials, rows)
    return n, rng.binomial(n, rng.beta(a, b, rows))


def test_is_a_named_pair():
    prior = BetaPrior(a=2, b=6)
    assert (prior, prior.a, prior.b, prior.mean) == ((2, 6), 2, 6, 0.25)
    assert type(pickle.loads(pickle.dumps(prior))) is BetaPrior
    assert confest.lower_bound(9, 4, prior=prior) == confest.lower_bound(9, 4, prior=(2, 6))
    with pytest.raises(AttributeError):
        prior.a = 1


@pytest.mark.parametrize("shapes", [(0, 1), (1, -1), (np.nan, 1), (1, np.inf)])
def test_bad_shapes(shapes):
    with pytest.raises(ValueError, match="prior"):
        BetaPrior(*shapes)


@pytest.mark.parametrize("most_trials", [8, 300, 10**7])
@pytest.mark.parametrize("shapes", [(0.17, 1.06), (6, 14)])
def test_likelihood_recovers_the_prior(shapes, most_trials):
    n, x = sample(*shapes, 400_000, most_trials)
    a, b = BetaPrior.fit(n, x)
    assert_allclose((a, b), shapes, rtol=0.1)
    assert BetaPrior.fit(n[::-1], x[::-1]) == (a, b)


def test_moments_match_the_rates():
    n, x = sample(2, 5, 500, 40)
    kept = [Fraction(k, m) for m, k in zip(n.tolist(), x.tolist(), strict=True) if m]
    kept = np.array([float(rate) for rate in kept if rate.denominator > 5])
    a, b = BetaPrior.fit(n, x, "moments", exclude=LOW_FREQUENCY_RATES)
    assert_allclose(
        [a / (a + b), a * b / (a + b) ** 2 / (a + b + 1)], [kept.mean(), kept.var()], rtol=1e-10
    )


def test_exclude_takes_fractions_and_weighted_counts():
    fitted = BetaPrior.fit([*N, 0.3, 6], [*X, 0.1, 2], "moments", exclude={Fraction(1, 3)})
    assert fitted == BetaPrior.fit(N, X, "moments")


@pytest.mark.parametrize(
    ("n", "x", "cause"),
    [
        ([], [], "at least two rows"),
        ([0, 10], [0, 3], "at least two rows"),
        ([5, 9, 20], [0, 0, 0], "no successes"),
        ([5, 9, 20], [0, 1e-300, 0], "no successes"),
        ([5, 9, 20], [5, 9, 20], "do not vary"),
        ([5, 9, 20], [5, 0, 20], "0 or 1"),
        ([1, 1, 1], [1, 0, 1], "0 or 1"),
        ([10, 20, 30], [1, 2, 3], "do not vary"),
        ([10**15] * 3, [10**14] * 3, "do not vary"),
        ([3, 5], [10, 20], "swap"),
    ],
)
def test_says_why_no_prior_has_the_moments(n, x, cause):
    with pytest.raises(ValueError, match=cause):
        BetaPrior.fit(n, x, "moments")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"method": "mle"}, "method is 'mle'"),
        ({"exclude": [0.5]}, "goes with method='moments'"),
        ({"method": "moments", "exclude": [50]}, "from 0 to 1"),
        ({"method": "moments", "exclude": 0.5}, "list of rates"),
        ({"method": "moments", "exclude": [0, 0.5]}, "not excluded, and the data has 1"),
        ({"method": "moments", "exclude": [0.5]}, "not excluded is 0 or 1"),
    ],
)
def test_bad_settings(settings, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        BetaPrior.fit([2, 2, 2], [0, 1, 2], **settings)


@pytest.mark.parametrize(
    "lazy",
    [
        da.from_array,
        lambda counts: dd.from_pandas(pd.Series(counts), 2),
        lambda counts: xr.DataArray(counts).chunk(2),
    ],
)
def test_invalid_counts_in_lazy_input_are_not_skipped(lazy):
    assert BetaPrior.fit(lazy(np.array(N)), lazy(np.array(X))) == BetaPrior.fit(N, X)
    with pytest.raises(ValueError, match="position 4: n = 3, x = 7"):
        BetaPrior.fit(lazy(np.array([*N, 3])), lazy(np.array([*X, 7])))


def test_lazy_input_is_read_once():
    reads = []

    def read(block):
        reads.append(block)
        return block

    table = da.from_array(np.array([N, X])).map_blocks(read, meta=np.empty((0, 0), int))
    assert BetaPrior.fit(table[0], table[1]) == BetaPrior.fit(N, X)
    assert len(reads) == 1


def test_input_that_is_not_two_columns_is_refused():
    with pytest.raises(ValueError, match=r"shape \(4, 1\) and x has shape \(4,\)"):
        BetaPrior.fit(np.array(N)[:, None] + 20, X)
    with pytest.raises(TypeError, match="table's columns"):
        BetaPrior.fit(pl.col("n"), pl.col("x"))
    with pytest.raises(TypeError, match="one of its variables"):
        BetaPrior.fit(100, xr.Dataset({"a": ("row", X), "b": ("row", X)}))


def test_a_prior_cannot_be_edited_into_an_invalid_one():
    with pytest.raises(ValueError, match="above 0"):
        BetaPrior(1, 1)._replace(a=-1)
    with pytest.raises(ValueError, match="above 0"):
        BetaPrior._make([1, 0])
    assert repr(BetaPrior(1, 1)._replace(b=3)) == "BetaPrior(a=1.0, b=3.0)"


@pytest.mark.parametrize("method", METHODS)
def test_rows_without_trials_are_skipped(method):
    assert BetaPrior.fit([*N, 0], [*X, 0], method) == BetaPrior.fit(N, X, method)
