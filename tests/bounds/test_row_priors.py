"""A prior or an alpha for each row: ties, `out` and `where`."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import beta

from confest import interval, lower_bound, upper_bound

either_bound = pytest.mark.parametrize("bound", [lower_bound, upper_bound])


def rows(size):
    rng = np.random.default_rng(0)
    n = (10 ** rng.uniform(0, 4.4, size)).astype(np.int16) - 1
    x = rng.binomial(n, rng.beta(0.5, 2, size)).astype(np.int16)
    return n, x, *10 ** rng.uniform(-1, 2.5, (2, size))


def test_each_row_gets_its_own_posterior():
    n, x, a, b = rows(300)
    posterior = beta(x + a, n - x + b)
    assert_allclose(lower_bound(n, x, prior=(a, b)), posterior.isf(0.99), rtol=1e-12)
    assert_allclose(upper_bound(n, x, prior=(a, b)), posterior.ppf(0.99), rtol=1e-12)
    assert_allclose(interval(n, x, 0.9, prior=(a, b)), posterior.interval(0.9), rtol=1e-12)


@either_bound
@pytest.mark.parametrize("weight", [1, 0.37])
@pytest.mark.parametrize("prior", [(1, 1), (0.5, 0.5), (0.17, 1.06), (60, 190), (0.01, 3)])
def test_numbers_and_arrays_give_the_same_bits(bound, weight, prior):
    n, x, a, b = rows(6000)
    n, x = n * weight, x * weight
    expected = bound(n, x) if prior == (1, 1) else bound(n, x, prior=prior)
    assert_array_equal(bound(n, x, prior=(np.full(len(n), prior[0]), prior[1])), expected)
    for part in slice(None, None, 3), slice(2000):  # among other priors, then in a run
        a[part], b[part] = prior
        assert_array_equal(bound(n, x, prior=(a, b))[part], expected[part])


def test_where_hides_invalid_shapes_and_an_error_leaves_out_alone():
    a, out = np.array([2.0, -1, 3]), np.full(3, -1.0)
    with pytest.raises(ValueError, match="invalid prior at position 1"):
        lower_bound(10, 3, prior=(a, 1), out=out)
    assert_array_equal(out, -1)
    first, last = lower_bound(10, 3, prior=([2, 3], 1))
    assert_array_equal(lower_bound(10, 3, prior=(a, 1), out=out, where=a > 0), [first, -1, last])
    assert_array_equal(lower_bound(10, 3, prior=(a, 1), where=a > 0), [first, np.nan, last])
    assert np.isnan(lower_bound(10, 3, prior=(a, 1), where=False)).tolist() == [True] * 3


@pytest.mark.parametrize("wrap", [np.asarray, lambda values: pd.Series(values, copy=False)])
def test_results_may_overwrite_the_prior(wrap):
    n, x, a, b = rows(2000)
    expected = interval(n, x, prior=(a, b))
    interval(n, x, prior=(wrap(a), wrap(b)), out=(b, a))
    assert_array_equal((b, a), expected)


def test_valid_shapes_are_not_copied():
    n, x, a, b = rows(100_000)
    a = a.astype(np.float32)
    lower_bound(n, x, prior=(a, b))
    tracemalloc.start()
    result = lower_bound(n, x, prior=(a, b))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * result.nbytes


@either_bound
@pytest.mark.parametrize("last", [np.nan, 0.9])
def test_twins_tie_however_numpy_cuts_the_call(bound, last):
    n, x = (np.tile(counts, 2) for counts in rows(8192)[:2])
    alpha = np.append(np.full(len(n) - 1, 0.99), last)
    found = bound(n, x, alpha)
    assert_array_equal(found[:8191], found[8192:-1])
    where = np.arange(len(n)) % 3 != 1
    assert_array_equal(bound(n, x, alpha, where=where)[where], found[where])
    if np.isnan(last):
        assert_array_equal(found[:-1], bound(n, x, 0.99)[:-1])


def test_sorted_alphas_give_the_bits_of_shuffled_or_lazy_ones():
    n, x, a, b = rows(18_000)
    alpha = np.repeat([0.9, 0.99], 9000)
    found = lower_bound(n, x, alpha, prior=(a, b))
    order = np.random.default_rng(1).permutation(len(n))
    shuffled = lower_bound(n[order], x[order], alpha[order], prior=(a[order], b[order]))
    assert_array_equal(shuffled, found[order])
    da = pytest.importorskip("dask.array")  # the wheels are tested without it
    for chunks in 3000, 7000:
        lazy = lower_bound(n, x, da.from_array(alpha, chunks), prior=(a, b))
        assert_array_equal(lazy.compute(), found)


@either_bound
def test_a_few_levels_give_the_bits_of_each_alone(bound):
    n, x, a, b = rows(10_000)
    levels = np.array([0.9, np.nan, 0.99])
    nothing = np.full(len(n), np.nan)
    expected = np.array([bound(n, x, 0.9, prior=(a, 2)), nothing, bound(n, x, prior=(a, 2))])
    assert_array_equal(bound(n, x, levels[:, None], prior=(a, 2)), expected)
    assert_array_equal(bound(n[:, None], x[:, None], levels, prior=(a[:, None], 2)), expected.T)
    assert_array_equal(bound(n, x, levels[:, None])[2], bound(n, x))
    out = np.full(expected.shape, -1.0)
    bound(n, x, levels[:, None], prior=(a, 2), out=out, where=b > 1)
    assert_array_equal(out, np.where(b > 1, expected, -1))
    out[0] = a
    bound(n, x, levels[:, None], prior=(out[0], 2), out=out)
    assert_allclose(out, expected, rtol=1e-12)
    a[77] = 0
    with pytest.raises(ValueError, match="invalid prior at position 77"):
        bound(n, x, levels[:, None], prior=(a, 2))
