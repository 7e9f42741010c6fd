"""All that each fit needs to know of its rows, gathered a part at a time in bounded memory.

The counts are valid, and rows with a missing one say nothing.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from confest._inputs.numbers import Floats
from confest.priors._histogram import Tally

# Smaller counts would push a fit's sums out of the range of a double.
_NEGLIGIBLE_COUNT = 1e-30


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


class ExposuresSummary:
    """Of parts that are each (exposure, events)."""

    def __init__(self, parts: Iterable[Sequence[Floats]]) -> None:
        self.events, self.exposures, self.exposures_by_events = Tally(), Tally(), Tally()
        self.least, self.most = math.inf, 0.0
        self.all_exposure = self.all_events = 0.0
        for exposure, events in parts:
            informative = exposure > 0
            exposure, events = exposure[informative], events[informative]
            events[events < _NEGLIGIBLE_COUNT] = 0
            self.least = min(self.least, float(exposure.min(initial=math.inf)))
            self.most = max(self.most, float(exposure.max(initial=0)))
            self.events.add(events)
            with np.errstate(over="ignore"):  # the fit refuses such exposures
                self.exposures.add(exposure)
                self.exposures_by_events.add(exposure, events)
                self.all_exposure += float(exposure.sum())
            self.all_events += float(events.sum())


class RatingsSummary:
    """Of parts that each have a column for every level.

    `powers` tallies the sizes of rows by their mean rating to the powers 0, 1 and 2. A mean is on
    the scale `values`, whose zero is a much used level, so that one next to it keeps its digits.
    """

    def __init__(self, parts: Iterable[Sequence[Floats]], values: Floats) -> None:
        self.levels, self.sizes = [Tally() for _ in values], Tally()
        self.pooled = np.zeros(values.size)
        self.powers = Tally(), Tally(), Tally()
        self.values = (values - values.min()) / np.ptp(values)
        for part in parts:
            columns = [np.where(column >= _NEGLIGIBLE_COUNT, column, 0) for column in part]
            pooled = np.array([column.sum() for column in columns])
            if not self.pooled.any():
                self.values = self.values - self.values[pooled.argmax()]
            self.pooled += pooled
            for level, column in zip(self.levels, columns, strict=True):
                level.add(column)
            n = sum(columns[1:], columns[0])
            self.sizes.add(n)
            sums = sum((c * v for c, v in zip(columns, self.values, strict=True)), np.zeros(n.size))
            n, sums = n[n > 1], sums[n > 1]  # a single rating says nothing of the spread
            for tally, weights in zip(self.powers, (None, sums / n, (sums / n) ** 2), strict=True):
                tally.add(n, weights)
