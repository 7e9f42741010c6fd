"""The highest peak of a function of one variable, from its slope alone."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.polynomial import legendre

from confest._support.forks import fork_waits

_POINTS_PER_UNIT = 1.5


def root(function: Callable[[float], float], low: float, high: float, xtol: float) -> float:
    with fork_waits():
        from scipy.optimize import brentq  # a program that only wants a bound starts without it

    return brentq(function, low, high, xtol=xtol)


def highest_peak(slope: Callable[[float], float], low: float, high: float) -> float:
    """The function must rise at `low`. The answer is `high` if it is highest there."""
    grid = np.linspace(low, high, math.ceil(_POINTS_PER_UNIT * (high - low)))
    slopes = [slope(point) for point in grid]
    peaks: list[float] = [
        root(slope, left, right, xtol=1e-13)
        for (left, rising), (right, falling) in pairwise(zip(grid, slopes, strict=True))
        if rising > 0 >= falling
    ]
    if slopes[-1] > 0:
        peaks.append(high)
    heights = np.cumsum([0, *(_climb(slope, *ends) for ends in pairwise(peaks))])
    return peaks[heights.argmax()]


def _climb(slope: Callable[[float], float], start: float, end: float) -> float:
    nodes, weights = legendre.leggauss(48)
    half = (end - start) / 2
    return float(half * (weights @ [slope(start + half * (1 + node)) for node in nodes]))
