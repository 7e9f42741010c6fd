import pickle

import mpmath
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from confest import compare, interval
from tools.comparisons import awkward_rows, exact_probability, shapes_of, tail_error

CASES = [
    (20_000, 92, 20_000, 115, 1, 1),
    (1e7, 3e5, 0, 0, 1, 1),
    (0, 0, 1e7, 0, 0.5, 0.5),
    (1e7, 1e7, 1e7, 1e7, 0.5, 0.5),
    (1e7, 0, 1e7, 1e7, 1, 1),
    (1e7, 0, 5, 0, 0.01, 0.01),
    (1e7, 5e6, 0, 0, 0.1, 0.1),
    (2.5, 0.5, 7.25, 7.25, 0.5, 2),
    (2**53, 3, 2**52, 4, 1, 1),
    (2**53, 2**53 - 3, 2**52, 2**52, 1, 1),
    (189, 182, 189, 185.60916354118456, 0.5, 0.5),  # two coarse sums agree by chance
    (0, 0, 0, 0, 1e-12, 1e-12),
]


@pytest.mark.parametrize("least_shape", [0.01, 1e-12])
def test_probability_is_the_exact_sum(least_shape):
    checked = 0
    for row in [*CASES, *zip(*awkward_rows(300, 1, 2**52, least_shape), strict=True)]:
        shapes = shapes_of(*map(float, row))
        if any(shape.is_integer() and shape < 200 for shape in shapes):
            found = compare(*row[:4], prior=row[4:], interval=False).probability
            assert found == pytest.approx(exact_probability(*shapes), abs=1e-12), row
            checked += 1
    assert checked > 50


def test_quadrature_agrees_with_the_exact_sum():
    # Here every whole shape is too large for the kernel's own finite sum.
    rng = np.random.default_rng(3)
    for _ in range(60):
        x_b, failures = rng.integers(65, 150), 10 ** rng.uniform(-1, 9)
        x_a = 10 ** rng.uniform(-2, 6)
        row = (
            x_a + (x_a + 1) * failures / x_b * np.exp(rng.normal(0, 0.2)),
            x_a,
            x_b + failures,
            x_b,
        )
        expected = exact_probability(*shapes_of(*map(float, row), 1.0, 0.05))
        assert compare(*row, prior=(1, 0.05)).probability == pytest.approx(expected, abs=1e-11)


def test_probability_with_no_whole_shape():
    def integrand(x):
        return mpmath.betainc(0.3, 2.6, 0, x, regularized=True) * x**0.8 * (1 - x) ** 0.1

    expected = float(mpmath.quad(integrand, [0, 1]) / mpmath.beta(1.8, 1.1))
    found = compare(2, 0, 2, 1.5, prior=(0.3, 0.6))
    assert found.probability == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("gain", [1, 12_345_677, 100_000_001, -70_000_003])
def test_the_largest_counts_are_normal(gain):
    # With equal trials the skews cancel, and the normal limit is off by about 1 / n.
    n, x = 2**53 - 1, 2**51 + 12_345
    spread = np.sqrt((x * (n - x) + (x + gain) * (n - x - gain)) / n**3)
    found = compare(n, x, n, x + gain, 0.9, prior=(0.3, 0.7))
    assert found.probability == pytest.approx(float(mpmath.ncdf(gain / n / spread)), abs=1e-12)
    tails = [float(mpmath.ncdf((end - gain / n) / spread)) for end in found[1:]]
    assert tails == pytest.approx([0.05, 0.95], abs=1e-6)


@pytest.mark.parametrize("alpha", [0.5, 0.95, 0.9999])
def test_tails(alpha):
    for row in [*CASES, *zip(*awkward_rows(40, int(100 * alpha), 1e7, 1e-4), strict=True)]:
        _, low, high = compare(*row[:4], alpha, prior=row[4:])
        a, b, c, d = shapes_of(*map(float, row))
        assert tail_error(a, b, c, d, low, (1 - alpha) / 2) < 1e-6, row
        assert tail_error(c, d, a, b, -high, (1 - alpha) / 2) < 1e-6, row


def test_no_data_gives_the_triangle():
    assert compare(0, 0, 0, 0) == pytest.approx((0.5, -0.9, 0.9), abs=1e-12)
    assert compare(0, 0, 0, 0, 1) == (0.5, -1, 1)


def test_a_known_rate_shifts_the_other_interval():
    assert_allclose(
        compare(2**53, 2**51, 40, 9, prior=(1, 1))[1:], np.array(interval(40, 9)) - 0.25, atol=1e-6
    )


def test_exchanging_sides_or_outcomes_mirrors_the_result():
    n_a, x_a, n_b, x_b, a, b = awkward_rows(1000, 2, 2**52, 0.1)
    x_a, x_b = n_a - (n_a - x_a), n_b - (n_b - x_b)  # so that the failures are exact too
    found = compare(n_a, x_a, n_b, x_b, prior=(a, b))
    other = compare(n_b, x_b, n_a, x_a, prior=(a, b))
    assert_allclose(found.probability + other.probability, 1, rtol=0, atol=1e-11)
    assert_array_equal(found.low, -other.high)
    assert np.all((found.low >= -1) & (found.low <= found.high) & (found.high <= 1))
    other = compare(n_a, n_a - x_a, n_b, n_b - x_b, prior=(b, a), interval=False)
    assert_allclose(found.probability + other.probability, 1, rtol=0, atol=1e-12)


