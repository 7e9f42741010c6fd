"""Counting, scoring and ordering pairs, a block of antecedents at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from confest._frames.labels import Codes, Counts
from confest._inputs.estimator import scores_of
from confest._inputs.numbers import Floats
from confest._support.order import best_first
from confest.estimators import Estimator
from confest.rules._incidence import Incidence

_STEPS_PER_BLOCK = 2**20
_LONGEST_TABULATED = 1024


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


def scored(
    antecedent: Codes, consequent: Codes, x: Counts, item_counts: Counts, estimator: Estimator
) -> Pairs:
    """Score the pairs, and drop those that the estimator declines."""
    found = Pairs(antecedent, consequent, x, scores_of(estimator, item_counts[antecedent], x))
    declined = np.isnan(found.score)
    return found.take(~declined) if declined.any() else found


def best_pairs(blocks: Sequence[Pairs], top: int | None) -> Pairs:
    """Join blocks in which equal scores stand in label order, within and between blocks."""
    columns = list(zip(NO_PAIRS, *blocks, strict=True))
    order = best_first(np.concatenate(columns[-1]), top)
    return Pairs(*(np.concatenate(column)[order] for column in columns))  # One copy at a time.


class PairCounter:
    """How many baskets hold each pair, by sparse products of a bounded size."""

    def __init__(self, data: Incidence) -> None:
        baskets, repeats = data.distinct_baskets()
        lengths = np.diff(baskets.indptr).astype(np.int64)
        self._baskets = baskets.astype(np.int32)
        weighted = self._baskets.copy()
        weighted.data = np.repeat(repeats, lengths)
        self._holders = weighted.T.tocsr()
        self.steps: Counts = np.asarray(baskets.T @ lengths)  # Each antecedent's work.
        self._lengths = lengths

    def fewest_pairs(self, antecedents: NDArray[np.bool_]) -> int:
        """An item pairs with everything else in its longest basket, at the least."""
        longest = np.maximum.reduceat(
            self._lengths[self._holders.indices], self._holders.indptr[:-1]
        )
        return int((longest[antecedents] - 1).sum())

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


def score_range(estimator: Estimator, item_counts: Counts) -> tuple[Floats, NDArray[np.bool_]]:
    """For each antecedent, the best score it could get, and whether it is sure to get a score.

    Nothing is assumed of the estimator, so it is tried at every x. That is done for rare items
    only, which are the ones that fill enormous baskets. The best is NaN when no x has a score.
    """
    best = np.full(len(item_counts), np.inf)
    always_scored = np.zeros(len(item_counts), dtype=np.bool_)
    rare = item_counts <= _LONGEST_TABULATED
    if rare.any():
        distinct, which = np.unique(item_counts[rare], return_inverse=True)
        starts = np.cumsum(distinct) - distinct
        x = np.arange(1, distinct.sum() + 1) - np.repeat(starts, distinct)
        table = scores_of(estimator, np.repeat(distinct, distinct), x)
        best[rare] = np.fmax.reduceat(table, starts)[which]
        always_scored[rare] = ~np.isnan(np.maximum.reduceat(table, starts))[which]
    return best, always_scored
