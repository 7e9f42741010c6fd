"""The gamma prior that best explains events in exposures.

Under Gamma(k, b) a row's events are negative binomial. The fit maximises their likelihood times
the rates' coefficient of variation, 1 / sqrt(k). That factor keeps k finite where the rows differ
no more than chance would make them.
"""

import math

import numpy as np
from scipy.optimize import brentq

from confest.priors._peaks import highest_peak
from confest.priors._summaries import ExposuresSummary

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

        return math.exp(brentq(imbalance, -_MAX_LOG_RATE, _MAX_LOG_RATE, xtol=1e-14))

    def slope(self, log_shape: float) -> float:
        shape = math.exp(log_shape)
        cost = self._rows.weights @ np.log1p(self._rows.values / self.rate(shape))
        return shape * (self._events.slope(shape) - float(cost)) - 0.5
