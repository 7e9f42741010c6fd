"""Columns of numbers, condensed so that sums of smooth functions over them cost little."""

from typing import NamedTuple, Self

import numpy as np
from numpy.polynomial import chebyshev

from confest._inputs.numbers import Floats
from confest._support.forks import fork_waits

# Interpolating at 8 Chebyshev nodes in bins of 1/16 octave errs by about 64**-8 = 4e-15.
_BINS_PER_OCTAVE = 16
_NODES = chebyshev.chebpts1(8)
_MAX_EXACT_VALUES = 2048  # in a fit
_MAX_HELD_VALUES = 2**16  # in a summary
_COUNTED_BELOW = 2**16  # whole numbers that need no sort
_BLOCK = 2**15  # rows that stay in cache
# From here up, ψ's asymptotic series (DLMF 5.11.2) is good to rounding with terms up to B4.
_ASYMPTOTIC_FROM = 256


class Histogram(NamedTuple):
    """Sorted values with weights, which stand for the positive numbers of a column."""

    values: Floats
    weights: Floats

    @classmethod
    def of(cls, column: Floats, weights: Floats | None = None) -> "Histogram":
        """A row weighs 1 unless told. Missing rows are left out."""
        counted = _count_whole_numbers(column, weights)
        rest = column > 0 if counted is None else column >= _COUNTED_BELOW
        column, weights = column[rest], None if weights is None else weights[rest]
        if counted is not None:
            return counted.plus(_distinct(column, weights))
        if column.size > _MAX_HELD_VALUES:
            return _condensed(column, np.ones(column.size) if weights is None else weights)
        return _distinct(column, weights)

    def plus(self, other: "Histogram") -> "Histogram":
        if not other.values.size:
            return self
        values = np.append(self.values, other.values)
        return _distinct(values, np.append(self.weights, other.weights)).within(_MAX_HELD_VALUES)

    def within(self, most: int) -> "Histogram":
        """Condensed, if it has more values than this."""
        return _condensed(*self) if self.values.size > most else self

    @property
    def total(self) -> float:
        return float(self.sum(self.values))

    def sum(self, terms: Floats) -> Floats:
        """Over the last axis. A matrix product's bits would depend on the BLAS and its threads."""
        found: Floats = (terms * self.weights).sum(axis=-1)
        return found

    def gain(self, shapes: Floats) -> Floats:
        """The slope of Σ log Γ(c + value) / Γ(c) in log c, at each shape c."""
        with fork_waits():  # a program that only wants a bound starts without SciPy
            from scipy.special import digamma

        rise = np.empty((shapes.size, self.values.size))
        large = shapes >= _ASYMPTOTIC_FROM
        start = shapes[~large, None]
        rise[~large] = digamma(start + self.values) - digamma(start)
        # That difference would cancel where the shape is much larger than the value.
        start = shapes[large, None]
        near, far = 1 / start, 1 / (start + self.values)
        series = 1 / 2 + (near + far) * (1 / 12 - (near**2 + far**2) / 120)
        rise[large] = np.log1p(self.values * near) + self.values * near * far * series
        return shapes * self.sum(rise)


class Histograms:
    """The summary of every family: a few histograms, which add up over batches of rows."""

    def __init__(self, *histograms: Histogram) -> None:
        self._histograms = histograms

    def merge(self, other: Self) -> None:
        pairs = zip(self._histograms, other._histograms, strict=True)
        self._histograms = tuple(mine.plus(theirs) for mine, theirs in pairs)

    def for_fit(self) -> list[Histogram]:
        return [histogram.within(_MAX_EXACT_VALUES) for histogram in self._histograms]


def _count_whole_numbers(column: Floats, weights: Floats | None) -> Histogram | None:
    """Those below the limit, or None if a fraction is among them."""
    sums = np.zeros(0)
    for start in range(0, column.size, _BLOCK):
        rows = slice(start, start + _BLOCK)
        capped = np.fmin(column[rows], _COUNTED_BELOW)  # which takes in the missing rows too
        places = capped.astype(np.intp)
        if (places != capped).any():
            return None
        more = np.bincount(places, None if weights is None else weights[rows], sums.size)
        sums = np.append(sums + more[: sums.size], more[sums.size :])
    values = np.flatnonzero(sums[1:_COUNTED_BELOW]) + 1
    return Histogram(values.astype(np.float64), sums[values])


def _distinct(column: Floats, weights: Floats | None) -> Histogram:
    if weights is None:
        values, sums = np.unique(column, return_counts=True)
    else:
        values, places = np.unique(column, return_inverse=True)
        sums = np.bincount(places, weights)
    return Histogram(values[sums != 0], sums[sums != 0].astype(np.float64))


def _condensed(values: Floats, weights: Floats) -> Histogram:
    """Replace the values of each narrow bin by a few nodes with the same moments."""
    lowest = np.frexp(values.min())[1]
    moments = np.zeros((_NODES.size, (np.frexp(values.max())[1] - lowest + 1) * _BINS_PER_OCTAVE))
    for start in range(0, values.size, _BLOCK):
        mantissa, exponent = np.frexp(values[start : start + _BLOCK])
        steps = (2 * mantissa - 1) * _BINS_PER_OCTAVE
        bins = steps.astype(np.intp)
        offsets, terms = 2 * (steps - bins) - 1, weights[start : start + _BLOCK].copy()
        bins += (exponent - lowest) * _BINS_PER_OCTAVE
        for moment in moments:
            moment += np.bincount(bins, terms, moment.size)
            terms *= offsets
    used = np.flatnonzero(moments.any(axis=0))
    node_weights = np.linalg.solve(np.vander(_NODES, increasing=True).T, moments[:, used])
    octave, step = np.divmod(used[:, None], _BINS_PER_OCTAVE)
    nodes = np.ldexp((1 + (step + (_NODES + 1) / 2) / _BINS_PER_OCTAVE) / 2, octave + lowest)
    return Histogram(nodes.ravel(), node_weights.T.astype(np.float64).ravel())
