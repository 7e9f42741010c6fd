"""The rows that a prior model was fitted to, known again by their fingerprints.

Saved models hold fingerprints, so their definition is part of the format in docs/formats.md.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import Floats
from confest.priors._design import Indices

Fingerprints: TypeAlias = NDArray[np.uint64]

# The last bits of a number change when it passes through text, or is summed in another order.
_DROPPED_BITS = 16
_CHUNK = 16_000  # rows whose temporaries stay in cache
_MULTIPLIER = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio


def fingerprints(columns: Sequence[NDArray[np.number]], start: Fingerprints | int) -> Fingerprints:
    """A hash of each row's numbers, the same in every process and on every machine.

    `start` is the number of rows, or the fingerprints of earlier columns.
    """
    states = np.ones(start, np.uint64) if isinstance(start, int) else start.copy()
    for first in range(0, len(states), _CHUNK):
        state = states[first : first + _CHUNK]
        for column in columns:
            plain = column[first : first + _CHUNK] + 0.0  # NaN and 0 have many spellings
            plain[np.isnan(plain)] = np.inf
            state ^= (plain.view(np.uint64) + (1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS
            for _ in range(2):
                state *= np.uint64(_MULTIPLIER)
                state ^= state >> 32
    return states


def _in_order(marks: Fingerprints) -> tuple[Indices, Fingerprints]:
    """An argsort and its result. Sorting with each position in the low bits is far faster."""
    low = np.uint64((1 << len(marks).bit_length()) - 1)
    packed = marks & ~low
    packed |= np.arange(len(marks), dtype=np.uint64)
    packed.sort()
    packed &= low
    order = packed.view(np.intp)
    ascending = marks.take(order)
    if (ascending[1:] < ascending[:-1]).any():  # some differ only in those bits
        mended = ascending.argsort(kind="stable")
        return order.take(mended), ascending.take(mended)
    return order, ascending


class Cells(NamedTuple):
    """The sets of two or more rows with trials that have the same labels and covariates."""

    codes: Indices  # each row's cell, or one past the last
    rows: Indices  # a row of each cell

    @classmethod
    def of(cls, terms: Fingerprints, n: Floats) -> Self:
        order, ascending = _in_order(terms)
        starts = np.append(True, ascending[1:] != ascending[:-1])
        if starts.all():
            return cls(np.zeros(len(terms), np.intp), np.empty(0, np.intp))
        codes, rows = np.empty_like(order), order[starts]
        codes[order] = starts.cumsum() - 1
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
        order, ascending = _in_order(marks)
        first = np.append(True, ascending[1:] != ascending[:-1])
        kept = order[first]
        return cls(ascending[first], a.take(kept), b.take(kept))

    def recall(self, marks: Fingerprints, a: Floats, b: Floats) -> None:
        """Write the kept priors into `a` and `b`, for the rows that were seen."""
        if not self.fingerprints.size:
            return
        rows, ascending = _in_order(marks)  # a search in order stays in cache
        places = np.searchsorted(self.fingerprints[:-1], ascending)
        found = self.fingerprints[places] == ascending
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
