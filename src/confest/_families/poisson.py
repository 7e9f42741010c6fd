"""Events in an exposure, under a gamma prior. The statistics are (exposure, events)."""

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
from confest._families.strength import (
    BEYOND_THE_ROWS,
    MAX_STRENGTH,
    Profile,
    averaged,
    rows_worth,
    weakest,
    widened,
)
from confest._families.truncation import lacks_zeros, rises, truncated_fit
from confest._inputs.counts import ASK_FOR_NAN, first_row, invalid_row, unless_missing
from confest._inputs.numbers import MOST_TRIALS, Floats
from confest._inputs.parameters import BETA_FIELDS, two_numbers

FLAT = (1, 0)
_PRIOR_RULE = "the shape must be finite and above 0, and the rate finite and 0 or more"
# Beyond these, the fit's sums would leave the range of a double.
_MOST_EXPOSURE, _NEGLIGIBLE_EVENTS = 1e100, 1e-30
_WEAK_SHAPE = 1 / 8  # the limit of the weak beta prior, as successes grow rare
_HALF_AN_EVENT = 0.5


class Poisson(PairFamily):
    name, largest, is_gamma = "Gamma", 1, True
    arguments = roles = ("exposure", "events")
    span, flat = (0.0, math.inf), FLAT
    planned = _core.exposure_upper_bound, _core.exposure_lower_bound
    solved = _core.solved_exposure_upper_bound, _core.solved_exposure_lower_bound
    tails = _core.exposure_probability_below, _core.exposure_probability_above

    def checked_prior(self, prior: Any) -> tuple[float, float]:
        wanted = "(shape, rate), such as (1, 0) or a GammaPrior"
        shape, rate = two_numbers(prior, wanted, BETA_FIELDS)
        if not (0 < shape < math.inf and 0 <= rate < math.inf):
            raise ValueError(f"prior is ({shape}, {rate}); {_PRIOR_RULE}, as in (0.5, 0)")
        return shape, rate

    def is_clean(self, *arrays: NDArray[Any]) -> bool:
        return not (self.is_invalid(*arrays).any() or any(np.isnan(a).any() for a in arrays))

    def is_invalid(self, *arrays: NDArray[Any]) -> NDArray[np.bool_]:
        exposure, events, *prior = arrays
        found = (events < 0) | (events > np.int64(MOST_TRIALS)) | (exposure < 0)
        found = found | np.isinf(exposure) | ((exposure == 0) & (events > 0))
        if prior:
            shape, rate = prior
            with np.errstate(over="ignore", invalid="ignore"):
                total = np.add(exposure, rate, dtype=np.float64)
            found = found | (shape <= 0) | np.isinf(shape) | (rate < 0) | np.isinf(total)
        return unless_missing(found, *arrays)

    def check(
        self,
        n: NDArray[Any],
        x: NDArray[Any],
        where: Any = True,
        way_out: str = ASK_FOR_NAN,
        prior: Sequence[NDArray[Any]] = (),
    ) -> None:
        if not (found := first_row(self.is_invalid, where, n, x, *prior)):
            return
        position, (size, count, *shapes) = found
        if not self.is_invalid(size, count):
            cause = f"shape = {shapes[0]}, rate = {shapes[1]}; {_PRIOR_RULE}"
            raise invalid_row("prior", position, cause, way_out)
        cause = f"exposure = {size}, events = {count}; {_cause(size, count)}"
        raise invalid_row("counts", position, cause, way_out)

    def mean(self, counts: Statistics, prior: Prior) -> Floats:
        (exposure, events), (shape, rate) = counts, prior
        total = exposure + rate
        return (events + shape) / np.where(total > 0, total, np.nan)

    def moved(self, prior: Prior, shift: float, variance: float) -> Prior:
        shape, rate = prior
        factor = np.exp(np.clip(shift / np.sqrt(shape), -FURTHEST_SHIFT, FURTHEST_SHIFT))
        return shape / variance, rate / (variance * factor)

    def log_evidence(self, counts: Statistics, prior: Prior) -> Floats:
        (exposure, events), (shape, rate) = within_precision(counts, counts[1]), prior
        cost = shape * np.log1p(exposure / rate) + events * np.log(rate + exposure)
        found: Floats = log_rise(shape, events) - cost
        return found

    def default_prior(self, totals: Floats, rows: int, ascending: bool) -> OnePrior | None:
        return None if totals[1] else FLAT

    def summary(self, counts: Statistics) -> Histograms:
        exposure, events = counts
        return Histograms(*map(Histogram.of, counts), Histogram.of(exposure, events))

    def fit(self, summary: Histograms) -> OnePrior:
        exposures, events, by_events = summary.for_fit()
        if not exposures.values.size:
            return FLAT
        least, most = exposures.values[[0, -1]]
        if least < 1 / _MOST_EXPOSURE or most > _MOST_EXPOSURE:
            raise ValueError(
                f"the exposures run from {least:.2g} to {most:.2g}, and a fit takes those from "
                f"{1 / _MOST_EXPOSURE:g} to {_MOST_EXPOSURE:g}; change their unit, or give a prior"
            )
        if events.total < _NEGLIGIBLE_EVENTS:
            return _WEAK_SHAPE, _WEAK_SHAPE * exposures.total / _HALF_AN_EVENT
        # The rates of the weakest and the strongest prior that need a look.
        low = weakest(exposures) / max(events.total, 1) / exposures.sum(1 / exposures.values)
        high = exposures.total * min(
            BEYOND_THE_ROWS / min(events.total, 1), MAX_STRENGTH / events.total
        )
        profile = partial(_profile, exposures, events, by_events)
        multiple, (mean,) = averaged(profile, math.log(low), math.log(high))
        # A fraction of an event must not give a lower mean than no event does.
        weak_rate = _WEAK_SHAPE / float(mean) * min(events.total / _HALF_AN_EVENT, 1)
        multiple = widened(multiple, exposures, weak_rate)
        prior = multiple * _WEAK_SHAPE, multiple * weak_rate
        if not lacks_zeros(exposures, events, partial(self.log_zero, exposures.values, prior)):
            return prior
        logs = partial(_logs, exposures, events, by_events)
        multiple, log_mean = truncated_fit(
            exposures, logs, math.log(events.total / exposures.total)
        )
        return multiple * _WEAK_SHAPE, multiple * _WEAK_SHAPE / math.exp(log_mean)

    def log_zero(self, sizes: Floats, prior: Prior) -> Floats:
        shape, rate = prior
        return -shape * np.log1p(sizes / rate)


