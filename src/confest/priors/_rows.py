"""One row of the prior model: its beta or gamma distribution, and what its counts say about it."""

import numpy as np

from confest._families.family import Family
from confest._families.poisson import POISSON
from confest._inputs.numbers import Floats

_MOST_LOG_ODDS = 50.0
_MOST_LOG_RATE = 500.0  # exposures come in any unit


def _rates(log_odds: Floats) -> tuple[Floats, Floats]:
    """The rates of success and of failure, each to full precision."""
    odds = np.exp(np.clip(log_odds, -_MOST_LOG_ODDS, _MOST_LOG_ODDS))
    failure = 1 / (1 + odds)
    return odds * failure, failure


def _rate(log_rate: Floats) -> Floats:
    return np.exp(np.clip(log_rate, -_MOST_LOG_RATE, _MOST_LOG_RATE))


def shapes(family: Family, log_odds: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The prior with this mean, and about this variance, in log-odds or else in log rate."""
    if family.name == POISSON.name:
        return 1 / variance, 1 / (variance * _rate(log_odds))
    success, failure = _rates(log_odds)
    return 1 / (variance * failure), 1 / (variance * success)


def score_and_weight(
    family: Family, n: Floats, x: Floats, log_odds: Floats, spread: float
) -> tuple[Floats, Floats]:
    """The slope and curvature of the quasi-likelihood, where rows vary by `spread`."""
    if family.name == POISSON.name:
        mean = n * _rate(log_odds)
        return (x - mean) / (1 + spread * mean), mean / (1 + spread * mean)
    success, failure = _rates(log_odds)
    variance = success * failure
    excess = spread * variance
    discount = (1 + excess) / (1 + n * excess)
    return (x * failure - (n - x) * success) * discount, n * variance * discount


def spread_slope(
    family: Family, n: Floats, x: Floats, log_odds: Floats, doubt: Floats, spread: float
) -> tuple[float, float]:
    """Twice the beta-binomial likelihood's slope in log `spread`, and about twice its curvature.

    `doubt` is the variance of `log_odds`, which adds to the spread.
    """
    variance = spread + doubt
    a, b = shapes(family, log_odds, variance)
    if family.name == POISSON.name:
        share, own = spread / variance, n / (n + b)
        slope = share * (a * (np.log1p(n / b) - own) + x * (1 - own) - _rise(a, x))
        return 2 * float(slope.sum()), float(np.square(share * own).sum())
    strength = a + b
    share = np.where(n == 1, 0, spread / variance)  # one trial shows no spread
    slope = share * (_rise(strength, n) - _rise(a, x) - _rise(b, n - x))
    seen = share**2 * n * np.abs(n - 1) / (n + strength + 1) ** 2
    return 2 * float(slope.sum()), float(seen.sum())


def _rise(start: Floats, step: Floats) -> Floats:
    """start * (ψ(start + step) - ψ(start)), within 1e-4, and with no cancellation.

    Three steps of ψ's recurrence lead to ψ(z + 1/2) ≈ log(z + 1 / (24 z)).
    """
    # In place, since this is the fit's dearest line and fresh arrays fall out of cache.
    low, high = start.copy(), start + step
    total, term = 1 / (low * high), np.empty_like(low)
    for _ in range(2):
        low += 1
        high += 1
        total += np.divide(1, np.multiply(low, high, out=term), out=term)
    total *= step
    low += 0.5
    high += 0.5
    np.subtract(low, np.divide(1 / 24, high, out=high), out=term)
    term *= step
    low *= low
    low += 1 / 24
    term /= low
    total += np.log1p(term, out=term)
    total *= start
    return total
