"""The beta distribution with the mean and variance of a mean rating under a Dirichlet.

With levels v scaled to [0, 1] and posterior counts c, which sum to A, its shapes are

    r Σ c v  and  r Σ c (1 - v),  where
    r = 1 + (A + 1) Σ c v (1 - v) / Σ_{i<j} c_i c_j (v_i - v_j)².

No term is negative, so nothing cancels however large or one-sided the counts. With two levels r
is 1, and the beta is the posterior itself.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from confest._inputs.numbers import Floats
from confest.bounds import lower_bound, upper_bound

_PIECE = 1 << 13  # the running sums then stay in cache


class Posterior(NamedTuple):
    """Beta(a, b), stretched from the lowest level to the highest."""

    a: Floats
    b: Floats
    lowest: float
    highest: float

    @classmethod
    def of(
        cls, counts: Sequence[Floats], prior: Sequence[float | Floats], values: Sequence[float]
    ) -> "Posterior":
        """Each argument has an entry for each level, in the same order."""
        order = np.argsort(values).tolist()
        rising = [values[level] for level in order]
        shapes = np.empty((2, counts[0].size))
        flat = [column.reshape(-1) for column in counts]
        for start in range(0, counts[0].size, _PIECE):
            piece = slice(start, start + _PIECE)
            added = [p[piece] if isinstance(p, np.ndarray) else p for p in prior]
            shapes[:, piece] = _shapes([flat[k][piece] + added[k] for k in order], rising)
        a, b = shapes.reshape(2, *counts[0].shape)
        return cls(a, b, rising[0], rising[-1])

    def mean(self) -> Floats:
        return self._stretched(self.a / (self.a + self.b))

    def bound(self, lower: bool, alpha: float) -> Floats:
        quantile = lower_bound if lower else upper_bound
        # As arrays, since a single prior may not be missing.
        a, b = np.atleast_1d(self.a, self.b)
        found = self._stretched(quantile(0, 0, alpha, prior=(a, b)))
        return found.reshape(np.shape(self.a))

    def _stretched(self, share: Floats) -> Floats:
        found: Floats = np.minimum(self.lowest + (self.highest - self.lowest) * share, self.highest)
        return found


def _shapes(counts: Sequence[Floats], rising: Sequence[float]) -> tuple[Floats, Floats]:
    lowest, highest = rising[0], rising[-1]
    span = highest - lowest
    # Over the levels passed so far: their counts times 1, their distance below, and its square.
    total = counts[0].copy()
    below, squares, pairs, above, inner = np.zeros((5, total.size))
    for count, previous, value in zip(counts[1:], rising, rising[1:], strict=False):
        gap, height = (value - previous) / span, (value - lowest) / span
        further = below + gap * total
        squares += gap * (below + further)
        below = further
        pairs += count * squares
        total += count
        above += height * count
        inner += height * ((highest - value) / span) * count
    ratio = 1 + (total + 1) * inner / pairs
    return above * ratio, below * ratio
