"""A column of numbers, condensed so that sums of smooth functions over it cost little."""

import math
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from confest._inputs.numbers import Floats
from confest._support.forks import fork_waits

# Interpolating at 8 Chebyshev nodes in bins of 1/16 octave errs by about 64**-8 = 4e-15.
_BINS_PER_OCTAVE = 16
_NODES = chebyshev.chebpts1(8)
_MAX_EXACT_VALUES = 2048
_MAX_TALLIED_VALUES = 2**16

# Smaller counts would push a fit's sums out of the range of a double.
NEGLIGIBLE_COUNT = 1e-30

# From 16 up, the asymptotic series of ψ (DLMF 5.11.2) is good to 1e-18 with terms up to B12.
_ASYMPTOTIC_FROM = 16


class Tally:
    """The distinct positive numbers of a column that comes in parts, and the weight of each.

    Too many are condensed before more are added, which keeps the moments of every bin.
    """

    def __init__(self) -> None:
        self.values: Floats = np.empty(0)
        self.weights: Floats = np.empty(0)

    def add(self, column: Floats, weights: Floats | None = None) -> None:
        added = _distinct(column, weights)
        if self.values.size:
            held = self.values, self.weights
            held = _condensed(*held) if self.values.size > _MAX_TALLIED_VALUES else held
            added = _distinct(np.append(held[0], added[0]), np.append(held[1], added[1]))
        self.values, self.weights = added

    def merge(self, other: "Tally") -> None:
        self.add(other.values, other.weights)

    def histogram(self, unit: float = 1) -> "Histogram":
        return Histogram(self.values / unit, self.weights)


class Histogram:
    """Weighted values that stand for the positive numbers of a column. Those given are sorted."""

    def __init__(self, values: Floats, weights: Floats) -> None:
        self.values, self.weights = values, weights
        if values.size > _MAX_EXACT_VALUES:
            self.values, self.weights = _condensed(values, weights)

    def slope(self, shape: float) -> float:
        """Σ ψ(shape + count) - ψ(shape), the derivative of Σ log Γ(shape + count) / Γ(shape)."""
        return float((self.weights * _digamma_rise(shape, self.values)).sum())


def _distinct(column: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    positive = column > 0
    if weights is None:
        values, repeats = np.unique(column[positive], return_counts=True)
    else:
        values, places = np.unique(column[positive], return_inverse=True)
        repeats = np.bincount(places, weights[positive])
    return values, repeats.astype(np.float64)


def _condensed(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Replace the sorted values of each narrow bin by a few nodes with the same moments."""
    mantissa, exponent = np.frexp(values)
    fraction, step = np.modf(mantissa * (2 * _BINS_PER_OCTAVE))
    starts = np.flatnonzero(np.append(True, (np.diff(step) != 0) | (np.diff(exponent) != 0)))
    offset = 2 * fraction - 1
    moments = []
    for _ in _NODES:
        moments.append(np.add.reduceat(weights, starts))
        weights = weights * offset
    node_weights = np.linalg.solve(np.vander(_NODES, increasing=True).T, moments)
    node_mantissas = (step[starts] + (_NODES[:, None] + 1) / 2) / (2 * _BINS_PER_OCTAVE)
    return np.ldexp(node_mantissas, exponent[starts]).ravel(), node_weights.astype(float).ravel()


@cache
def _digamma_series() -> Floats:
    with fork_waits():
        from scipy.special import bernoulli

    return np.append(0, bernoulli(12)[2::2] / np.arange(2, 13, 2))


def _digamma_rise(start: float, step: Floats) -> Floats:
    """ψ(start + step) - ψ(start), without the cancellation of a step much smaller than start."""
    shifts = start + np.arange(max(math.ceil(_ASYMPTOTIC_FROM - start), 0))[:, None]
    rise: Floats = (step / (shifts + step) / shifts).sum(axis=0)
    start += len(shifts)
    end = start + step
    series = polynomial.polyval(1 / np.append(start, end) ** 2, _digamma_series())
    rise += np.log1p(step / start) + step / (2 * start * end) + (series[0] - series[1:])
    return rise
