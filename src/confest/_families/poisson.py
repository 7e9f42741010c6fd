"""Events in an exposure, under a gamma prior. The statistics are (exposure, events)."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest import _core
from confest._families.family import OnePrior, PairFamily, Prior, Statistics
from confest._families.histogram import NEGLIGIBLE_COUNT, Tally
from confest._families.peaks import highest_peak, root
from confest._inputs.counts import ASK_FOR_NAN, first_row, invalid_row, unless_missing
from confest._inputs.numbers import MOST_TRIALS, Floats
from confest._inputs.parameters import BETA_FIELDS, two_numbers

FLAT = (1, 0)
_PRIOR_RULE = "the shape must be finite and above 0, and the rate finite and 0 or more"
# Beyond this, the fit's sums would leave the range of a double.
_MOST_EXPOSURE = 1e30
_JEFFREYS_SHAPE = 0.5


class Poisson(PairFamily):
    name, largest = "Gamma", 1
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

    def default_prior(self, totals: Floats, rows: int, ascending: bool) -> OnePrior | None:
        return None if totals[1] else FLAT

    def summary(self, counts: Statistics) -> "ExposuresSummary":
        return ExposuresSummary([counts])

    def fit(self, summary: "ExposuresSummary") -> OnePrior:
        least, unit = summary.least, summary.most
        if not unit:
            return FLAT
        if not (least >= 1 / _MOST_EXPOSURE and unit <= _MOST_EXPOSURE):
            raise ValueError(
                f"the exposures run from {least:g} to {unit:g}, and a fit takes those from "
                f"{1 / _MOST_EXPOSURE:g} to {_MOST_EXPOSURE:g}; change their unit"
            )
        if not summary.all_events:
            return _JEFFREYS_SHAPE, summary.all_exposure
        shape, rate = best_gamma(summary, unit)
        return shape, rate * unit


POISSON = Poisson()


def _cause(exposure: Any, events: Any) -> str:
    if exposure < 0 or events < 0:
        return "neither can be negative"
    if np.isinf(exposure) or np.isinf(events):
        return "both must be finite"
    return "events need an exposure above 0" if exposure == 0 else "the limit is 2**53 events"


class ExposuresSummary:
    """Of parts that are each (exposure, events)."""

    def __init__(self, parts: Iterable[Sequence[Floats]]) -> None:
        self.events, self.exposures, self.exposures_by_events = Tally(), Tally(), Tally()
        self.least, self.most = math.inf, 0.0
        self.all_exposure = self.all_events = 0.0
        for exposure, events in parts:
            informative = exposure > 0
            exposure, events = exposure[informative], events[informative]
            events[events < NEGLIGIBLE_COUNT] = 0
            self.least = min(self.least, float(exposure.min(initial=math.inf)))
            self.most = max(self.most, float(exposure.max(initial=0)))
            self.events.add(events)
            with np.errstate(over="ignore"):  # the fit refuses such exposures
                self.exposures.add(exposure)
                self.exposures_by_events.add(exposure, events)
                self.all_exposure += float(exposure.sum())
            self.all_events += float(events.sum())

    def merge(self, other: "ExposuresSummary") -> None:
        self.events.merge(other.events)
        self.exposures.merge(other.exposures)
        self.exposures_by_events.merge(other.exposures_by_events)
        self.least, self.most = min(self.least, other.least), max(self.most, other.most)
        self.all_exposure += other.all_exposure
        self.all_events += other.all_events


# The peak lies below about twice the number of events. Past the limit, rounding hides the slope.
_SHAPE_PER_EVENT = 100
_MAX_SHAPE = 1e12
_MAX_LOG_RATE = 400.0


def best_gamma(rows: ExposuresSummary, unit: float) -> tuple[float, float]:
    """The (shape, rate) for rows with some events, in a unit that no exposure exceeds."""
    profile = _Profile(rows, unit)
    least = 0.01
    while profile.slope(math.log(least)) <= 0:
        least /= 100
    most = min(_SHAPE_PER_EVENT * max(rows.all_events, 1), _MAX_SHAPE)
    shape = math.exp(highest_peak(profile.slope, math.log(least), math.log(most)))
    rate = profile.rate(shape)
    # The mean is an estimate too. It hides a row's worth of the spread, and its error adds one.
    widening = 1 + 2 / profile.rows_worth(rate)
    return shape / widening, rate / widening


class _Profile:
    """The penalised log-likelihood as a function of log shape, with the rate at its best."""

    def __init__(self, rows: ExposuresSummary, unit: float) -> None:
        self._events = rows.events.histogram()
        self._rows = rows.exposures.histogram(unit)
        self._by_events = rows.exposures_by_events.histogram(unit)

    def rows_worth(self, rate: float) -> float:
        """How many rows of unlimited exposure would say as much about the mean."""
        rows = self._rows
        return float(rows.weights @ (rows.values / (rate + rows.values)))

    def rate(self, shape: float) -> float:
        def imbalance(log_rate: float) -> float:
            rate, events = math.exp(log_rate), self._by_events
            pulled = math.log(events.weights @ (1 / (1 + events.values / rate)))
            return pulled - math.log(self.rows_worth(rate)) - math.log(shape)

        return math.exp(root(imbalance, -_MAX_LOG_RATE, _MAX_LOG_RATE, xtol=1e-14))

    def slope(self, log_shape: float) -> float:
        shape = math.exp(log_shape)
        cost = self._rows.weights @ np.log1p(self._rows.values / self.rate(shape))
        return shape * (self._events.slope(shape) - float(cost)) - 0.5
