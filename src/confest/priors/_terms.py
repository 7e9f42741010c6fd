"""The group columns that the model makes for itself: a covariate's bins, and pairs of columns."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from confest._frames.labels import NO_ITEM
from confest._inputs.numbers import Floats
from confest.priors._design import Indices

DENSE = 4  # possible cells a row, up to which counting them is faster than sorting
CELL_BITS = 32


class Factor(NamedTuple):
    """A group column, or with `edges` a covariate's bins. Missing values have the last bin."""

    column: int
    edges: Floats | None = None

    def codes(self, places: Sequence[NDArray[Any]], covariates: Sequence[Floats]) -> Indices:
        if self.edges is None:
            return places[self.column].astype(np.intp, copy=False)
        return np.append(self.edges, np.inf).searchsorted(covariates[self.column])  # NaN sorts last


class Term(NamedTuple):
    """One factor or two, and the cells that have a group, in ascending order.

    A cell is a factor's code, or for a pair the first code times 2**32 plus the second.
    """

    factors: tuple[Factor, ...]
    cells: NDArray[np.int64]

    @classmethod
    def of(cls, factors: tuple[Factor, ...], codes: Sequence[Indices]) -> tuple[Self, Indices]:
        """The term whose groups are the cells that occur, and each row's group."""
        joint, width = joined(codes)
        if joint.max() > DENSE * len(joint):
            cells, groups = np.unique(joint, return_inverse=True)
        else:
            occurs = np.bincount(joint) > 0
            cells, groups = np.flatnonzero(occurs), (occurs.cumsum() - 1).take(joint)
        return cls(factors, (cells // width << CELL_BITS) + cells % width), groups

    def places(self, places: Sequence[NDArray[Any]], covariates: Sequence[Floats]) -> Indices:
        """Each row's group, or NO_ITEM. An unseen label's code is negative, so is in no cell."""
        *first, cells = (factor.codes(places, covariates) for factor in self.factors)
        if first:
            cells = first[0] << CELL_BITS | cells
        found = self.cells[:-1].searchsorted(cells)
        return np.where(self.cells[found] == cells, found, NO_ITEM)


def joined(codes: Sequence[Indices]) -> tuple[Indices, int]:
    """One code for each row's cell, and the number of codes of the last factor."""
    width = int(codes[-1].max()) + 1
    return (codes[0] * width + codes[1] if len(codes) > 1 else codes[0]), width
