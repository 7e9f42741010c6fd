"""With one alpha, an element's bits depend on its own counts and prior alone."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import confest
from confest import _core, lower_bound, ufuncs
from tests.bounds.draws import fractional_shapes, mixed_counts, row_priors


@pytest.fixture(params=["whole", "fractional"])
def counts(request):
    n, x = mixed_counts(5003)
    if request.param == "whole":
        return n, x
    weights = np.random.default_rng(0).choice([1, 0.5, 1.37], len(n))
    return n * weights, x * weights


@pytest.mark.parametrize("prior", [(1, 1), (0.17, 1.06)])
@pytest.mark.parametrize("alpha", [0.5, 0.99, 1 - 1e-12])
def test_order_length_and_layout_do_not_matter(counts, alpha, prior):
    n, x = counts

    def bound(n, x, **options):
        return lower_bound(n, x, alpha, prior=prior, **options)

    expected = bound(n, x)
    order = np.random.default_rng(1).permutation(len(n))
    assert_array_equal(bound(n[order], x[order]), expected[order])
    assert_array_equal(bound(n[::-3], x[::-3]), expected[::-3])
    assert_array_equal(bound(n.astype(float), x), expected)
    assert_array_equal([bound(n[k], x[k]) for k in range(400)], expected[:400])
    assert_array_equal(bound(n, x, out=np.empty(2 * len(n))[::-2]), expected)
    where = order % 3 > 0
    assert_array_equal(bound(n, x, where=where)[where], expected[where])
    assert_array_equal(lower_bound(n, x, np.full(len(n), alpha), prior=prior), expected)


def test_bad_neighbours_do_not_matter(counts):
    n, x = counts
    spoiled = x.copy()
    spoiled[::3] = -1 if x.dtype == np.int64 else np.resize([np.nan, np.inf, -1], len(x[::3]))
    found, expected = lower_bound(n, spoiled, invalid="nan"), lower_bound(n, x)
    expected[::3] = np.nan
    assert_array_equal(found, expected)


def test_int32_has_the_same_bits():
    n, x = mixed_counts(5003, most=1e9)
    assert_array_equal(lower_bound(n.astype(np.int32), x.astype(np.int32)), lower_bound(n, x))


def test_unaligned_input():
    n, x = mixed_counts(1000)
    packed = np.zeros(len(n), [("pad", "u1"), ("n", "i8"), ("x", "f8")])
    packed["n"], packed["x"] = n, x
    assert_array_equal(lower_bound(packed["n"], packed["x"]), lower_bound(n, x))


@pytest.mark.parametrize("shift", [-700, -1, 0, 1, 700])
@pytest.mark.parametrize("varying", [False, True])
def test_out_may_overlap_an_input(shift, varying):
    confest.set_num_threads(4)
    n, x = mixed_counts(200_000)
    alpha = np.linspace(0.9, 0.99, len(n)) if varying else 0.99
    memory = np.zeros(len(n) + 1400)
    memory[700:-700] = n
    out = memory[700 + shift :][: len(n)]
    ufuncs.lower_bound(memory[700:-700], x, alpha, out=out)
    assert_array_equal(out, lower_bound(n, x, alpha))


def test_threads_and_a_cold_cache_do_not_matter():
    n, x = mixed_counts(400_000)
    results = []
    for threads in 1, 2, 7:
        for other in np.linspace(0.6, 0.7, 40):  # pushes the plan out of the cache
            lower_bound(1, 1, other)
        confest.set_num_threads(threads)
        results += [lower_bound(n, x, 0.97), lower_bound(n, x, 0.97)]
    for result in results:
        assert_array_equal(result, results[0])


def test_callers_in_many_threads_share_the_cache():
    n, x = mixed_counts(3000)
    alphas = np.linspace(0.9, 0.999, 40)  # more plans than the cache keeps
    expected = [lower_bound(n, x, alpha) for alpha in alphas]
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda alpha: lower_bound(n, x, alpha), np.tile(alphas, 5)))
    assert_array_equal(found, expected * 5)


def test_an_invalid_entry_in_any_thread_is_reported():
    confest.set_num_threads(4)
    for position in 0, 300_001, 600_001, 999_999:
        x = np.zeros(10**6, np.int64)
        x[position] = 9
        with pytest.raises(ValueError, match=f"position {position}:"):
            lower_bound(5, x)


WITH_PRIOR = [
    (_core.lower_bound_with_prior, ufuncs.betainccinv),
    (_core.upper_bound_with_prior, ufuncs.betaincinv),
]


@pytest.mark.parametrize(("bound", "quantile"), WITH_PRIOR)
@pytest.mark.parametrize("alpha", [0.5, 0.99, 1 - 1e-6])
def test_a_prior_may_come_as_numbers_or_arrays_or_within_shapes(counts, bound, quantile, alpha):
    n, x = counts
    a, b = row_priors(len(n))
    expected = quantile(x + a, n - x + b, alpha)
    assert_array_equal(bound(n, x, alpha, a, b), expected)
    assert_array_equal(bound(n[::-1], x[::-1], alpha, a[::-1], b[::-1]), expected[::-1])
    for length in 1, 3, 7, 9, 33, 513:
        part = slice(length, 2 * length)
        assert_array_equal(bound(n[part], x[part], alpha, a[part], b[part]), expected[part])
    for prior in zip(a[:12], b[:12], strict=True):
        shapes = x + prior[0], n - x + prior[1]
        for _ in "cold", "warm":
            assert_array_equal(bound(n, x, alpha, *prior), quantile(*shapes, alpha))


@pytest.mark.parametrize("prior", [1.0, 0.1, 1e-20])
@pytest.mark.parametrize("offset", [-2, -1, 0, 1, 2])
def test_integers_and_floats_agree_where_the_series_end(prior, offset):
    n, x = np.full(64, 2**52 + offset), 7 ** (np.arange(64) % 18) + np.arange(64)
    found = _core.lower_bound_with_prior(n, x, 0.99, prior, prior)
    assert_array_equal(found, _core.lower_bound_with_prior(1.0 * n, 1.0 * x, 0.99, prior, prior))


def test_tiles_do_not_depend_on_who_fills_them():
    a, b = fractional_shapes(150_000)
    expected = ufuncs.betaincinv(a, b, 0.97)
    for threads in 1, 7:
        for other in np.linspace(0.6, 0.7, 40):  # pushes the plan out of the cache
            lower_bound(1, 1, other)
        confest.set_num_threads(threads)
        with ThreadPoolExecutor(3) as pool:
            found = list(pool.map(lambda _: ufuncs.betaincinv(a, b, 0.97), range(3)))
        assert_array_equal(found, [expected] * 3)


@pytest.mark.parametrize("shift", [-1, 0, 1])
@pytest.mark.parametrize("which", range(5))
def test_out_may_overlap_a_level_or_a_prior(which, shift):
    confest.set_num_threads(4)
    n, x = mixed_counts(20_001)
    inputs = [0.5 * n, 0.5 * x, np.where(n % 7, 0.99, np.nan), *row_priors(len(n))]
    expected = _core.lower_bound_with_prior(*inputs)
    memory = np.pad(inputs[which], 1)
    inputs[which] = memory[1:-1]
    found = _core.lower_bound_with_prior(*inputs, out=memory[1 + shift :][: len(n)])
    assert_array_equal(found, expected)


@pytest.mark.parametrize("dtype", ["int16", "int64", "float32"])
@pytest.mark.parametrize(
    ("bound", "last"), [(lower_bound, np.nan), (ufuncs.lower_bound, np.nan), (lower_bound, 0.5)]
)
def test_equal_inputs_tie_though_the_last_alpha_differs(bound, last, dtype):
    n, x = (np.tile(counts, 2).astype(dtype) for counts in mixed_counts(8192, most=3e4))
    first, second = bound(n, x, np.r_[np.full(len(n) - 1, 0.99), last]).reshape(2, -1)
    assert_array_equal(first[:-1], second[:-1])
    assert np.isnan(second[-1]) == np.isnan(last)


def test_gaps_in_the_level_leave_the_other_bits_alone(counts):
    n, x = counts
    gaps = np.arange(len(n)) % 5 == 0
    found = ufuncs.lower_bound(n, x, np.where(gaps, np.nan, 0.99))
    assert_array_equal(found, np.where(gaps, np.nan, lower_bound(n, x)))


def test_a_negative_zero_is_zero():
    n = np.array([0.0, 3, 2.5, 1000])
    assert_array_equal(lower_bound(n, -0.0), lower_bound(n, 0))
    assert lower_bound(-0.0, 0) == lower_bound(0, 0)
