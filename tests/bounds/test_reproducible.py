"""With one alpha and prior, an element's bits depend on that element alone."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import confest
from confest import lower_bound, ufuncs
from tests.bounds.draws import mixed_counts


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
