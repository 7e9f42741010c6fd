"""The fixed point of a map, by Anderson's acceleration."""

import math
from collections.abc import Callable

import numpy as np

from confest._inputs.numbers import Floats

_TOLERANCE = 1e-3  # in log-odds, summed over the terms
_MOST_STEPS = 1000
_STEPS_WITH_LEAPS = 60
_MEMORY = 4
_LONGEST_STRIDE = 2.0
_NEAR = 0.5  # With longer steps than this, the map is too far from linear to extrapolate.
_LONGEST_LEAP = 1.0
_PATIENCE = 12


def fixed_point(
    advance: Callable[[], object],
    state: Floats,
    weights: Floats,
    report: Callable[[float], object],
) -> bool:
    """Call `advance` until it leaves `state` as it was, and say whether it came to that.

    `weights` scale the entries for the size of a change. `report` gets the share that is done.
    """
    history = _History(len(state))
    least, stalled, damping = math.inf, 0, 1.0
    strides, last = np.full_like(state, 0.5), np.zeros_like(state)
    for count in range(_MOST_STEPS):
        before = state.copy()
        advance()
        change = state - before
        residual = change * weights
        size = math.sqrt(np.einsum("i,i", residual, residual))
        if not size >= _TOLERANCE:
            return not math.isnan(size)
        least, stalled = (size, 0) if size < least else (least, stalled + 1)
        report(max(math.log(least) / math.log(_TOLERANCE), count / _MOST_STEPS))
        if count >= _STEPS_WITH_LEAPS:
            # Leaps keep returning to where the change is small but never 0. Plain steps walk on,
            # and shorten for each entry that turns back.
            strides = np.where(
                change * last < 0, strides / 2, np.minimum(strides * 1.2, _LONGEST_STRIDE)
            )
            state[:], last = before + strides * change, change
            continue
        if stalled == _PATIENCE:  # going round in circles
            least, stalled, damping = size, 0, max(damping / 2, 1 / 16)
            history.clear()
        if damping < 1:
            state[:] = before + damping * change
        if size * damping > _NEAR:
            history.clear()
        else:
            leap = history.leap(state.copy(), residual)
            # A leap that undoes the step heads for a point that plain steps are leaving.
            if np.einsum("i,i,i", leap, weights, residual) >= -damping * size**2:
                state += leap
    return False


class _History:
    """The differences between successive images, and between their residuals, in a ring."""

    def __init__(self, size: int) -> None:
        self._images, self._residuals = np.empty((2, _MEMORY, size))
        self._products = np.empty((_MEMORY, _MEMORY))
        self.clear()

    def clear(self) -> None:
        self._count = 0
        self._last: tuple[Floats, Floats] | None = None

    def leap(self, image: Floats, residual: Floats) -> Floats:
        """From this image to the mixture of them all whose residual should be least."""
        last, self._last = self._last, (image, residual)
        if last is None:
            return np.zeros_like(image)
        at, kept = self._count % _MEMORY, min(self._count + 1, _MEMORY)
        self._count += 1
        images, residuals = self._images[:kept], self._residuals[:kept]
        np.subtract(last[0], image, out=images[at])
        np.subtract(last[1], residual, out=residuals[at])
        products = self._products[:kept, :kept]
        products[at] = products[:, at] = np.einsum("ik,k->i", residuals, residuals[at])
        lengths = np.sqrt(products.diagonal()) + 1e-150
        scaled = products / np.outer(lengths, lengths) + 1e-9 * np.eye(kept)
        overlaps = np.einsum("ik,k->i", residuals, residual)
        shares = np.linalg.solve(scaled, -overlaps / lengths) / lengths
        leap: Floats = np.einsum("i,ik->k", shares, images)
        leap /= max(leap.max(), -leap.min(), _LONGEST_LEAP) / _LONGEST_LEAP
        return leap
