"""Draws follow the posterior, and depend on nothing but the key, the position and the row."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import special, stats

import confest
from confest import exposure
from confest._families.binomial import BINOMIAL
from confest._families.poisson import POISSON
from confest._families.ratings import Ratings
from tests.bounds.draws import mixed_counts, row_priors

SIZE = 200_000
TAILS = np.array([1e-4, 1e-3, 0.01, 0.05])
LEVELS = np.r_[TAILS, np.linspace(0.1, 0.9, 17), 1 - TAILS[::-1]]

both = pytest.mark.parametrize("draw", [confest.draw, exposure.draw])


def assert_follows(draws, points, probabilities):
    """The count at or below each point is binomial."""
    counts = np.searchsorted(np.sort(draws), points, side="right")
    law = stats.binom(draws.size, probabilities)
    assert np.minimum(law.cdf(counts), law.sf(counts - 1)).min() > 1e-6


@pytest.mark.parametrize("shape", [1e-3, 0.1, 0.999, 1, 1.001, 2, 7.5, 100, 1e4])
def test_gamma_draws_follow_the_distribution(shape):
    points = np.maximum(special.gammaincinv(shape, LEVELS), 1e-300)
    draws = exposure.draw(1, 0, prior=(shape, 3), size=SIZE, rng=1)
    assert_follows(draws, points / 4, special.gammainc(shape, points))


@pytest.mark.parametrize("a", [1e-3, 0.3, 1, 2.5, 1000])
@pytest.mark.parametrize("b", [1e-2, 0.7, 1, 40, 1e9])
def test_beta_draws_follow_the_distribution(a, b):
    points = np.clip(special.betaincinv(a, b, LEVELS), 1e-300, 1 - 1e-13)
    draws = confest.draw(0, 0, prior=(a, b), size=SIZE, rng=2)
    assert_follows(draws, points, special.betainc(a, b, points))


@pytest.mark.parametrize("shape", [1, 1.01, 1e16, 1e24])
def test_far_tails(shape):
    """Beyond four deviations, the normal numbers come from the ziggurat's base."""
    deviates = np.array([-4.6, -4.3, -4, -3.5, -2, 0, 2, 3.5, 4, 4.3, 4.6])
    levels = special.ndtr(deviates)
    points = special.gammaincinv(shape, levels) if shape < 2 else shape + deviates * shape**0.5
    assert_follows(exposure.draw(1, 0, prior=(shape, 0), size=5 * 10**6, rng=3), points, levels)


@pytest.mark.parametrize("least", [5e-324, 1e-310, 1e-100])
def test_tiny_shapes_give_one_end_or_the_other(least):
    draws = confest.draw(0, 0, prior=(least, 3 * least), size=SIZE, rng=4)
    assert np.isin(draws, [0, 1]).all()
    assert_follows(draws, [0], [0.75])


def test_a_tiny_exposure_brings_a_draw_back_into_range():
    draws = exposure.draw(1e-300, 0, prior=(1e-3, 0), size=SIZE, rng=5)
    assert_follows(draws, [1e-250], [10**-0.55 / special.gamma(1.001)])


def test_the_largest_shapes_do_not_overflow():
    assert confest.draw(0, 0, prior=(1.5e308, 0.5e308)) == pytest.approx(0.75, rel=1e-14)
    assert exposure.draw(1e308, 0, prior=(1.5e308, 0)) == pytest.approx(1.5, rel=1e-14)


def test_the_generator_is_philox():
    """Its authors' answer for seven rounds of zeros begins with these words."""
    uniform = (0x5F6FB709_0D893F64 % 2**52 + 0.5) / 2**52
    found = POISSON.draw((np.ones(()), np.zeros(())), (1.0, 0.0), 0, 0)
    assert found == pytest.approx(-np.log(uniform), rel=1e-14)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_rows_with_no_event_mix_with_others(share):
    events = np.random.default_rng(0).geometric(share, SIZE) - 1.0
    draws = POISSON.draw((np.ones(SIZE), events), (1.0, 0.0), 11, 0)
    assert_follows(special.gammainc(events + 1, draws), LEVELS, LEVELS)
    order = np.argsort(events)
    again = POISSON.draw((np.ones(SIZE), events[order]), (1.0, 0.0), 11, order)
    assert_array_equal(again, draws[order])


