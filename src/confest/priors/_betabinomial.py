"""The maximum of the beta-binomial likelihood.

With strength s = a + b and R(c, k) = log Γ(c + k) - log Γ(c), the log-likelihood is

    Σ R(a, x) + Σ R(b, n - x) - Σ R(s, n) + constant,

so it needs only three histograms, and the rows are read once. At a fixed strength it is concave
in the mean. Along the strength it can have several peaks (a few large rows that agree, among many
small ones that don't), so that whole range is scanned. Only slopes are evaluated: the likelihood
itself is a small difference of large terms.
"""

import math
from itertools import pairwise

import numpy as np
from numpy.polynomial import chebyshev, legendre, polynomial
from scipy.optimize import brentq
from scipy.special import bernoulli

from confest._inputs.numbers import Floats

# A prior this many times stronger than the largest row adds 0.01% to that row's variance, which
# is as good as none. Past the absolute limit, rounding hides the slope.
_STRENGTH_PER_TRIAL = 1e4
MAX_STRENGTH = 1e12
_MIN_STRENGTH = 1e-20
_MAX_LOG_ODDS = 300.0

# Interpolating at 8 Chebyshev nodes in bins of 1/16 octave errs by about 64**-8 = 4e-15.
_BINS_PER_OCTAVE = 16
_NODES = chebyshev.chebpts1(8)
_MAX_EXACT_VALUES = 2048

# From 16 up, the asymptotic series of ψ (DLMF 5.11.2) is good to 1e-18 with terms up to B12.
_ASYMPTOTIC_FROM = 16
_DIGAMMA_SERIES = np.append(0, bernoulli(12)[2::2] / np.arange(2, 13, 2))


def most_likely_shapes(n: Floats, x: Floats) -> tuple[float, float]:
    """The best (a, b), for rows that hold both successes and failures.

    Both are infinite if the likelihood is highest with no spread of rates at all, and both are 0
    if it is highest with all rates at 0 and 1.
    """
    profile = _Profile(n, x)
    weakest = 0.01
    while profile.slope(math.log(weakest)) <= 0:
        weakest /= 100
        if weakest < _MIN_STRENGTH:
            return 0.0, 0.0
    strongest = min(_STRENGTH_PER_TRIAL * max(n.max(), 1), MAX_STRENGTH)
    low, high = math.log(weakest), math.log(strongest)
    grid = np.linspace(low, high, math.ceil(1.5 * (high - low)))
    slopes = [profile.slope(point) for point in grid]

    peaks = [
        brentq(profile.slope, left, right, xtol=1e-13)
        for (left, rising), (right, falling) in pairwise(zip(grid, slopes, strict=True))
        if rising > 0 >= falling
    ]
    if slopes[-1] > 0:
        peaks.append(high)
    heights = np.cumsum([0, *(profile.climb(*ends) for ends in pairwise(peaks))])
    best = peaks[heights.argmax()]
    return (math.inf, math.inf) if best == high else profile.shapes(math.exp(best))


class _Profile:
    """The log-likelihood as a function of log strength, with the mean at its best."""

    def __init__(self, n: Floats, x: Floats) -> None:
        self._trials = _Histogram(n)
        self._successes = _Histogram(x)
        self._failures = _Histogram(n - x)

    def shapes(self, strength: float) -> tuple[float, float]:
        def split(log_odds: float) -> tuple[float, float]:
            return strength / (1 + math.exp(-log_odds)), strength / (1 + math.exp(log_odds))

        def imbalance(log_odds: float) -> float:
            # The logarithms make this nearly linear, so a wide bracket costs little.
            a, b = split(log_odds)
            return math.log(self._successes.slope(a)) - math.log(self._failures.slope(b))

        return split(brentq(imbalance, -_MAX_LOG_ODDS, _MAX_LOG_ODDS, xtol=1e-14))

    def slope(self, log_strength: float) -> float:
        strength = math.exp(log_strength)
        a, b = self.shapes(strength)
        gain = a * self._successes.slope(a) + b * self._failures.slope(b)
        return gain - strength * self._trials.slope(strength)

    def climb(self, start: float, end: float) -> float:
        """The change in log-likelihood between two log strengths."""
        nodes, weights = legendre.leggauss(48)
        half = (end - start) / 2
        return float(half * (weights @ [self.slope(start + half * (1 + node)) for node in nodes]))


class _Histogram:
    """Weighted values that stand for a column of counts in any sum of a smooth function."""

    def __init__(self, counts: Floats) -> None:
        values, repeats = np.unique(counts[counts > 0], return_counts=True)
        self._values, self._weights = values, repeats.astype(np.float64)
        if values.size > _MAX_EXACT_VALUES:
            self._values, self._weights = _condensed(self._values, self._weights)

    def slope(self, shape: float) -> float:
        """Σ ψ(shape + count) - ψ(shape), the derivative of Σ R(shape, count)."""
        return float((self._weights * _digamma_rise(shape, self._values)).sum())


def _condensed(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Replace the sorted values of each narrow bin by a few nodes with the same moments."""
    mantissa, exponent = np.frexp(values)
    fraction, step = np.modf(mantissa * (2 * _BINS_PER_OCTAVE))
    starts = np.flatnonzero(np.append(True, (np.diff(step) != 0) | (np.diff(exponent) != 0)))
    offset = 2 * fraction - 1
    moments = []
    for _ in _NODES:
        moments.append(np.add.reduceat(weights, starts))
        weights = weights * offset
    node_weights = np.linalg.solve(np.vander(_NODES, increasing=True).T, moments)
    node_mantissas = (step[starts] + (_NODES[:, None] + 1) / 2) / (2 * _BINS_PER_OCTAVE)
    return np.ldexp(node_mantissas, exponent[starts]).ravel(), node_weights.astype(float).ravel()


def _digamma_rise(start: float, step: Floats) -> Floats:
    """ψ(start + step) - ψ(start), without the cancellation of a step much smaller than start."""
    shifts = start + np.arange(max(math.ceil(_ASYMPTOTIC_FROM - start), 0))[:, None]
    rise: Floats = (step / (shifts + step) / shifts).sum(axis=0)
    start += len(shifts)
    end = start + step
    series = polynomial.polyval(1 / np.append(start, end) ** 2, _DIGAMMA_SERIES)
    rise += np.log1p(step / start) + step / (2 * start * end) + (series[0] - series[1:])
    return rise
