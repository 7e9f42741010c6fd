"""The columns that put rows into groups or categories."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from confest._frames.tables import Table, select, with_arrays, with_groupable_columns

# Working columns: where a row, or a group's first row, stood in the input; and where the first row
# of its category did.
POSITION = "__confest_position"
CATEGORY = "__confest_category"


def key_columns(table: Table, names: Sequence[str], argument: str) -> Table:
    """These columns alone, fit to group by."""
    for name in names:
        if not table.implementation.is_polars():
            if table.get_column(name).dtype.is_nested():
                raise TypeError(
                    f"column {name!r} holds lists or records; {argument}= needs plain values"
                )
        elif name == "*" or (name.startswith("^") and name.endswith("$")):
            raise ValueError(f"Polars reads the name {name!r} as a pattern; rename that column")
    return nw.maybe_reset_index(with_groupable_columns(select(table, names)))


def first_of_category(
    table: Table, names: Sequence[str], positions: NDArray[np.int64]
) -> NDArray[np.int64]:
    """For each row, the least position among the rows that agree with it in these columns."""
    keys = key_columns(table, names, "within")
    if not len(table):
        return positions
    if table.implementation.is_polars():
        least = nw.col(POSITION).min().over(*names)
        firsts = with_arrays(keys, {POSITION: positions}).select(least)
        return np.asarray(firsts.get_column(POSITION).to_numpy())
    numbers, *others = (_numbered(keys.get_column(name)) for name in names)
    for other in others:
        numbers = np.unique(numbers * (other.max() + 1) + other, return_inverse=True)[1]
    first = np.full(numbers.max() + 1, positions.max())
    np.minimum.at(first, numbers, positions)
    return first[numbers]


def _numbered(column: nw.Series[Any]) -> NDArray[np.int64]:
    """A small number for each value of a pandas or Arrow column, a missing one among them."""
    if column.implementation.is_pyarrow():
        from confest._frames import arrow

        return arrow.numbered(column.to_native())
    return np.asarray(column.to_native().factorize()[0], np.int64) + 1
