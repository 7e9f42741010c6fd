"""The maximum of the beta-binomial likelihood.

With strength s = a + b and R(c, k) = log Γ(c + k) - log Γ(c), the log-likelihood is

    Σ R(a, x) + Σ R(b, n - x) - Σ R(s, n) + constant,

so it needs only three histograms, and the rows are read once. At a fixed strength it is concave
in the mean. Along the strength it can have several peaks (a few large rows that agree, among many
small ones that don't), so that whole range is scanned. Only slopes are evaluated: the likelihood
itself is a small difference of large terms.
"""

import math

from scipy.optimize import brentq

from confest.priors._peaks import highest_peak
from confest.priors._summaries import TrialsSummary

# A prior this many times stronger than the largest row adds 0.01% to that row's variance, which
# is as good as none. Past the absolute limit, rounding hides the slope.
_STRENGTH_PER_TRIAL = 1e4
MAX_STRENGTH = 1e12
_MIN_STRENGTH = 1e-20
_MAX_LOG_ODDS = 300.0


def most_likely_shapes(rows: TrialsSummary) -> tuple[float, float]:
    """The best (a, b), for rows that hold both successes and failures.

    Both are infinite if the likelihood is highest with no spread of rates at all, and both are 0
    if it is highest with all rates at 0 and 1.
    """
    profile = _Profile(rows)
    weakest = 0.01
    while profile.slope(math.log(weakest)) <= 0:
        weakest /= 100
        if weakest < _MIN_STRENGTH:
            return 0.0, 0.0
    strongest = min(_STRENGTH_PER_TRIAL * max(rows.most_trials, 1), MAX_STRENGTH)
    high = math.log(strongest)
    best = highest_peak(profile.slope, math.log(weakest), high)
    return (math.inf, math.inf) if best == high else profile.shapes(math.exp(best))


class _Profile:
    """The log-likelihood as a function of log strength, with the mean at its best."""

    def __init__(self, rows: TrialsSummary) -> None:
        self._trials = rows.trials.histogram()
        self._successes = rows.successes.histogram()
        self._failures = rows.failures.histogram()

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
