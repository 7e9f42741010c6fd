"""Newton's method on the maximum entropy dual, with the kink of each |weight| rounded off.

|weight| becomes hypot(weight, radius), which keeps each marginal strictly within its epsilon.
The minima for shrinking radii form a path that ends at the true one.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import softmax

from confest._inputs.numbers import Floats

_RADII = np.logspace(0, -14, 15)
_STEPS_A_RADIUS = 40
# Features are at most 1 in size, so these are a little above the rounding of a mean or covariance.
_LEVEL_SLOPE = 1e-14
_LEAST_CURVATURE = 1e-14
# A radius is done with once each slope is within this share of its epsilon.
_CENTRED = 1e-3


def step_work(features: sparse.csr_array) -> float:
    """Roughly the cost of a step, in sparse multiplications; dense ones are far cheaper."""
    by_symbol = np.bincount(features.indices).astype(np.float64)
    return float(by_symbol @ by_symbol + features.shape[0] ** 3 / 100)


def newton_path(
    features: sparse.csr_array, targets: Floats, epsilon: Floats, ridge: Floats
) -> Iterator[Floats]:
    """Weights for ever smaller radii, for the caller to judge."""
    transposed = features.T.tocsr()

    def slope_at(weights: Floats, radius: float) -> Floats:
        slope: Floats = features @ softmax(transposed @ weights) - targets + 2 * ridge * weights
        return slope + epsilon * weights / np.hypot(weights, radius)

    def step_from(weights: Floats, slope: Floats, radius: float) -> Floats | None:
        p = softmax(transposed @ weights)
        means = features @ p
        hessian = (features @ sparse.diags_array(p) @ transposed).toarray() - np.outer(means, means)
        kinks = epsilon * radius**2 / np.hypot(weights, radius) ** 3
        hessian += np.diag(2 * ridge + kinks + _LEAST_CURVATURE)
        step = np.linalg.solve(hessian, -slope)

        # The search uses slopes, which keep digits that the dual's value loses.
        def rise(length: float) -> float:
            return float(step @ slope_at(weights + length * step, radius))

        if not rise(0) < 0:
            return None
        length = 1.0 if rise(1) <= 0 else brentq(rise, 0, 1, xtol=1e-30, rtol=1e-3, disp=False)
        return np.asarray(length * step, dtype=np.float64)

    weights = np.zeros(targets.size)
    for radius in _RADII:
        for _ in range(_STEPS_A_RADIUS):
            slope = slope_at(weights, radius)
            if (np.abs(slope) <= _LEVEL_SLOPE + epsilon * min(radius, _CENTRED)).all():
                break
            step = step_from(weights, slope, radius)
            if step is None:
                break
            weights = weights + step
        yield weights
