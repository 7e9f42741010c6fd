"""A covariate as the prior model sees it: clamped, with a slope, a bend and nested bins.

A slope that is extrapolated, or that rests on one row, gives a prior that no count can overrule.
So the curve is flat beyond the range that many rows support, and the prior widens there.
"""

import math
import sys
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from confest._inputs.numbers import Floats
from confest.priors._design import Indices

EVERYWHERE = (-sys.float_info.max, sys.float_info.max)
FARTHEST = 1e6  # in standard deviations: further out, a square could overflow
LEAST_DRIFT = 0.1  # log-odds a standard deviation, feared beyond the range even with no slope
MOST_DRIFT = 1.0  # with more variance, the beta is U-shaped and one trial decides

_NONE = np.empty(0)
_ROWS_BEYOND = 20
_FEW_VALUES = 32
_BINS = 4, 16, 64
_ROWS_A_BIN = 10
_KNOTS = 33
_ROWS_FOR_A_BEND = 50
_LEAST_BEND = 0.1  # of the ranks' standard deviation; less is the sample's noise
_SAMPLE = 4096


class Curve(NamedTuple):
    """How a covariate's values become regressors."""

    centre: float
    scale: float  # 0 if the clamped values are constant
    clamp: tuple[float, float] = EVERYWHERE
    reach: tuple[float, float] = EVERYWHERE  # the values that the fit can speak for
    knots: Floats = _NONE  # standard scores; none if there is no bend
    bends: Floats = _NONE  # at the knots: the part of the rank that the slope leaves, standardised

    @classmethod
    def of(cls, ascending: Floats, values: Floats, support: Floats) -> Self:
        """`ascending` is the sorted `values`, and `support` is from `support_of`."""
        if not ascending.size or not _centre_and_scale(ascending[[0, -1]])[1]:
            return cls(0.0, 0.0)
        clamp = _clamp(ascending, values, support)
        reach = (float(ascending[0]), float(ascending[-1])) if has_few_values(ascending) else clamp
        sample = ascending[:: 1 + len(ascending) // _SAMPLE].clip(*clamp)
        curve = cls(*_centre_and_scale(sample), clamp, reach)
        if not curve.scale or len(sample) < _ROWS_FOR_A_BEND:
            return curve
        scores = curve.scores(sample)
        knots = np.unique(scores[np.linspace(0, len(scores) - 1, _KNOTS).astype(int)])
        ranks = scores.searchsorted(knots, "left") + scores.searchsorted(knots, "right")
        ranked = np.interp(scores, knots, ranks)
        bends = ranks - ranked.mean() - (ranked * scores).mean() * knots
        size = np.interp(scores, knots, bends).std()
        if size < _LEAST_BEND * ranked.std():
            return curve
        return curve._replace(knots=knots, bends=bends / size)

    def straight(self) -> Self:
        return self._replace(knots=_NONE, bends=_NONE)

    def scores(self, values: Floats) -> Floats:
        """Standard scores of the clamped values. A missing value stays missing."""
        if not self.scale:
            return values * 0.0
        scores = values.clip(*self.clamp)
        with np.errstate(over="ignore"):
            scores /= self.scale
        scores -= self.centre / self.scale
        return scores.clip(-FARTHEST, FARTHEST, out=scores)

    def excess(self, values: Floats) -> Floats:
        """How many standard deviations each value lies beyond the reach."""
        with np.errstate(over="ignore"):
            excess = (values - values.clip(*self.reach)) / (self.scale or sys.float_info.min)
        return np.asarray(np.nan_to_num(excess).clip(-FARTHEST, FARTHEST), np.float64)


def regressors_of(curves: Sequence[Curve], covariates: Sequence[Floats], rows: int) -> Floats:
    """A row of ones, each covariate's standard scores, and then the bends. Missing values are 0."""
    slopes = list(map(Curve.scores, curves, covariates))
    bends = [np.interp(slopes[at], curves[at].knots, curves[at].bends) for at in bent(curves)]
    regressors = np.array([np.ones(rows), *slopes, *bends])
    regressors[np.isnan(regressors)] = 0
    return regressors


def bent(curves: Sequence[Curve]) -> list[int]:
    return [at for at, curve in enumerate(curves) if curve.knots.size]


def unexplained(
    curves: Sequence[Curve], coefficients: Floats, covariates: Sequence[Floats], rows: int
) -> Floats:
    """The variance that a row's log-odds gain from missing and outlying covariates."""
    variance = np.zeros(rows)
    owners = [*range(len(curves)), *bent(curves)]
    for owner, coefficient in zip(owners, coefficients[1:], strict=True):
        variance[np.isnan(covariates[owner])] += coefficient**2
    outlying = np.zeros(rows, bool)
    for curve, values in zip(curves, covariates, strict=True):
        outlying |= (values < curve.reach[0]) | (values > curve.reach[1])
    at = np.flatnonzero(outlying)
    if not at.size:
        return variance
    drift, farthest = np.zeros((2, len(at)))
    for curve, values, slope in zip(curves, covariates, coefficients[1:], strict=False):
        excess = curve.excess(values[at])
        drift += slope * excess
        farthest = np.maximum(farthest, np.abs(excess))
    variance[at] += np.minimum(drift**2 + (LEAST_DRIFT * farthest) ** 2, MOST_DRIFT)
    return variance


def has_few_values(ascending: Floats) -> bool:
    steps = np.count_nonzero(ascending[1:] != ascending[:-1])
    return bool(steps < min(_FEW_VALUES, len(ascending) // 2))


def nested_edges(ascending: Floats, clamp: tuple[float, float]) -> list[Floats]:
    """The edges of quantile bins, from coarse to fine, or of one bin for each of a few values.

    The finest also set apart the rows beyond the clamp.
    """
    rows = len(ascending)
    if has_few_values(ascending):
        return [_edges_at(ascending, np.flatnonzero(ascending[1:] != ascending[:-1]) + 1)]
    levels = []
    for bins in _BINS:
        if rows >= bins * _ROWS_A_BIN:
            places = np.arange(1, bins) * rows // bins
            below, above = (ascending.searchsorted(ascending[places], s) for s in ("left", "right"))
            levels.append(np.where(places - below <= above - places, below, above))  # around ties
    if len(levels) > 1:
        ends = ascending.searchsorted(clamp[0], "left"), ascending.searchsorted(clamp[1], "right")
        levels[-1] = np.append(levels[-1], ends)
    distinct = {len(edges): edges for edges in (_edges_at(ascending, each) for each in levels)}
    return [edges for edges in distinct.values() if edges.size]


def _edges_at(ascending: Floats, places: Indices) -> Floats:
    """Halfway to the value before, so that a value's last bits don't decide its bin."""
    places = np.unique(places[(places > 0) & (places < len(ascending))])
    return ascending[places - 1] / 2 + ascending[places] / 2


def support_of(n: Floats, events: float) -> Floats:
    """How much of a row each row is worth: all of one with an expected event, or average trials."""
    support: Floats = np.minimum(n * (max(events, np.count_nonzero(n)) / n.sum()), 1)
    return support


def _clamp(ascending: Floats, values: Floats, support: Floats) -> tuple[float, float]:
    """Leave a hundredth of the rows beyond each end, but at least 20, or a tenth of a small table.

    Rows with few trials can't check a slope, so the 20 or the tenth must hold in support too.
    """
    rows = len(ascending)
    beyond = min(max(rows // 100, min(_ROWS_BEYOND, math.ceil(rows / 10))), (rows - 1) // 2)
    low, high = ascending[beyond], ascending[-1 - beyond]
    needed = min(_ROWS_BEYOND, support.sum() / 10)
    if min(support[values <= low].sum(), support[values >= high].sum()) < needed:
        support = support[values.argsort()]
        first, last = (each.cumsum().searchsorted(needed) for each in (support, support[::-1]))
        low, high = max(low, ascending[first]), min(high, ascending[-1 - last])
    return float(min(low, high)), float(high)


def _centre_and_scale(values: Floats) -> tuple[float, float]:
    size = float(np.abs(values).max())
    values = values / (size or 1)  # so that squares neither overflow nor vanish
    varies = np.ptp(values) > 4 * np.finfo(float).eps
    return float(values.mean()) * size, float(values.std()) * size if varies else 0.0
