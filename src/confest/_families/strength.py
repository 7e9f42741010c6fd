"""How strong a fitted prior should be, for any family.

Few rows say little about the spread of their rates. Their likelihood is flat along the prior's
strength, or has several peaks, so its maximum jumps with a single count and is often far too
strong. The fit averages over the strength's posterior instead, which many rows narrow to the peak.

A strength is measured as a multiple r of a weak prior's, which the family names. The spread
1 / sqrt(r) is half-Cauchy beforehand, and the average is that of 1 / (1 + r), a bounded variance.
A prior that is too strong costs more coverage than one too weak gives back, so r is then divided
by 1 + that variance's posterior coefficient of variation.

Only the likelihood's slope is evaluated, and then integrated: the likelihood itself is a small
difference of large terms.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from confest._families.histogram import Histogram
from confest._inputs.numbers import Floats

MAX_STRENGTH = 1e12  # past this, rounding hides the slope
# A prior this many times stronger than all rows together is as good as one with no spread.
BEYOND_THE_ROWS = 1e4
_PANEL_WIDTH, _PANEL_NODES, _FEWEST_PANELS = 4.0, 10, 4
_NEGLIGIBLE_LOG_DENSITY = -25.0
_MOST_ZOOMS = 8
# The mean hides a row's worth of spread, and its error adds another. Simulation asks for a third.
_ROWS_SPENT_ON_THE_MEAN = 3


class Profile(NamedTuple):
    """Priors from weak to strong, each with the mean that suits it. Each field has one for each."""

    log_strength: Floats
    slope: Floats  # of the log-likelihood, in the log of the strength
    log_multiple: Floats  # of the weak prior's strength
    log_means: Floats  # a row for each mean
    penalty: Floats | float = 0.0  # what the slope's integral holds besides the log-likelihood


def averaged(profile: Callable[[Floats], Profile], low: float, high: float) -> tuple[float, Floats]:
    """The posterior's multiple and means. The profile's argument runs between two logarithms."""
    nodes, weights, integral, derivative = _panel()
    for _ in range(_MOST_ZOOMS):
        panels = max(math.ceil((high - low) / _PANEL_WIDTH), _FEWEST_PANELS)
        points = low + (high - low) / panels * (np.arange(panels)[:, None] + (nodes + 1) / 2)
        found = profile(points.ravel())
        log_strength, slope, log_multiple = (field.reshape(points.shape) for field in found[:3])
        slope = slope * (log_strength @ derivative)
        climbs = slope @ weights
        height = (slope @ integral + (climbs.cumsum() - climbs)[:, None]).ravel() - found.penalty
        height -= np.logaddexp(found.log_multiple / 2, -found.log_multiple / 2)
        height -= height.max()
        # Look closer if the posterior fills little of the range.
        first, last = np.flatnonzero(height > _NEGLIGIBLE_LOG_DENSITY)[[0, -1]]
        start, end = np.r_[low, points.ravel(), high][[first, last + 2]]
        if end - start > (high - low) / 2:
            break
        low, high = start, end
    mass = np.exp(height) * (np.abs(log_multiple @ derivative) * weights).ravel()
    multiples = np.exp(found.log_multiple)
    variances = 1 / (1 + multiples)
    variance = np.average(variances, weights=mass)
    doubt = math.sqrt(np.average((variances / variance - 1) ** 2, weights=mass))
    multiple = np.average(multiples, weights=mass * variances) / (1 + doubt)
    return float(multiple), np.exp(np.average(found.log_means, axis=1, weights=mass))


def widened(multiple: float, sizes: Histogram, weak_size: float) -> float:
    """Allow for the mean being an estimate too.

    `weak_size` is the trials or exposure that the weak prior is worth. Widening stops at that one.
    """
    worth = float(rows_worth(sizes, np.array(multiple * weak_size)))
    return min(multiple, 1 + (multiple - 1) * worth / (worth + _ROWS_SPENT_ON_THE_MEAN))


def rows_worth(sizes: Histogram, prior_sizes: Floats) -> Floats:
    """How many rows of unlimited size would say as much about the mean."""
    return sizes.sum(sizes.values / (prior_sizes[..., None] + sizes.values))


def weakest(sizes: Histogram) -> float:
    """A strength below any that these rows could support."""
    return 1 / (BEYOND_THE_ROWS * float(sizes.weights.sum()))


@cache
def _panel() -> tuple[Floats, Floats, Floats, Floats]:
    """Gauss's nodes and weights, and matrices that integrate and differentiate values at them."""
    nodes, weights = legendre.leggauss(_PANEL_NODES)
    basis = np.linalg.inv(legendre.legvander(nodes, _PANEL_NODES - 1))
    integral = legendre.legval(nodes, legendre.legint(basis, lbnd=-1))
    derivative = legendre.legval(nodes, legendre.legder(basis))
    return nodes, weights, np.asarray(integral, np.float64), np.asarray(derivative, np.float64)
