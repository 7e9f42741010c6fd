from collections import defaultdict

import mpmath as mp
import numpy as np
import pytest

import confest
from confest import _core, ufuncs
from tests.bounds.draws import mixed_counts, ulps
from tests.bounds.references import column, reference, shape_limit
from tools import oracle


def worst(found, rows, name):
    return max(oracle.ulps(value, row[name]) for value, row in zip(found, rows, strict=True))


COUNT_LIMIT = 4


def by_the_solvers(bound, n, x, alpha, prior=(1, 1)):
    solver = _core.solved_lower_bound if bound is confest.lower_bound else _core.solved_upper_bound
    return solver(n, x, alpha, *map(float, prior))


def test_the_solvers_are_a_second_opinion():
    n, x = mixed_counts(5000)
    differ = confest.lower_bound(n, x) != by_the_solvers(confest.lower_bound, n, x, 0.99)
    assert 0.01 < differ.mean() < 0.5


def test_an_alpha_for_each_element_matches_the_reference():
    rows = reference("counts.csv")
    n, x, alpha = column(rows, "n", int), column(rows, "x", int), column(rows, "alpha")
    assert worst(confest.lower_bound(n, x, alpha), rows, "lower") <= COUNT_LIMIT
    assert worst(confest.upper_bound(n, x, alpha), rows, "upper") <= COUNT_LIMIT


@pytest.mark.parametrize("name", ["counts.csv", "boundaries.csv"])
def test_whole_counts_match_the_reference_on_fast_routes_and_in_the_solvers(name):
    groups = defaultdict(list)
    for row in reference(name):
        groups[tuple(float(row.get(key, 1)) for key in ("alpha", "prior_a", "prior_b"))].append(row)
    for (alpha, *prior), rows in groups.items():
        n, x = column(rows, "n", int), column(rows, "x", int)
        for side, bound in ("lower", confest.lower_bound), ("upper", confest.upper_bound):
            assert worst(bound(n, x, alpha, prior=prior), rows, side) <= COUNT_LIMIT
            solved = by_the_solvers(bound, n, x, alpha, prior=prior)
            assert worst(solved, rows, side) <= COUNT_LIMIT


def test_shapes_match_the_reference():
    rows = reference("shapes.csv")
    together = ufuncs.betaincinv(*(column(rows, name) for name in "abp"))
    for value, row in zip(together, rows, strict=True):
        a, b, p = (float(row[name]) for name in "abp")
        for found in value, ufuncs.betaincinv(a, b, p):
            assert oracle.ulps(found, row["quantile"]) <= shape_limit(row["condition"]), row


def test_the_oracle_agrees_with_the_incomplete_beta_of_mpmath():
    shapes = [[float(row[name]) for name in "abp"] for row in reference("shapes.csv")]
    for a, b, p in [row for row in shapes if min(row[:2]) > 1 and max(row[:2]) < 300][:15]:
        exact, _ = oracle.quantile(a, b, p)
        with mp.workdps(oracle.DIGITS):
            below = mp.betainc(a, b, 0, exact, regularized=True)
            assert abs(below - p) < 1e-22 * min(p, 1 - p)


def test_table_two_of_the_paper():
    rows = reference("table2.csv")
    found = confest.lower_bound(column(rows, "n", int), column(rows, "x", int), 0.99)
    np.testing.assert_allclose(found, column(rows, "lower"), rtol=0, atol=1e-5)


@pytest.mark.parametrize("alpha", [0.5, 0.8, 0.99, 0.999, 1 - 1e-12])
@pytest.mark.parametrize("bound", [confest.lower_bound, confest.upper_bound])
def test_where_the_series_and_the_solvers_differ_most_both_are_right(bound, alpha):
    n, x = mixed_counts(60_000, seed=1)
    fast, solved = bound(n, x, alpha), by_the_solvers(bound, n, x, alpha)
    for k in np.argsort(ulps(fast, solved))[-3:]:
        a, b = int(x[k]) + 1, int(n[k] - x[k]) + 1
        exact, _ = oracle.quantile(
            a, b, alpha, upper_tail=bound is confest.lower_bound, near=solved[k]
        )
        assert max(oracle.ulps(fast[k], exact), oracle.ulps(solved[k], exact)) <= COUNT_LIMIT


def test_the_series_and_the_solvers_agree_under_any_prior_and_alpha():
    rng = np.random.default_rng(4)
    n, x = mixed_counts(1500, seed=4)
    for draw in range(120):
        prior = 10 ** rng.uniform(-3, rng.choice([1, 3, 9]), 2)
        alpha = [rng.random(), 1 - 10 ** -rng.uniform(1, 15), 10 ** -rng.uniform(1, 40)][draw % 3]
        bound = [confest.lower_bound, confest.upper_bound][draw % 2]
        solved = by_the_solvers(bound, n, x, alpha, prior=prior)
        # The condition number is about 1 / a for a first shape a below 1.
        limit = 12 / np.minimum(1, x + prior[0])
        planned = [_core.lower_bound_with_prior, _core.upper_bound_with_prior][draw % 2]
        assert (ulps(planned(n, x, alpha, *prior), solved) <= limit).all()


def test_a_bound_near_underflow_keeps_its_digits():
    exact, _ = oracle.quantile(0.125, 1000, 1e-35)
    assert oracle.ulps(_core.upper_bound_with_prior(999, 0, 1e-35, 0.125, 1.0), exact) <= 4


