"""What may stand in the square brackets after a table of rules."""

import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_ROWS_AT_ONCE = 16_384


def check_column(name: str, columns: Sequence[str]) -> None:
    if name not in columns:
        raise KeyError(f"there is no column {name!r}; the columns are {', '.join(columns)}")


def is_one_row(key: Any) -> bool:
    return not isinstance(key, slice) and np.ndim(key) == 0


def chosen_rows(key: Any) -> slice | NDArray[Any]:
    """The key as an index that leaves a column a column."""
    if isinstance(key, slice):
        return key
    if is_one_row(key):
        return np.array([operator.index(key)])
    is_cell = isinstance(key, tuple)  # rules[0, 1] would otherwise be two rows.
    rows = np.asarray(key, dtype=None if len(key) else np.intp)
    if is_cell or rows.ndim != 1 or rows.dtype.kind not in "biu":
        raise TypeError(
            "choose rules by a slice, a mask or positions, or one column by its name; "
            "for several columns, use to_pandas()"
        )
    return rows


def row_blocks(length: int) -> Iterator[slice]:
    """Rows a few at a time, so that iterating makes few Python objects at once."""
    return (slice(start, start + _ROWS_AT_ONCE) for start in range(0, length, _ROWS_AT_ONCE))
