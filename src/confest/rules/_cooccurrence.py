"""Counting and ordering pairs, a block of antecedents at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from confest._frames.labels import Codes, Counts
from confest._inputs.numbers import Floats
from confest._support.order import best_first
from confest.rules._incidence import Incidence

_STEPS_PER_BLOCK = 2**20


class Pairs(NamedTuple):
    antecedent: Codes
    consequent: Codes
    x: Counts
    score: Floats

    def take(self, rows: Any) -> "Pairs":
        return Pairs(*(column[rows] for column in self))


NO_PAIRS = Pairs(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.int64), np.empty(0))


def too_many(count: int, limit: int) -> ValueError:
    return ValueError(
        f"there are at least {count:,} pairs, more than the limit of {limit:,}. Ask for the top "
        "ones only, drop the longest baskets, or raise max_pairs if there are 80 bytes of memory "
        "for each pair"
    )


def best_pairs(blocks: Sequence[Pairs], top: int | None) -> Pairs:
    """Join blocks in which equal scores stand in label order, within and between blocks."""
    columns = list(zip(NO_PAIRS, *blocks, strict=True))
    order = best_first(np.concatenate(columns[-1]), top)
    return Pairs(*(np.concatenate(column)[order] for column in columns))  # One copy at a time.


class PairCounter:
    """How many baskets hold each pair, by sparse products of a bounded size."""

    def __init__(self, data: Incidence, consequents: NDArray[np.bool_]) -> None:
        baskets, repeats = data.distinct_baskets()
        self._baskets = baskets.astype(np.int32)
        weighted = self._baskets.copy()
        weighted.data = np.repeat(repeats, np.diff(baskets.indptr))
        self._holders = weighted.T.tocsr()
        if not consequents.all():
            self._baskets = self._baskets.copy()
            self._baskets.data *= consequents[self._baskets.indices]
            self._baskets.eliminate_zeros()
        self._consequents = consequents
        self._lengths = np.diff(self._baskets.indptr).astype(np.int64)
        self.steps: Counts = np.asarray(baskets.T @ self._lengths)  # Each antecedent's work.

    def __sizeof__(self) -> int:
        """Dask asks, to decide whether to move this or the tasks that read it."""
        return int(8 * (self._holders.nnz + self._baskets.nnz))

    def fewest_partners(self) -> Counts:
        """An item pairs with every other consequent in any one of its baskets, at the least."""
        longest: Counts = np.maximum.reduceat(
            self._lengths[self._holders.indices], self._holders.indptr[:-1]
        )
        return longest - self._consequents

    def blocks(self, antecedents: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
        # Each product also costs a pass over all items, which a block must outweigh.
        size = max(_STEPS_PER_BLOCK, 4 * len(self.steps))
        block_of = np.cumsum(self.steps[antecedents]) // size
        yield from np.split(antecedents, np.flatnonzero(np.diff(block_of)) + 1)

    def count(self, antecedents: NDArray[np.intp]) -> tuple[Codes, Codes, Counts]:
        """Antecedent, consequent and joint count, in label order."""
        # Transposing twice sorts each row in linear time.
        joint = (self._holders[antecedents] @ self._baskets).tocsc().tocsr()
        antecedent = np.repeat(antecedents.astype(np.int32), np.diff(joint.indptr))
        different = antecedent != joint.indices
        return (
            antecedent[different],
            joint.indices[different].astype(np.int32, copy=False),
            joint.data[different].astype(np.int64),
        )
