"""A column of numbers, condensed so that sums of smooth functions over it cost little."""

import math

import numpy as np
from numpy.polynomial import chebyshev, polynomial
from scipy.special import bernoulli

from confest._inputs.numbers import Floats

# Interpolating at 8 Chebyshev nodes in bins of 1/16 octave errs by about 64**-8 = 4e-15.
_BINS_PER_OCTAVE = 16
_NODES = chebyshev.chebpts1(8)
_MAX_EXACT_VALUES = 2048

# From 16 up, the asymptotic series of ψ (DLMF 5.11.2) is good to 1e-18 with terms up to B12.
_ASYMPTOTIC_FROM = 16
_DIGAMMA_SERIES = np.append(0, bernoulli(12)[2::2] / np.arange(2, 13, 2))


class Histogram:
    """Weighted values that stand for the positive numbers of a column."""

    def __init__(self, column: Floats, weights: Floats | None = None) -> None:
        positive = column > 0
        if weights is None:
            values, repeats = np.unique(column[positive], return_counts=True)
        else:
            values, places = np.unique(column[positive], return_inverse=True)
            repeats = np.bincount(places, weights[positive])
        self.values: Floats = values
        self.weights: Floats = repeats.astype(np.float64)
        if values.size > _MAX_EXACT_VALUES:
            self.values, self.weights = _condensed(self.values, self.weights)

    def slope(self, shape: float) -> float:
        """Σ ψ(shape + count) - ψ(shape), the derivative of Σ log Γ(shape + count) / Γ(shape)."""
        return float((self.weights * _digamma_rise(shape, self.values)).sum())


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


def _digamma_rise(start: float, step: Floats) -> Floats:
    """ψ(start + step) - ψ(start), without the cancellation of a step much smaller than start."""
    shifts = start + np.arange(max(math.ceil(_ASYMPTOTIC_FROM - start), 0))[:, None]
    rise: Floats = (step / (shifts + step) / shifts).sum(axis=0)
    start += len(shifts)
    end = start + step
    series = polynomial.polyval(1 / np.append(start, end) ** 2, _DIGAMMA_SERIES)
    rise += np.log1p(step / start) + step / (2 * start * end) + (series[0] - series[1:])
    return rise
