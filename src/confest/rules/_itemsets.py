"""How many baskets hold each of many given sets of items."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from confest._frames.labels import NO_ITEM, Codes, Counts
from confest.rules._incidence import Incidence, row_arrays

_WORDS_AT_ONCE = 1 << 16


def count_itemsets(data: Incidence, itemsets: Codes) -> Counts:
    """A set is a row of positions in `data.labels`. It may repeat one; NO_ITEM is in no basket.

    Sets with the same rarest item are counted together, among that item's baskets alone, with a
    bit for each basket. Their other items are commoner, so those bits never outnumber the entries
    of the matrix.
    """
    counts = np.zeros(len(itemsets), dtype=np.int64)
    possible = np.flatnonzero((itemsets != NO_ITEM).all(axis=1))
    used = np.flatnonzero(np.bincount(itemsets[possible].ravel()))
    used = used[np.argsort(data.counts[used])]
    rank = np.zeros(len(data.labels), dtype=np.int32)
    rank[used] = np.arange(len(used))
    ranks = np.sort(rank[itemsets[possible]], axis=1)
    counts[possible] = data.counts[used[ranks[:, 0]]]

    several = np.flatnonzero(ranks[:, 0] != ranks[:, -1])
    several = several[np.argsort(ranks[several, 0])]
    places, ranks = possible[several], ranks[several]
    baskets = _Baskets(data, used)
    starts = np.flatnonzero(np.diff(ranks[:, 0], prepend=-1)).tolist()
    for start, end in pairwise([*starts, len(ranks)]):
        others = ranks[start:end, 1:]
        bits, rows = baskets.bits(ranks[start, 0], others)
        counts[places[start:end]] = _shared_bits(bits, rows)
    return counts


class _Baskets:
    """The baskets, by row and by column, with the given items only and numbered as given."""

    def __init__(self, data: Incidence, items: NDArray[np.intp]) -> None:
        matrix = data.matrix[:, items]
        self._starts, self._items = row_arrays(matrix)
        self._holder_starts, self._holders = row_arrays(matrix.tocsc())
        self._row_of = np.zeros(len(items), dtype=np.intp)

    def bits(self, held: int, items: Codes) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
        """Which of the baskets with `held` have each item: rows of bits, and each item's row."""
        holders = self._holders[self._holder_starts[held] : self._holder_starts[held + 1]]
        starts = self._starts[holders]
        lengths = self._starts[holders + 1] - starts
        ends = lengths.cumsum()
        entries = np.arange(ends[-1]) + (starts + lengths - ends).repeat(lengths)

        distinct = np.unique(items)
        self._row_of[distinct] = np.arange(1, len(distinct) + 1)  # Row 0 takes every other item.
        present = np.zeros((len(distinct) + 1, -(-len(holders) // 64) * 64), dtype=np.bool_)
        present[self._row_of[self._items[entries]], np.arange(len(holders)).repeat(lengths)] = True
        rows = self._row_of[items]
        self._row_of[distinct] = 0
        return np.packbits(present, axis=1).view(np.uint64), rows


def _shared_bits(bits: NDArray[np.uint64], rows: NDArray[np.intp]) -> Counts:
    """For each list of rows, how many bits are set in all of them."""
    counts = np.empty(len(rows), dtype=np.int64)
    step = max(1, _WORDS_AT_ONCE // (bits.shape[1] * rows.shape[1]))
    for start in range(0, len(rows), step):
        shared = np.bitwise_and.reduce(bits[rows[start : start + step].T])
        counts[start : start + step] = np.bitwise_count(shared).sum(axis=1)
    return counts