POISSON = Poisson()


def _cause(exposure: Any, events: Any) -> str:
    if exposure < 0 or events < 0:
        return "neither can be negative"
    if np.isinf(exposure) or np.isinf(events):
        return "both must be finite"
    return "events need an exposure above 0" if exposure == 0 else "the limit is 2**53 events"


def _logs(
    exposures: Histogram,
    events: Histogram,
    by_events: Histogram,
    multiples: Floats,
    centres: Floats,
) -> tuple[Floats, Floats]:
    """As `truncated_fit` asks."""
    shapes = multiples * _WEAK_SHAPE
    rates = shapes / np.exp(centres)
    zero = POISSON.log_zero(exposures.values, (shapes, rates))
    plain = rises(shapes, events) + exposures.sum(zero)
    return plain - by_events.sum(np.log1p(rates / by_events.values)), zero


def _profile(
    exposures: Histogram, events: Histogram, by_events: Histogram, log_rate: Floats
) -> Profile:
    """Under Gamma(shape, rate), a row's events are negative binomial. The shape is the strength.

    The best rate for a shape has no closed form, but the shape for which a rate is best has one.
    """
    rates = np.exp(log_rate)[:, None]
    shapes = by_events.sum(rates / (rates + by_events.values)) / rows_worth(exposures, rates[:, 0])
    slope = events.gain(shapes) - shapes * exposures.sum(np.log1p(exposures.values / rates))
    logs = np.log(shapes)
    return Profile(logs, slope, logs - math.log(_WEAK_SHAPE), (logs - log_rate)[None])
