"""The accuracy and the bits of the tails, which each SIMD path must give."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import confest
from benchmarks.workloads import workload
from confest import _core, exposure
from tools import tails

UFUNCS = [
    _core.probability_above,
    _core.probability_below,
    _core.exposure_probability_above,
    _core.exposure_probability_below,
]


@pytest.mark.parametrize("size", tails.SIZES)
@pytest.mark.parametrize("family", tails.FAMILIES)
def test_tails_agree_with_mpmath(family, size):
    draw, errors = tails.FAMILIES[family]
    rng = np.random.default_rng(1)
    for _ in range(40):
        row = draw(rng, tails.SIZES[size])
        assert errors(*row)[0] < 1e-11, row


@pytest.mark.parametrize("z", [-2.01, -1.99, -0.5, 0, 1.99, 2.01])
@pytest.mark.parametrize("x", [9998, 10_000, 2**50])
def test_tails_on_both_sides_of_a_change_of_method(x, z):
    assert tails.gamma_errors(1, x, x + z * x**0.5, 0.3, 0)[0] < 1e-11
    assert tails.beta_errors(5 * x, x, 0.2 + z * (0.032 / x) ** 0.5, 0.3, 0.7)[0] < 1e-11


@pytest.mark.parametrize("a", [1e-200, 1e-15, 0.999])
@pytest.mark.parametrize("rate", [1e-305, 1e-3, 0.9])
def test_a_tiny_shape_keeps_its_small_upper_tail(a, rate):
    assert tails.beta_errors(7, 0, rate, a, 0.5)[0] < 1e-11
    assert tails.gamma_errors(1e-3, 0, rate, a, 0)[0] < 1e-11


@pytest.mark.parametrize("a", [1e-8, 1e-4, 0.02, 0.6, 1, 7.5])
@pytest.mark.parametrize("b", [0.01, 1.5, 300])
def test_small_shapes_around_the_end_of_the_power_series(a, b):
    for reach in min(0.35 * (a + 12.8) / (a + b + 15.5), (1 + 4 * a) / (a + b)), 1e-17:
        for rate in 0.999 * reach, 1.001 * reach:
            assert tails.beta_errors(0, 0, rate, a, b)[0] < 1e-11
            assert tails.gamma_errors(0, 0, rate * (a + b + 15.5), a, 1)[0] < 1e-11


@pytest.mark.parametrize("a", [0.3, 1])
@pytest.mark.parametrize("point", [25, 36, 44, 90, 690, 712, 760, 810])
def test_a_tail_is_0_or_1_only_where_it_rounds_to_that(a, point):
    assert tails.gamma_errors(1, 0, point, a, 0)[0] < 1e-11
    assert tails.beta_errors(1e5, 0, point / 1e5, a, 1)[0] < 1e-11


@pytest.mark.parametrize("ufunc", UFUNCS)
@pytest.mark.parametrize("name", ["zipf", "clicks"])
def test_a_tail_has_the_same_bits_in_any_company(ufunc, name):
    n, x = workload(name, 70_001)
    settings = x.sum() / n.sum(), 0.4, 2.5
    found = ufunc(n, x, *settings)  # with a table, and with threads
    assert_array_equal(ufunc(n, x, *(np.full(n.size, one) for one in settings)), found)
    assert_array_equal(ufunc(n[::-3].astype(float), x.astype("i4")[::-3], *settings), found[::-3])
    assert_array_equal([ufunc(n[k], x[k], *settings) for k in range(300)], found[:300])
    overwritten = n.astype(float)
    assert_array_equal(ufunc(overwritten, x, *settings, out=overwritten), found)


@pytest.mark.parametrize("ufunc", UFUNCS)
def test_fractional_counts_are_not_taken_for_their_whole_neighbours(ufunc):
    rng = np.random.default_rng(0)
    n, x = rng.choice([17, 17.25, 255, 256], 3000), rng.choice([0, 1e-9, 0.5, 15, 16], 3000)
    assert_array_equal(ufunc(n, x, 0.1, 1, 1), ufunc(n, x, np.full(n.size, 0.1), 1, 1))


@pytest.mark.parametrize("module", [confest, exposure])
@pytest.mark.parametrize(
    "row",
    [(0, 1, 1, 1), (5, -1, 2, 1), (-1, 0, 1, 9), (5, 2, 0, 1), (5, 2, 1, -1), (5, 2, np.inf, 1)],
)
def test_an_invalid_row_among_many_is_refused_or_missing(module, row):
    n, x, a, b = rows = np.tile([[5.0], [2], [1], [1]], 1000)
    rows[:, 700] = row
    with pytest.raises(ValueError, match="position 700"):
        module.probability_above(n, x, 0.3, prior=(a, b))
    found = module.probability_above(n, x, 0.3, prior=(a, b), invalid="nan")
    assert np.flatnonzero(np.isnan(found)).tolist() == [700]
