"""What a table and a column are."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import Floats
from confest._inputs.pairing import paired_counts
from confest._support.spelling import did_you_mean, listed

Table: TypeAlias = nw.DataFrame[Any]


def as_table(native: Any) -> Table:
    table: Table = nw.from_native(native, eager_only=True)
    return table


def require_columns(columns: Sequence[str], wanted: Sequence[tuple[str, str]]) -> None:
    """Refuse, by its argument's name, any (argument, column) that the table lacks."""
    for argument, name in wanted:
        if not isinstance(name, str | int):
            raise TypeError(f"{argument}= takes a column's name, not a {type(name).__name__}")
        if name not in columns:
            raise ValueError(
                f"{argument}={name!r} is not a column of the table{did_you_mean(name, columns)}; "
                f"it has {listed(columns)}"
            )


def read_counts(table: Table, trials: str, successes: str) -> tuple[Floats, Floats]:
    """Two columns as checked counts, NaN in both where either is missing."""
    n, x = column_numbers(table.get_column(trials)), column_numbers(table.get_column(successes))
    try:
        return paired_counts(n, x)
    except (TypeError, ValueError) as error:
        error.args = (f"with trials={trials!r} and successes={successes!r}: {error}",)
        raise


def column_numbers(column: nw.Series[Any]) -> NDArray[Any]:
    """A column's numbers, not yet checked, with NaN for missing ones."""
    if column.null_count() == len(column):  # such a column has whatever type its reader guessed
        return np.full(len(column), np.nan)
    if column.dtype == nw.Object:
        return column.to_numpy()
    if not (column.dtype.is_numeric() or column.dtype == nw.Boolean):
        raise TypeError(
            f"column {column.name!r} holds {column.dtype} values; convert it to numbers first"
        )
    if column.dtype in (nw.Int64, nw.UInt64) and not column.null_count():
        # A cast could round a count into range.
        return column.to_numpy()
    return column.cast(nw.Float64).to_numpy()


def with_arrays(table: Table, arrays: dict[str, NDArray[Any]]) -> Table:
    """Add columns by position."""
    return table.with_columns(
        nw.new_series(name, values, backend=table.implementation) for name, values in arrays.items()
    )
