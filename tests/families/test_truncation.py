"""Fits to tables that leave out their rows with a count of zero."""

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import confest
from confest import exposure
from confest._families import binomial, poisson
from confest._families.binomial import BINOMIAL
from confest._families.poisson import POISSON

FAMILIES = pytest.mark.parametrize("family", [BINOMIAL, POISSON])


def simulated(family, rows, shape=1.0, seed=0, zeros=0):
    """Sizes, counts and true rates, with only so many of the zeros."""
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 60, rows).astype(float)
    if family is POISSON:
        rate = rng.gamma(shape, 0.05 / shape, rows)
        x = rng.poisson(n * rate)
    else:
        rate = rng.beta(shape, 19 * shape, rows)
        x = rng.binomial(n.astype(int), rate)
    listed = (x > 0) | ((x == 0).cumsum() <= zeros)
    return n[listed], x[listed].astype(float), rate[listed]


def fit(family, n, x):
    return family.fit(family.summary((n, x)))


@FAMILIES
def test_many_rows_give_the_maximum_of_the_truncated_likelihood(family):
    n, x, _ = simulated(family, 200_000)
    (sizes, counts), rows = np.unique([n, x], axis=1, return_counts=True)

    def loss(logs):
        a, b = np.exp(logs)
        law = (
            stats.nbinom(a, b / (b + sizes)) if family is POISSON else stats.betabinom(sizes, a, b)
        )
        return -rows @ (law.logpmf(counts) - np.log1p(-law.pmf(0)))

    best = np.exp(optimize.minimize(loss, [0, 3], method="Nelder-Mead").x)
    assert fit(family, n, x) == pytest.approx(best, rel=0.02)
    assert best == pytest.approx([1, 19.5], rel=0.1)


@FAMILIES
@pytest.mark.parametrize("shape", [0.3, 2, 30])
def test_bounds_hold_without_the_zeros(family, shape):
    misses = []
    for seed in range(6):
        n, x, rate = simulated(family, 1500, shape, seed)
        prior = fit(family, n, x)
        low, high = (family.bound(side, (n, x), prior, 0.99) for side in (True, False))
        misses.append([(rate < low).mean(), (rate > high).mean()])
    assert np.mean(misses, axis=0).max() < 0.015


@FAMILIES
def test_a_stray_zero_does_not_hide_the_missing_ones(family):
    without, stray = (fit(family, *simulated(family, 5000, zeros=k)[:2]) for k in (0, 3))
    assert stray == pytest.approx(without, rel=0.05)


def test_rows_of_huge_size_do_not_drown_the_fit():
    rng = np.random.default_rng(0)
    n = np.round(10 ** rng.uniform(5, 15, 400))
    x = rng.binomial(n.astype(int), rng.beta(1, 1e7, n.size)).astype(float)
    n, x = np.tile([n[x > 0], x[x > 0]], 5)
    assert fit(BINOMIAL, n, x) == pytest.approx(fit(POISSON, n, x), rel=1e-3)
    assert fit(BINOMIAL, n, x) == pytest.approx((1, 1e7), rel=0.25)


def test_missing_rows_with_no_failure_mirror_those_with_no_success():
    n, x, _ = simulated(BINOMIAL, 3000)
    assert fit(BINOMIAL, n, n - x)[::-1] == pytest.approx(fit(BINOMIAL, n, x), rel=1e-6)


@FAMILIES
def test_other_tables_keep_the_plain_fit(family, monkeypatch):
    rng = np.random.default_rng(0)
    n, x, _ = simulated(family, 3000)
    sizes = np.full(3000, 1000.0)
    tables = [
        simulated(family, 3000, zeros=3000)[:2],
        simulated(family, 40)[:2],
        (n, x / 3),
        (rng.geometric(0.1, 3000).astype(float), np.ones(3000)),  # watched until the first
        (sizes, np.where(rng.random(3000) < 0.2, 900, rng.poisson(12, 3000)).astype(float)),
    ]
    found = [fit(family, *table) for table in tables]
    for module in binomial, poisson:
        monkeypatch.setattr(module, "lacks_zeros", lambda *_: False)
    assert found == [fit(family, *table) for table in tables]


def test_one_report_where_almost_none_is_expected_is_no_signal():
    rng = np.random.default_rng(0)
    pairs = pd.DataFrame({"expected": np.exp(rng.normal(-5, 2, 100_000))})
    pairs["reports"] = rng.poisson(pairs.expected * rng.gamma(2, 0.5, len(pairs)))
    ranked = exposure.rank(pairs[pairs.reports > 0], "expected", "reports", alpha=0.95)
    assert ranked.score[ranked.reports == 1].max() < 1


@pytest.mark.parametrize("outcomes", ["events", "successes", "failures"])
def test_the_prior_model_stops(outcomes):
    family = POISSON if outcomes == "events" else BINOMIAL
    n, x, _ = simulated(family, 2000)
    table = pd.DataFrame({"n": n, "x": n - x if outcomes == "failures" else x, "g": n % 3})
    with pytest.raises(ValueError, match=f"rows with no {outcomes}.*one fitted prior"):
        confest.PriorModel(["g"]).fit(table, **dict(zip(family.roles, "nx", strict=True)))


@pytest.mark.parametrize("a", [1e-4, 0.5, 1e5])
@pytest.mark.parametrize("b", [0.1, 255, 256, 1e12])
def test_the_chance_of_no_success_matches_mpmath(a, b):
    sizes = [1, 30, 1e9]
    with mpmath.workdps(50):
        exact = [
            float(mpmath.log(mpmath.rf(b, n) / mpmath.rf(mpmath.mpf(a) + b, n))) for n in sizes
        ]
    found = BINOMIAL.log_zero(np.array(sizes), (a, b))
    np.testing.assert_allclose(found, exact, rtol=1e-6, atol=1e-13)
