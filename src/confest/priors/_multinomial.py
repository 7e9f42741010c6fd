"""The Dirichlet prior that best explains counts of k levels.

The fit maximises the Dirichlet-multinomial likelihood times two weak factors, which give every
table an answer. One is half a rating at each level, so that no share is 0. The other is
sqrt(s) / (s + k) in the strength s, which peaks at the default's strength, k.
"""

import math
from collections.abc import Sequence

import numpy as np

from confest._inputs.numbers import Floats
from confest.priors._histogram import Histogram
from confest.priors._peaks import highest_peak

_EXTRA_RATINGS = 0.5
# The peak lies below about k times the number of ratings. Past the limit, rounding hides the slope.
_STRENGTH_PER_RATING = 10
_MAX_STRENGTH = 1e12
_NUDGE = 1e-6
_SETTLED = 1e-7  # the step after one this small would change only the last digits
_MOST_STEPS = 100


def best_dirichlet(columns: Sequence[Floats]) -> Floats:
    """The prior's counts, for a column of each level's counts, not all of them 0."""
    profile, levels = _Profile(columns), len(columns)
    least = 0.1
    while profile.slope(math.log(least)) <= 0:
        least /= 100
    most = min(_STRENGTH_PER_RATING * levels * (profile.ratings + 1), _MAX_STRENGTH)
    strength = math.exp(highest_peak(profile.slope, math.log(least), math.log(most)))
    shares = profile.counts(strength) / strength
    # The shares are estimates too, so few rows earn only part of any strength above the default's.
    if strength > levels:
        strength = levels + (strength - levels) / (1 + 2 / profile.rows_worth(strength))
    return shares * strength


class _Profile:
    """The penalised log-likelihood as a function of log strength, with the shares at their best."""

    def __init__(self, columns: Sequence[Floats]) -> None:
        self._levels = [Histogram(column) for column in columns]
        self._rows = Histogram(sum(columns[1:], columns[0]))
        pooled = np.array([column.sum() for column in columns])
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

    def slope(self, log_strength: float) -> float:
        strength = math.exp(log_strength)
        gain = self._gains(self.counts(strength)).sum() - strength * self._rows.slope(strength)
        return float(gain) + 0.5 - strength / (strength + len(self._levels))

    def _gains(self, counts: Floats) -> Floats:
        pairs = zip(self._levels, counts.tolist(), strict=True)
        return np.array([count * level.slope(count) for level, count in pairs])

    def _inverse_slopes(self, counts: Floats) -> Floats:
        return counts / (self._gains(counts) + _EXTRA_RATINGS)
