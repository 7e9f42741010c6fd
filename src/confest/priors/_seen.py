"""The rows that a prior model was fitted to, known again by their fingerprints.

Saved models hold fingerprints, so their definition is part of the format in docs/formats.md.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import Floats
from confest.priors._design import Indices

Fingerprints: TypeAlias = NDArray[np.uint64]

# The last bits of a number change when it passes through text, or is summed in another order.
_DROPPED_BITS = 16
_MULTIPLIER = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio


def fingerprints(columns: Iterable[NDArray[np.number]], rows: int) -> Fingerprints:
    """A hash of each row's numbers, the same in every process and on every machine."""
    state = np.ones(rows, np.uint64)
    for column in columns:
        plain = np.where(np.isnan(column), np.inf, column + 0.0)  # NaN and 0 have many spellings
        state ^= (plain.view(np.uint64) + (1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS
        for _ in range(2):
            state *= np.uint64(_MULTIPLIER)
            state ^= state >> 32
    return state


class Cells(NamedTuple):
    """The sets of two or more rows with trials that have the same labels and covariates."""

    codes: Indices  # each row's cell, or one past the last
    rows: Indices  # a row of each cell

    @classmethod
    def of(cls, terms: Fingerprints, n: Floats) -> Self:
        distinct, codes = np.unique(terms, return_inverse=True)
        rows = np.empty(len(distinct), np.intp)
        rows[codes] = np.arange(len(codes))
        shared = np.bincount(codes, n > 0) > 1
        return cls(np.where(shared, shared.cumsum() - 1, shared.sum())[codes], rows[shared])

    def totals(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.codes, values)[: len(self.rows)], np.float64)


class Seen(NamedTuple):
    """Distinct fingerprints in ascending order, and the prior (a, b) that goes with each."""

    fingerprints: Fingerprints
    a: Floats
    b: Floats

    @classmethod
    def of(cls, marks: Fingerprints, a: Floats, b: Floats) -> Self:
        order = np.argsort(marks)
        ascending = marks[order]
        kept = order[np.append(True, ascending[1:] != ascending[:-1])]
        return cls(marks[kept], a[kept], b[kept])

    def recall(self, marks: Fingerprints, a: Floats, b: Floats) -> None:
        """Write the kept priors into `a` and `b`, for the rows that were seen."""
        if not self.fingerprints.size:
            return
        rows = np.argsort(marks)  # a search in order stays in cache
        places = np.searchsorted(self.fingerprints[:-1], marks[rows])
        found = self.fingerprints[places] == marks[rows]
        rows, places = rows[found], places[found]
        a[rows], b[rows] = self.a[places], self.b[places]

    def find(self, row: Iterable[float]) -> tuple[float, float] | None:
        """The kept prior of one row: `fingerprints` and `recall`, without arrays' overhead."""
        state = 1
        plain = np.array([math.inf if math.isnan(value) else value + 0.0 for value in row])
        for bits in plain.view(np.uint64).tolist():
            state ^= (bits + (1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS
            for _ in range(2):
                state = state * _MULTIPLIER & (1 << 64) - 1
                state ^= state >> 32
        place = int(self.fingerprints.searchsorted(np.uint64(state)))
        if place == len(self.fingerprints) or self.fingerprints.item(place) != state:
            return None
        return self.a.item(place), self.b.item(place)


NONE_SEEN = Seen(np.empty(0, np.uint64), np.empty(0), np.empty(0))
