"""Successes in trials, under a beta prior. The statistics begin with (n, x)."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest import _core
from confest._families.evidence import FURTHEST_SHIFT, log_rise, within_precision
from confest._families.family import OnePrior, PairFamily, Prior, Statistics
from confest._families.histogram import Histogram, Histograms
from confest._families.multinomial import DirichletMultinomial, weak_strength
from confest._families.truncation import lacks_zeros, rises, truncated_fit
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

    def moved(self, prior: Prior, shift: float, variance: float) -> Prior:
        a, b = prior
        spread = 1 / a + 1 / b
        odds = a / b * np.exp(np.clip(shift * np.sqrt(spread), -FURTHEST_SHIFT, FURTHEST_SHIFT))
        return (1 + odds) / (spread * variance), (1 + 1 / odds) / (spread * variance)

    def log_evidence(self, counts: Statistics, prior: Prior) -> Floats:
        (n, x), (a, b) = within_precision(counts[:2], counts[0]), prior
        return log_rise(a, x) + log_rise(b, n - x) - log_rise(a + b, n)

    def default_prior(self, totals: Floats, rows: int, ascending: bool) -> OnePrior | None:
        n, x = totals[:2]
        return None if (n - x if ascending else x) < _RARE * n else UNIFORM

    def summary(self, counts: Statistics) -> Histograms:
        n, x = counts[:2]
        return Histograms(*map(Histogram.of, (n, x, n - x)))

    def fit(self, summary: Histograms) -> OnePrior:
        trials, successes, failures = summary.for_fit()
        if not trials.values.size:
            return UNIFORM
        likelihood = DirichletMultinomial(trials, successes, failures)
        prior = likelihood.prior(*likelihood.posterior())
        for way in 1, -1:  # the rows that are missing may be those with no failure
            listed, others = (successes, failures)[::way]
            if lacks_zeros(trials, listed, partial(self.log_zero, trials.values, prior[::way])):
                logs, start = partial(_logs, trials, listed, others), math.log(prior[0] / prior[1])
                shapes = _shapes(*truncated_fit(trials, logs, way * start))
                return tuple(map(float, shapes[::way]))
        return prior

    def log_zero(self, sizes: Floats, prior: Prior) -> Floats:
        a, b = prior
        fewer, more = np.minimum(a, sizes), np.maximum(a, sizes)  # the smaller step cancels less
        return log_rise(b, fewer) - log_rise(b + more, fewer)


BINOMIAL = Binomial()


def _shapes(multiples: Floats | float, log_odds: Floats | float) -> Floats:
    shares = 1 / (1 + np.exp(np.array([-log_odds, log_odds])))
    found: Floats = shares * multiples * weak_strength(shares)
    return found


def _logs(
    trials: Histogram, successes: Histogram, failures: Histogram, multiples: Floats, centres: Floats
) -> tuple[Floats, Floats]:
    """As `truncated_fit` asks."""
    a, b = _shapes(multiples, centres)
    plain = rises(a, successes) + rises(b, failures) - rises(a + b, trials)
    return plain, BINOMIAL.log_zero(trials.values, (a, b))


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
