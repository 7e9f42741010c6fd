"""The Dirichlet prior that best explains counts of k levels.

The fit maximises the Dirichlet-multinomial likelihood times two weak factors, which give every
table an answer. One is half a rating at each level, so that no share is 0. The other is
sqrt(s) / (s + k) in the strength s, which peaks at the default's strength, k.

Real items differ more in their mean rating than in the other features of their histograms, and
one strength for all features would make bounds on the mean too tight. So the strength is lowered
to the one that the spread of the means supports, under the same factor.
"""

import math
from collections.abc import Callable

import numpy as np

from confest._inputs.numbers import Floats
from confest.priors._peaks import highest_peak
from confest.priors._summaries import RatingsSummary

_EXTRA_RATINGS = 0.5
# The peak lies below about k times the number of ratings. Past the limit, rounding hides the slope.
_STRENGTH_PER_RATING = 10
_MAX_STRENGTH = 1e12
_NUDGE = 1e-6
_SETTLED = 1e-7  # the step after one this small would change only the last digits
_MOST_STEPS = 100


def best_dirichlet(rows: RatingsSummary) -> Floats:
    """The prior's counts, for rows that hold some ratings."""
    profile, levels = _Profile(rows), len(rows.levels)
    most = min(_STRENGTH_PER_RATING * levels * (profile.ratings + 1), _MAX_STRENGTH)
    strength = _best_strength(profile.slope, levels, most)
    means = _Means(rows, profile.counts(strength) / strength)
    strength = _best_strength(means.slope, levels, strength)
    shares = profile.counts(strength) / strength
    # The shares are estimates too, so few rows earn only part of any strength above the default's.
    if strength > levels:
        strength = levels + (strength - levels) / (1 + 2 / profile.rows_worth(strength))
    return shares * strength


def _best_strength(slope: Callable[[float], float], levels: int, most: float) -> float:
    """`slope` is that of a log-likelihood in log strength, as a function of the strength."""

    def penalised(log_strength: float) -> float:
        strength = math.exp(log_strength)
        return slope(strength) + 0.5 - strength / (strength + levels)

    least = min(0.1, most / 10)
    while penalised(math.log(least)) <= 0:
        least /= 100
    return math.exp(highest_peak(penalised, math.log(least), math.log(most)))


class _Means:
    """The rows' mean ratings, taken as normal.

    The mean of n ratings has (n + s) / (n (s + 1)) times the variance of a single one.
    """

    def __init__(self, rows: RatingsSummary, shares: Floats) -> None:
        mean = shares @ rows.values
        variance = shares @ (rows.values - mean) ** 2
        self._rows, first, second = (tally.histogram() for tally in rows.powers)
        squares = second.weights - 2 * mean * first.weights + mean**2 * self._rows.weights
        self._squares = squares / variance

    def slope(self, strength: float) -> float:
        n = self._rows.values
        expected = self._rows.weights @ ((n - 1) / (n + strength)) / (strength + 1)
        found = self._squares @ (n * (n - 1) / (n + strength) ** 2)
        return strength * float(expected - found) / 2


class _Profile:
    """The Dirichlet-multinomial likelihood along the strength, with the shares at their best."""

    def __init__(self, rows: RatingsSummary) -> None:
        self._levels = [level.histogram() for level in rows.levels]
        self._rows = rows.sizes.histogram()
        pooled = rows.pooled
        self.ratings = float(pooled.sum())
        self._pooled_shares: Floats = (pooled + _EXTRA_RATINGS) / (pooled + _EXTRA_RATINGS).sum()

    def rows_worth(self, strength: float) -> float:
        """How many rows with unlimited ratings would say as much about the shares."""
        rows = self._rows
        return float(rows.weights @ (rows.values / (strength + rows.values)))

    def counts(self, strength: float) -> Floats:
        """At their best, all levels have one slope. Its inverse is nearly linear, for Newton."""
        counts = strength * self._pooled_shares
        for _ in range(_MOST_STEPS):
            inverse = self._inverse_slopes(counts)
            run = counts * _NUDGE / (self._inverse_slopes(counts * (1 + _NUDGE)) - inverse)
            step = (np.average(inverse, weights=run) - inverse) * run
            counts = np.maximum(counts + step, counts / 10)
            counts *= strength / counts.sum()
            if (np.abs(step) <= _SETTLED * counts).all():
                break
        return counts

    def slope(self, strength: float) -> float:
        gain = float(self._gains(self.counts(strength)).sum())
        return gain - strength * self._rows.slope(strength)

    def _gains(self, counts: Floats) -> Floats:
        pairs = zip(self._levels, counts.tolist(), strict=True)
        return np.array([count * level.slope(count) for level, count in pairs])

    def _inverse_slopes(self, counts: Floats) -> Floats:
        return counts / (self._gains(counts) + _EXTRA_RATINGS)
