"""The positive counts of a distribution or a table, read without filling in a sparse one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._frames.count_table import CountTable
from confest._frames.symbols import (
    Labelled,
    PerSymbol,
    is_sparse,
    is_sparse_frame,
    labelled_like,
    read_counts,
    refuse_count,
)
from confest._inputs.counts import first_non_count
from confest._inputs.numbers import Floats, as_doubles, as_numbers


@dataclass(slots=True)
class Cells:
    """Each positive count with its row and column, row after row. One distribution is row 0."""

    counts: Floats
    rows: NDArray[np.integer]
    columns: NDArray[np.integer]
    shape: tuple[int, ...]
    labels: Labelled  # Its values may be a stand-in, with the right number of dimensions.

    def describe(self, at: int) -> str:
        """Name a cell for an error message."""
        symbol = self.labels.symbol(int(self.columns[at]))
        return f"symbol {symbol!r}{self.labels.in_row(int(self.rows[at]))}"


def read_cells(source: PerSymbol) -> Cells:
    """Read and check counts as `read_counts` does."""
    if isinstance(source, CountTable):
        return _stored_cells(source.counts, labelled_like(source, np.empty((0, 0))))
    frame: Any = source
    if is_sparse_frame(frame) and all(kind.fill_value == 0 for kind in frame.dtypes):
        labels = Labelled(np.empty((0, 0)), frame.columns, frame.index)
        return _stored_cells(frame.sparse.to_coo(), labels)
    if is_sparse(frame) and frame.ndim <= 2 and frame.shape[-1]:
        return _stored_cells(frame, Labelled(np.empty((0,) * frame.ndim)))
    dense = read_counts(source)
    rows, columns = np.nonzero(dense.table)
    return Cells(dense.table[rows, columns], rows, columns, dense.values.shape, dense)


def _stored_cells(matrix: Any, labels: Labelled) -> Cells:
    stored = matrix.tocoo(copy=True)
    # Before repeats are summed, which could overflow a small integer type.
    stored.data = as_doubles(as_numbers(stored.data, "counts"))
    stored.sum_duplicates()
    stored.eliminate_zeros()
    order = np.argsort(stored.row, kind="stable")
    cells = Cells(stored.data[order], stored.row[order], stored.col[order], matrix.shape, labels)
    if (at := first_non_count(cells.counts)) is not None:
        refuse_count(cells.describe(at), cells.counts[at])
    return cells
