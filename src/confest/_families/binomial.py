"""Successes in trials, under a beta prior. The statistics begin with (n, x)."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest import _core
from confest._families.family import OnePrior, PairFamily, Prior, Statistics
from confest._families.histogram import Tally
from confest._families.peaks import highest_peak, root
from confest._inputs.counts import (
    ASK_FOR_NAN,
    InvalidCountsError,
    first_row,
    invalid_row,
    unless_missing,
)
from confest._inputs.numbers import MOST_TRIALS, Floats
from confest._inputs.parameters import GAMMA_FIELDS, two_numbers

UNIFORM = (1, 1)
# Below this share of good outcomes, the uniform prior puts rows with few trials first.
_RARE = 0.02


class Binomial(PairFamily):
    name = "Beta"
    arguments, roles = ("n", "x"), ("trials", "successes")
    span, flat = (0.0, 1.0), UNIFORM
    planned = _core.upper_bound_with_prior, _core.lower_bound_with_prior
    solved = _core.solved_upper_bound, _core.solved_lower_bound
    tails = _core.probability_below, _core.probability_above

    def checked_prior(self, prior: Any) -> tuple[float, float]:
        a, b = two_numbers(prior, "(a, b), such as (1, 1) or a BetaPrior", GAMMA_FIELDS)
        if not (0 < a < math.inf and 0 < b < math.inf):
            raise ValueError(
                f"prior is ({a}, {b}); both shapes must be finite and above 0, as in (0.5, 0.5)"
            )
        return a, b

    def is_clean(self, *arrays: NDArray[Any]) -> bool:
        n, x, *prior = arrays
        # NaN fails each of these comparisons.
        counts = (x <= n).all() and x.min() >= 0 and n.max().item() <= MOST_TRIALS
        return bool(counts) and all(shape.min() > 0 and shape.max() < np.inf for shape in prior)

    def is_invalid(self, *arrays: NDArray[Any]) -> NDArray[np.bool_]:
        return is_invalid(*arrays)

    def check(
        self,
        n: NDArray[Any],
        x: NDArray[Any],
        where: Any = True,
        way_out: str = ASK_FOR_NAN,
        prior: Sequence[NDArray[Any]] = (),
    ) -> None:
        if not (found := first_row(is_invalid, where, n, x, *prior)):
            return
        position, (trials, successes, *shapes) = found
        if not is_invalid(trials, successes):
            cause = f"a = {shapes[0]}, b = {shapes[1]}; both shapes must be finite and above 0"
            raise invalid_row("prior", position, cause, way_out)
        raise invalid_pair(position, trials, successes, (n, x), where, way_out)

    def settled(self, sums: Statistics) -> Statistics:
        n, x, *others = sums
        return n, np.minimum(x, n), *others

    def mean(self, counts: Statistics, prior: Prior) -> Floats:
        (n, x), (a, b) = counts[:2], prior
        return (x + a) / (n + a + b)

    def default_prior(self, totals: Floats, rows: int, ascending: bool) -> OnePrior | None:
        n, x = totals[:2]
        return None if (n - x if ascending else x) < _RARE * n else UNIFORM

    def summary(self, counts: Statistics) -> "TrialsSummary":
        return TrialsSummary([counts[:2]])

    def fit(self, summary: "TrialsSummary") -> OnePrior:
        trials, successes, failures = summary.sums.tolist()
        if not summary.has_mixed_row:
            return 2 * (successes + 1) / (trials + 2), 2 * (failures + 1) / (trials + 2)
        a, b = most_likely_shapes(summary)
        return (a, b) if 0 < a < math.inf else (successes + 0.5, failures + 0.5)


BINOMIAL = Binomial()


def is_invalid(n: NDArray[Any], x: NDArray[Any], *prior: NDArray[Any]) -> NDArray[np.bool_]:
    """Which rows are impossible. One with a missing count or shape is missing, not invalid."""
    # A Python integer would be cast to the array's type, in which it may not fit.
    found: NDArray[np.bool_] = (x > n) | (x < 0) | (n > np.int64(MOST_TRIALS))
    for shape in prior:
        found = found | (shape <= 0) | np.isinf(shape)
    return unless_missing(found, n, x, *prior)


def are_invalid_votes(x: Floats, failed: Floats) -> NDArray[np.bool_]:
    """As `is_invalid`, for successes and failures."""
    fewer, more = np.minimum(x, failed), np.maximum(x, failed)
    return (fewer < 0) | (fewer > MOST_TRIALS - more)  # a sum could round back down to the limit


def are_invalid_events(x: Floats) -> NDArray[np.bool_]:
    """As `is_invalid`, for the outcomes of single trials."""
    return np.asarray((x != 0) & (x != 1) & ~np.isnan(x))


def invalid_pair(
    position: tuple[int, ...],
    n: Any,
    x: Any,
    whole: Sequence[NDArray[Any]],
    where: Any = True,
    way_out: str = ASK_FOR_NAN,
    names: tuple[str, str] = ("n", "x"),
) -> InvalidCountsError:
    """The error for one pair out of the two `whole` arrays."""
    first, second = names
    cause, hint = f"{first} = {n}, {second} = {x}; {_cause(n, x)}", ""
    if not first_row(is_invalid, where, whole[1], whole[0]):
        hint = (
            f"Are the arguments swapped? Trials come first, then successes: ({first}, {second}). "
        )
    elif 0 < n < x < np.inf:
        hint = "If x counts events in an exposure, such as faults in hours, use confest.exposure. "
    return invalid_row("counts", position, cause, way_out, hint)


def _cause(n: Any, x: Any) -> str:
    if n < 0 or x < 0:
        return "counts cannot be negative"
    if np.isinf(n) or np.isinf(x):
        return "counts must be finite"
    return "there are more successes than trials" if x > n else "n is above the limit of 2**53"


class TrialsSummary:
    """Of parts that are each (trials, successes)."""

    def __init__(self, parts: Iterable[Sequence[Floats]]) -> None:
        self.trials, self.successes, self.failures = Tally(), Tally(), Tally()
        self.rows, self.most_trials, self.has_mixed_row = 0, 0.0, False
        self.sums = np.zeros(3)  # of trials, successes and failures
        for n, x in parts:
            informative = n > 0
            n, x = n[informative], x[informative]
            failed = n - x
            for tally, column in (self.trials, n), (self.successes, x), (self.failures, failed):
                tally.add(column)
            self.rows += n.size
            self.most_trials = max(self.most_trials, float(n.max(initial=0)))
            self.has_mixed_row |= bool(((x > 0) & (failed > 0)).any())
            self.sums += n.sum(), x.sum(), failed.sum()

    def merge(self, other: "TrialsSummary") -> None:
        self.trials.merge(other.trials)
        self.successes.merge(other.successes)
        self.failures.merge(other.failures)
        self.rows += other.rows
        self.most_trials = max(self.most_trials, other.most_trials)
        self.has_mixed_row |= other.has_mixed_row
        self.sums += other.sums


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

        return split(root(imbalance, -_MAX_LOG_ODDS, _MAX_LOG_ODDS, xtol=1e-14))

    def slope(self, log_strength: float) -> float:
        strength = math.exp(log_strength)
        a, b = self.shapes(strength)
        gain = a * self._successes.slope(a) + b * self._failures.slope(b)
        return gain - strength * self._trials.slope(strength)
