"""Draws of arms' rates that rise and fall together, because the arms share clusters."""

from typing import Any

import numpy as np
from scipy.special import log_expit, ndtr

from confest._inputs.numbers import Floats
from confest.decisions._log_odds import quantile

_DRAWS = 40_000
_SCORES = np.linspace(-6, 6, 129)  # the log odds are nearly linear between these normal scores


def log_rates(residuals: Any, a: Floats, b: Floats, strength: Floats, key: int) -> Floats:
    """A row of draws for each arm, from its own posterior, Beta(a, b).

    `residuals` is sparse, with a row for each arm and a column for each cluster. One normal weight
    for each cluster moves all the arms by their residuals. Only the correlations of those moves
    matter, so no weight has to be drawn. The prior, of this `strength`, is each arm's own.
    """
    products = (residuals @ residuals.T).toarray()
    squares = np.diag(products)
    scales = np.sqrt(np.maximum(1 - strength / (a + b), 0) / np.where(squares > 0, squares, np.inf))
    correlations = products * np.outer(scales, scales) * (1 - 1e-9)  # so that they can be factored
    np.fill_diagonal(correlations, 1)
    normals = np.random.default_rng(key).standard_normal((a.size, _DRAWS // 2))
    normals = np.linalg.cholesky(correlations) @ normals
    draws = np.hstack([normals, -normals])
    for row, first, second in zip(draws, a, b, strict=True):
        row[:] = log_expit(np.interp(row, _SCORES, quantile(first, second, ndtr(_SCORES))))
    return draws