def test_mixed_rows_are_independent_draws():
    (n, x), (a, b) = mixed_counts(SIZE), np.random.default_rng(0).uniform(0.5, 3, (2, SIZE))
    n, x = n % 1000 + x % 7, x % 7
    first, second = (
        special.betainc(x + a, n - x + b, BINOMIAL.draw((n, x), (a, b), key, 0)) for key in (0, 1)
    )
    assert_follows(first, LEVELS, LEVELS)
    for other in second, np.roll(first, 1), np.roll(first, 256):
        assert_follows((first - other) % 1, LEVELS, LEVELS)


def test_ratings_follow_the_dirichlet():
    values, counts = (5.0, 1.0, 2.0, 4.0), np.array([3.0, 0, 1, 0])
    columns = tuple(np.full(SIZE, count) for count in (counts.sum(), *counts))
    draws = Ratings(values).draw(columns, (0.2,) * 4, 6, 0)
    expected = np.random.default_rng(0).dirichlet(counts + 0.2, SIZE) @ values
    assert stats.ks_2samp(draws, expected).pvalue > 1e-4


@pytest.mark.parametrize("family", [BINOMIAL, POISSON, Ratings((1.0, 5.0))])
def test_a_draw_depends_on_its_own_row_alone(family):
    n, x = (column.astype(float) for column in mixed_counts(3001))
    n[5] = x[5] = np.nan
    counts, prior = (n + 1, x, n + 1 - x), row_priors(n.size)
    whole = family.draw(counts, prior, 2**64 - 1, 2**32 - 9)
    assert np.flatnonzero(np.isnan(whole)).tolist() == [5]
    for rows in np.random.default_rng(0).permutation(n.size)[:700], *np.arange(20)[:, None]:
        part = [tuple(column[rows] for column in columns) for columns in (counts, prior)]
        assert_array_equal(family.draw(*part, 2**64 - 1, rows + 2**32 - 9), whole[rows])


@both
def test_threads_change_no_draw(draw):
    before, found = confest.get_num_threads(), []
    try:
        for threads in 1, 3:
            confest.set_num_threads(threads)
            found.append(draw(10, 1, size=500_001, rng=7))
    finally:
        confest.set_num_threads(before)
    assert_array_equal(*found)


@both
def test_a_generator_moves_on_and_a_seed_repeats(draw):
    rng = np.random.default_rng(8)
    assert draw(9, 2, rng=rng) == draw(9, 2, rng=8) != draw(9, 2, rng=rng)
    assert draw(9, 2) != draw(9, 2)
    with pytest.raises(TypeError, match="Generator"):
        draw(9, 2, rng=0.5)


@both
def test_size_is_the_shape_of_the_result(draw):
    n, x = pd.Series({"a": 10, "b": 20}), pd.Series({"b": 20, "a": 0})
    found = draw(n, x, size=(3, 2), rng=9)
    assert_array_equal(found, draw([[10, 20]] * 3, [0, 20], rng=9), strict=True)
    with pytest.raises(ValueError, match=r"size=\(1000, 2\)"):
        draw(n, x, size=5)
    with pytest.raises(ValueError, match="invalid counts"):
        draw(5, -1, size=0)


@both
def test_no_part_of_an_input_repeats_the_draws_of_another(draw):
    # The wheels are tested without these.
    da, dd, pl, xr = map(pytest.importorskip, ["dask.array", "dask.dataframe", "polars", "xarray"])
    n = np.full(12, 10)
    expected = draw(n, 3, rng=10)
    for lazy in da.from_array(n, 4), dd.from_pandas(pd.Series(n), 3):
        assert_array_equal(draw(lazy, 3, rng=10), expected)
    found = draw(xr.Dataset({"a": ("row", n[:6]), "b": ("row", n[:6])}), 3, rng=10)
    assert_array_equal(np.r_[found.a, found.b], expected)
    with pytest.raises(TypeError, match="expression"):
        draw(pl.col("n"), 3)