@pytest.mark.parametrize(
    ("a", "b", "p"),
    [
        *[(a, b, 0.3) for a in (0.0999, 0.1001) for b in (0.5, 40)],
        *[(3.5, 7.25, p) for p in (0.99e-20, 1.01e-20)],
        *[(a, 2.5, 0.45) for a in (0.999, 1, 1.001)],
        *[(60.5, b, 0.45) for b in (0.999, 1, 1.001)],
        *[(a, 1e13, 0.01) for a in (15.9, 16.1, 38.5, 39.5)],
        *[(2.5, b, 0.01) for b in (2.0**199, 2.0**201)],
        *[(2, 3, p) for p in (1e-36, 1e-38, 1e-299, 1e-301)],
        *[(1e6, 3e6, p) for p in (1e-299, 1e-301)],
        (0.01, 0.01, 0.4),
        (1e9, 0.01, 1e-9),
        (1e-4, 5, 0.99),
        (1e-10, 1e-10, 0.5000000001),
    ],
)
def test_both_sides_of_the_solvers_boundaries(a, b, p):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(oracle, "DIGITS", 60 + int(np.log10(max(a, b, 1))))
        exact, condition = oracle.quantile(a, b, p)
    assert oracle.ulps(ufuncs.betaincinv(a, b, p), exact) <= shape_limit(condition)


def test_fresh_fractional_counts_and_priors():
    rng = np.random.default_rng(2)
    for _ in range(60):
        successes, failures, a, b = 10 ** rng.uniform(-1.5, [4, 4, 2, 2])
        n, alpha = successes + failures, rng.uniform(0.5, 0.999)
        found = confest.lower_bound(n, successes, alpha, prior=(a, b))
        shapes = successes + a, n - successes + b
        exact, condition = oracle.quantile(*shapes, alpha, upper_tail=True, near=found)
        assert oracle.ulps(found, exact) <= shape_limit(condition)


@pytest.mark.parametrize(
    ("a", "b", "p", "expected"),
    [(1000, 1e9, 0.05, "9.4855892569601775e-7"), (1e11, 1e13, 0.995, "0.0099010703473402885")],
)
def test_shapes_that_break_other_libraries(a, b, p, expected):
    assert oracle.ulps(ufuncs.betaincinv(a, b, p), expected) <= 4


def test_a_symmetric_median_is_exact():
    shapes = np.r_[1:3000, 10 ** np.linspace(-8, 30, 200), 2 ** np.linspace(-5, 8, 10_000)]
    assert (ufuncs.betaincinv(shapes, shapes, 0.5) == 0.5).all()


def test_a_rare_event_bound_rises_without_jumps():
    bounds = confest.upper_bound(100000, np.arange(20), 0.999995)
    assert ((bounds[1:] > bounds[:-1]) & (bounds[1:] < 1.3 * bounds[:-1])).all()


@pytest.mark.parametrize("alpha", [0.5, 0.99, 1 - 1e-9])
@pytest.mark.parametrize("prior", [(1, 1), (0.17, 1.06)])
@pytest.mark.parametrize("bound", [confest.lower_bound, confest.upper_bound])
def test_monotone_up_to_rounding(bound, prior, alpha):
    n, x = mixed_counts(30_000, seed=3)
    here = bound(n + 1, x, alpha, prior=prior)
    slack = 4 * np.spacing(here)
    assert (bound(n + 1, x + 1, alpha, prior=prior) >= here - slack).all()
    assert (bound(n + 2, x, alpha, prior=prior) <= here + slack).all()
    surer = bound(n + 1, x, alpha + (1 - alpha) * 1e-6, prior=prior)
    assert ((here - surer if bound is confest.lower_bound else surer - here) >= -slack).all()


def test_extreme_shapes_give_sound_answers():
    shapes = np.array([5e-324, 1e-300, 1e-30, 1e-5, 0.5, 1, 3, 1e5, 1e18, 1e70, 1e300, 1.7e308])
    p = np.array([0, 5e-324, 1e-200, 1e-17, 0.01, 0.5, 0.99, 1 - 2**-53, 1])
    a, b = shapes[:, None, None], shapes[:, None]
    quantiles = ufuncs.betaincinv(a, b, p)
    assert ((quantiles >= 0) & (quantiles <= 1)).all()
    slack = 16 * np.spacing(quantiles)
    for axis, direction in enumerate([1, -1, 1]):
        assert (direction * np.diff(quantiles, axis=axis) >= -np.delete(slack, 0, axis)).all()
    np.testing.assert_allclose(quantiles + ufuncs.betainccinv(b, a, p), 1, rtol=1e-15)


def test_an_interval_has_equal_tails_even_when_they_are_tiny():
    alpha = 1 - 3e-16
    low, high = confest.interval(40, 7, alpha)
    assert oracle.ulps(low, oracle.quantile(8, 34, (1 - alpha) / 2)[0]) <= 4
    assert oracle.ulps(high, oracle.quantile(8, 34, (1 - alpha) / 2, upper_tail=True)[0]) <= 4


@pytest.mark.parametrize("alpha", [0.5, 0.9, 0.99, 0.999, 1 - 1e-6, 1 - 1e-12])
def test_the_table_is_right_where_it_differs_most_from_the_solver(alpha):
    x, failures = np.indices((256, 256)).reshape(2, -1)
    n = x + failures
    first, again = (confest.lower_bound(n, x, alpha) for _ in range(2))
    assert (first == again).all()
    solved = _core.solved_lower_bound(n, x, alpha, 1, 1)
    for k in np.argsort(abs(first - solved) / np.spacing(solved))[-3:]:
        exact, _ = oracle.bounds(int(n[k]), int(x[k]), alpha, (1, 1))
        assert oracle.ulps(first[k], exact) <= 4