def test_a_row_does_not_depend_on_its_neighbours():
    x_b, alpha = np.arange(2100), np.array([[0.9], [0.99]])
    found = compare(3000, 1000, 3000, x_b, alpha)
    assert [part[1, 2050] for part in found] == list(compare(3000, 1000, 3000, 2050))
    assert_array_equal(pickle.loads(pickle.dumps(found)), found)


def test_the_probability_alone():
    assert compare(9, 2, 8, 5, interval=False) == (compare(9, 2, 8, 5).probability, None, None)


def test_errors_name_the_side():
    with pytest.raises(ValueError, match=r"position 1: n_a = 5, x_a = -1; .*negative"):
        compare(5, [1, -1], 9, 2)
    with pytest.raises(ValueError, match=r"n_b = 2, x_b = 9; .*swapped.*\(n_b, x_b\)"):
        compare(5, 1, 2, 9)
    with pytest.raises(TypeError, match="x_b"):
        compare(5, 1, 9, "two")


@pytest.mark.parametrize("prior", [(1e-13, 1), (1, 1e16), ([1, 1e-13], 1), (1, [1e300])])
def test_a_prior_past_the_limit_is_refused(prior):
    with pytest.raises(ValueError, match=r"from 1e-12 to 2\*\*53"):
        compare(5, 1, 9, 2, prior=prior)


def test_sides_pair_by_label():
    a = pd.DataFrame({"n": [10, 20, 5], "x": [1, 9, 0]}, index=["p", "q", "r"])
    b = pd.DataFrame({"n": [30, 40], "x": [3, 8]}, index=["q", "p"])
    for part, expected in zip(
        compare(a.n, a.x, b.n, b.x), compare(a.n, a.x, [40, 30, None], [8, 3, None]), strict=True
    ):
        assert_array_equal(part[["p", "q", "r"]], expected)
        assert np.isnan(part["r"])


def test_expressions_stay_lazy():
    table = pl.LazyFrame({"n": [10, 3], "x": [4, 9], "alpha": 0.99})
    columns = pl.col("n"), pl.col("x"), pl.col("alpha")
    rows = table.select(**compare(20, 5, *columns, invalid="nan")._asdict()).collect().rows()
    assert rows[0] == compare(20, 5, 10, 4)
    assert np.isnan(rows[1]).all()
    with pytest.raises(ValueError, match="n_b = 3, x_b = 9"):
        table.select(compare(20, 5, *columns).low).collect()


def test_no_success_in_ten_does_not_win():
    found = compare(20_000, 92, 10, 0)
    rate = 93 / 20_012
    assert found == pytest.approx(compare(20_000, 92, 10, 0, prior=(1, (1 - rate) / rate)))
    b = 19_919 / 93
    assert found.probability == pytest.approx(exact_probability(93, 19_908 + b, 1, 10 + b))
    assert found.probability == pytest.approx(0.35, abs=0.01)
    mirrored = compare(20_000, 19_908, 10, 10)
    assert mirrored == pytest.approx((1 - found.probability, -found.high, -found.low))


def test_the_default_prior_is_uniform_at_one_half_and_stays_in_range():
    assert compare(30, 10, 30, 20) == compare(30, 10, 30, 20, prior=(1, 1))
    assert compare(2**53, 0, 2**53, 0).probability == 0.5


def test_a_prior_for_each_side():
    found = compare(1000, 50, 100, 9, priors=((20, 380), (2, 38)))
    assert found.probability == pytest.approx(exact_probability(70, 1330, 11, 129), abs=1e-9)
    assert tail_error(70, 1330, 11, 129, found.low, 0.005) < 1e-6
    assert tail_error(11, 129, 70, 1330, -found.high, 0.005) < 1e-6
    rows = compare(1000, 50, 100, 9, priors=((20, 380), (pd.Series([2, None]), 38)))
    assert_array_equal(rows.probability, [found.probability, np.nan])


def test_a_prior_for_each_side_keeps_its_digits():
    n_a, x_a, n_b, x_b, a, b = awkward_rows(1000, 4, 2**52, 0.01)
    shared = compare(n_a, x_a, n_b, x_b, prior=(a, b), interval=False)
    each = compare(n_a, x_a, n_b, x_b, priors=((a, b), (a, b)), interval=False)
    assert_allclose(each.probability, shared.probability, rtol=0, atol=1e-9)
    found = compare(1e15, 1e15, 2e15, 2e15 - 1, priors=((1, 0.3), (7, 2)))
    expected = exact_probability(1e15 + 1, 0.3, 2e15 + 6, 3.0)
    assert found.probability == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": ((20, 380), (2, 38))}, "pass it as priors="),
        ({"prior": ([20, 380], [2, 38])}, "pass it as priors="),
        ({"prior": np.array([[20, 380], [2, 38]])}, "pass it as priors="),
        ({"priors": (20, 380)}, "give A's shapes and B's"),
        ({"priors": ((1, 1), (1, [2, 1e300]))}, r"position 1: a = 1, b = 1e\+300"),
        ({"prior": (1, 1), "priors": ((1, 1), (1, 1))}, "not both"),
    ],
)
def test_priors_that_could_be_misread_are_refused(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        compare(1000, 50, 100, 9, **options)


def test_two_rows_may_have_a_prior_each():
    found = compare(1000, 50, [100, 10], 9, prior=([20, 2], [380, 38]))
    assert found.low[1] == compare(1000, 50, 10, 9, prior=(2, 38)).low
    with pytest.raises(ValueError, match="pass it as priors="):
        compare(1000, 50, [100, 10], 9, prior=((20, 380), (2, 38)))
    with pytest.raises(ValueError, match="may be a pair for each row"):
        interval([100, 10], 9, prior=((20, 380), (2, 38)))
