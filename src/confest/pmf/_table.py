"""Two columns of observations, counted."""

from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Any

import numpy as np

from confest._frames.columns import imported_types, is_masked, refuse_query
from confest._frames.count_table import CountTable
from confest._frames.labels import NO_ITEM, Codes, as_python, in_order, positions
from confest._frames.series import encode_column
from confest._support.forks import fork_waits

_ADVICE = "give a list, array or Series with one label for each observation"


def table(first: Any, second: Any) -> CountTable:
    """Count the pairs in two columns of observations.

    Parameters
    ----------
    first, second : list, array, or a column of pandas, Polars or Arrow
        One label for each observation, paired by position. Text is stripped, and 1.0 is 1. An
        observation is left out if either label is None, NaN or blank.

    Returns
    -------
    CountTable
        Sparse, with a row for each label of `first` and a column for each of `second`.

    Examples
    --------
    >>> from confest.pmf import table
    >>> counted = table(["rain", "sun", "rain", None], ["bus", "bike", "bus", "bus"])
    >>> counted
    <CountTable: 2 x 2 labels, 3 observations, 1 missing>
    >>> counted.rows, counted.columns, counted.counts.toarray().tolist()
    (('rain', 'sun'), ('bike', 'bus'), [[0, 2], [1, 0]])
    """
    with fork_waits():
        from scipy.sparse import csr_array

    (i, rows), (j, columns) = _encoded(first, "first"), _encoded(second, "second")
    if len(i) != len(j):
        raise ValueError(f"first has {len(i):,} observations and second {len(j):,}; {_ADVICE}")
    series = imported_types("pandas", "Series")
    if all(isinstance(c, series) for c in (first, second)) and not first.index.equals(second.index):
        raise ValueError(
            "the two Series have different indexes; align them, or pass .to_numpy() to pair "
            "by position"
        )
    kept = (i != NO_ITEM) & (j != NO_ITEM)
    if not kept.any():
        raise ValueError(f"no observation has both labels; {_ADVICE}")
    (i, rows), (j, columns) = _used(i[kept], rows), _used(j[kept], columns)
    counts = csr_array((np.ones(len(i), np.int64), (i, j)), shape=(len(rows), len(columns)))
    return CountTable(counts, rows, columns, len(kept) - len(i))


def _encoded(column: Any, name: str) -> tuple[Codes, tuple[Hashable, ...]]:
    """Each observation's place among the sorted labels."""
    refuse_query(column)
    if (
        isinstance(column, str | bytes | Mapping | Set)
        or not isinstance(column, Iterable)
        or len(getattr(column, "shape", [0])) != 1
    ):
        raise TypeError(f"{name} is this {type(column).__name__}, not one column; {_ADVICE}")
    if isinstance(column, imported_types("pyarrow", "Array")):
        import pyarrow as pa

        column = pa.chunked_array([column])
    elif isinstance(column, imported_types("xarray", "DataArray")):
        column = column.to_numpy()
    elif is_masked(column) or not isinstance(column, _column_types()):
        column = np.fromiter(as_python(column), dtype=object)
    codes, labels = encode_column(column, _ADVICE)
    ordered = in_order(labels)
    return positions(labels, ordered)[codes], ordered


def _column_types() -> tuple[type[Any], ...]:
    return (
        np.ndarray,
        *imported_types("pandas", "Series"),
        *imported_types("polars", "Series"),
        *imported_types("pyarrow", "ChunkedArray"),
    )


def _used(codes: Codes, labels: tuple[Hashable, ...]) -> tuple[Codes, tuple[Hashable, ...]]:
    """Drop the labels that stood only beside a missing one."""
    seen = np.bincount(codes) > 0
    places = np.cumsum(seen, dtype=np.int32) - 1
    return places[codes], tuple(labels[at] for at in np.flatnonzero(seen).tolist())
