"""The fixed point of a map, by Anderson's acceleration."""

import math
from collections.abc import Callable

import numpy as np

from confest._inputs.numbers import Floats

_TOLERANCE = 1e-4  # in log-odds: a tenth of the standard errors of a million rows
_MOST_STEPS = 1000
_STEPS_WITH_LEAPS = 300
_MEMORY = 6
_NEAR = 0.5  # With longer steps than this, the map is too far from linear to extrapolate.
_LONGEST_LEAP = 1.0
_PATIENCE = 12


def fixed_point(
    advance: Callable[[Floats], Floats],
    state: Floats,
    weights: Floats,
    report: Callable[[float], object],
) -> float:
    """Call `advance` until it changes nothing, and give the size of its last change.

    `weights` scale the entries for that size. `report` gets the share of the work that is done.
    """
    images: list[Floats] = []
    residuals: list[Floats] = []
    least, stalled, damping = math.inf, 0, 1.0
    strides, last = np.full_like(state, 0.5), np.zeros_like(state)
    for count in range(_MOST_STEPS):
        change = advance(state) - state
        residual = change * weights
        size = math.sqrt(np.einsum("i,i", residual, residual))
        if size < _TOLERANCE:
            break
        least, stalled = (size, 0) if size < least else (least, stalled + 1)
        report(max(math.log(least) / math.log(_TOLERANCE), count / _MOST_STEPS))
        if count >= _STEPS_WITH_LEAPS:
            # Leaps keep returning to where the change is small but never 0. Plain steps walk on,
            # and shorten for each entry that turns back.
            strides = np.where(change * last < 0, strides / 2, np.minimum(strides * 1.2, 1))
            state, last = state + strides * change, change
            continue
        if stalled == _PATIENCE:  # going round in circles
            least, stalled, damping = size, 0, max(damping / 2, 1 / 16)
            images, residuals = [], []
        state = state + damping * change
        if size * damping > _NEAR:
            images, residuals = [], []
            continue
        images, residuals = [*images[-_MEMORY:], state], [*residuals[-_MEMORY:], residual]
        state = state + _leap(images, residuals)
    return size


def _leap(images: list[Floats], residuals: list[Floats]) -> Floats:
    """From the last image to the mixture of them all whose residual should be least."""
    leap = np.zeros_like(images[-1])
    if len(images) == 1:
        return leap
    differences = np.array(residuals[:-1])
    differences -= residuals[-1]
    products = np.einsum("ik,jk->ij", differences, differences)
    lengths = np.sqrt(np.diag(products)) + 1e-150
    products = products / np.outer(lengths, lengths) + 1e-9 * np.eye(len(lengths))
    overlaps = np.einsum("ik,k->i", differences, residuals[-1])
    shares = np.linalg.solve(products, -overlaps / lengths) / lengths
    for share, image in zip(shares, images, strict=False):
        leap += share * (image - images[-1])
    return leap / max(float(np.abs(leap).max()) / _LONGEST_LEAP, 1)
