from decimal import Decimal

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from statsmodels.stats.proportion import proportion_confint

import confest
from confest import (
    MLE,
    ClopperPearson,
    Laplace,
    LowerBound,
    PosteriorMean,
    UpperBound,
    Wald,
    Wilson,
)

CLASSICAL = {ClopperPearson: "beta", Wilson: "wilson", Wald: "normal"}


@pytest.mark.parametrize("alpha", [0.6, 0.95, 0.99, 0.9999])
@pytest.mark.parametrize("kind", CLASSICAL)
def test_classical_bounds_match_statsmodels(kind, alpha):
    rng = np.random.default_rng(0)
    n = rng.integers(1, rng.choice([5, 100, 900], 500))
    x = rng.integers(0, n + 1)
    low, high = proportion_confint(x, n, alpha=2 * (1 - alpha), method=CLASSICAL[kind])
    assert_allclose(kind(alpha)(n, x), low, rtol=1e-10, atol=1e-15)
    assert_allclose(kind(alpha, "upper")(n, x), high, rtol=1e-10, atol=1e-15)


@pytest.mark.parametrize(("n", "x"), [(1, 1), (10**15, 1), (7, 1e-6), (10**9, 10**9 - 1), (40, 13)])
def test_wilson_keeps_its_digits(n, x):
    with mpmath.workdps(60):
        z = mpmath.sqrt(2) * mpmath.erfinv(2 * mpmath.mpf(0.99) - 1)
        k = mpmath.mpf(x)
        centre, half = k + z**2 / 2, z * mpmath.sqrt(k * (n - k) / n + z**2 / 4)
        expected = [float((centre + sign * half) / (n + z**2)) for sign in (-1, 1)]
    assert_allclose([Wilson()(n, x), Wilson(side="upper")(n, x)], expected, rtol=2e-15)


def test_clopper_pearson_in_a_far_tail():
    bound = ClopperPearson(1 - 5e-8, side="upper")(1000, 0)
    assert_allclose(bound, 0.016670722430946576, rtol=4e-15)


@pytest.mark.parametrize("kind", [ClopperPearson, Wilson])
def test_edges_are_exact(kind):
    n = np.arange(200)
    assert (kind()(n, 0) == 0).all()
    assert (kind(side="upper")(n, n) == 1).all()


@pytest.mark.parametrize("kind", CLASSICAL)
def test_extreme_levels(kind):
    assert [kind(1)(10, 3), kind(1, "upper")(10, 3)] == [0, 1]
    assert not np.isnan(kind(1)([5, 5], [0, 5])).any()


@pytest.mark.parametrize("kind", [Wilson, Wald])
def test_a_level_of_one_half(kind):
    x = np.arange(11)
    assert_allclose(kind(0.5)(10, x), x / 10, rtol=1e-15)


def test_no_trials():
    assert np.isnan([MLE()(0, 0), Wald()(0, 0)]).all()
    assert [Laplace()(0, 0), PosteriorMean((1, 3))(0, 0)] == [0.5, 0.25]
    assert_allclose([LowerBound()(0, 0), UpperBound()(0, 0)], [0.01, 0.99], rtol=1e-13)


def test_point_estimates():
    assert_array_equal(MLE(min_support=2)([4, 4, 8], [1, 2, 6]), [np.nan, 0.5, 0.75])
    assert_array_equal(Laplace()([1, 4, 6], [0, 1, 6]), [1 / 3, 1 / 3, 0.875])
    assert_array_equal(PosteriorMean((2, 6))([2, 12], [2, 3]), [0.4, 0.25])


def test_credible_bounds_use_their_settings():
    # The posterior is Beta(5, 1), whose distribution function is the fifth power.
    assert_allclose(LowerBound(0.75, (2, 1))(3, 3), 0.25**0.2, rtol=1e-15)
    assert_allclose(UpperBound(0.75, confest.BetaPrior(2, 1))(3, 3), 0.75**0.2, rtol=1e-15)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        *((kind, {"alpha": 99}) for kind in (LowerBound, UpperBound, *CLASSICAL)),
        *((kind, {"prior": (0, 1)}) for kind in (LowerBound, UpperBound, PosteriorMean)),
        *((kind, {"side": "both"}) for kind in CLASSICAL),
        (LowerBound, {"alpha": np.nan}),
        (MLE, {"min_support": -1}),
        (MLE, {"min_support": np.nan}),
        (MLE, {"min_support": "2"}),
    ],
)
def test_bad_settings_are_refused_by_name(kind, settings):
    with pytest.raises((ValueError, TypeError), match=next(iter(settings))):
        kind(**settings)


def test_min_support_forgives_rounding_and_nothing_more():
    assert 0.28 * 50 > 14
    np.testing.assert_array_equal(confest.MLE(0.28 * 50)(50, [13, 14]), [np.nan, 0.28])
    assert confest.MLE(Decimal(14))(50, 14) == 0.28
    assert np.isnan(confest.MLE(14.000001)(50, 14))
    for threshold in 2**52, 2**51 + 0.5:
        assert np.isnan(confest.MLE(threshold)(2**53, int(threshold) - 1))


def test_min_support_given_as_a_share_is_refused():
    with pytest.raises(ValueError, match="count of successes, not a share"):
        confest.MLE(min_support=0.5)
    assert confest.MLE(1 / 49 * 49)(4, 1) == 0.25


@pytest.mark.parametrize("estimator", [confest.Wilson(), confest.Wald(), confest.MLE()], ids=repr)
def test_a_long_table_is_scored_as_its_rows_are(estimator):
    rng = np.random.default_rng(0)
    n = np.asfortranarray(rng.integers(0, 50, (70, 1000)))
    x = rng.binomial(n, 0.3).astype(np.float32)
    x[20, 3], x[60, 5] = np.nan, 99
    by_row = [estimator(*row, invalid="nan") for row in zip(n, x, strict=True)]
    np.testing.assert_array_equal(estimator(n, x, invalid="nan"), by_row)
    with pytest.raises(ValueError, match=r"position \(60, 5\)"):
        estimator(n, x)
