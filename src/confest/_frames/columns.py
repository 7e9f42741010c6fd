"""The values of a pandas, Polars or Arrow column, read without a cast that would change them."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import MOST_TRIALS, Floats, as_float, with_missing
from confest._support.forks import fork_waits

# Their columns are queries. Some run when NumPy asks for their values, each in an order of its own.
_QUERY_ENGINES = {"_duckdb", "bigframes", "daft", "duckdb", "ibis", "pyspark", "snowflake"}


def refuse_query(column: Any) -> None:
    kind = type(column)
    library = kind.__module__.partition(".")[0]
    if (
        library in _QUERY_ENGINES
        or kind.__name__ == "LazyFrame"
        or (library, kind.__name__) == ("narwhals", "Expr")
    ):
        raise TypeError(
            f"this {kind.__name__} from {library.lstrip('_')} is a query, whose rows cannot be "
            "paired with others; fetch the table once and pass its columns, or give it to rank"
        )


def column_values(column: Any) -> NDArray[Any]:
    """One column's values, not yet checked, with NaN for missing numbers.

    Decimals become the nearest double, categories are decoded, and no count is rounded into range.
    What is not a number is left for `as_numbers` to refuse.
    """
    for module, names, read in _READERS:
        if isinstance(column, imported_types(module, names)):
            return read(column)
    refuse_query(column)
    return np.asarray(column)


def imported_types(module: str, names: str) -> tuple[type[Any], ...]:
    """A library that has not been imported cannot have made an argument."""
    # Another thread may be in the middle of the import.
    found = (getattr(sys.modules.get(module), name, None) for name in names.split())
    return tuple(kind for kind in found if kind is not None)


def is_masked(values: Any) -> bool:
    return isinstance(values, imported_types("numpy.ma", "MaskedArray"))


def frame_values(frame: Any) -> NDArray[Any]:
    """A pandas, Polars or Arrow table as a matrix, each column as `column_values` reads it."""
    if isinstance(frame, imported_types("polars", "DataFrame")):
        columns = [column_values(column) for column in frame.get_columns()]
    elif isinstance(frame, imported_types("pyarrow", "Table RecordBatch")):
        columns = [column_values(column) for column in frame.columns]
    elif frame.dtypes.nunique() == 1 and isinstance(frame.dtypes.iloc[0], np.dtype):
        return np.asarray(frame)
    else:
        columns = [column_values(column) for _, column in frame.items()]
    if len({column.dtype for column in columns}) > 1:
        columns = [with_missing(column, False) for column in columns]
    return np.column_stack(columns) if columns else np.empty(frame.shape)


def _from_pandas(column: Any) -> NDArray[Any]:
    import pandas as pd

    array = getattr(column, "array", column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _decoded(_from_pandas(array.categories), array.codes)
    if isinstance(column.dtype, pd.ArrowDtype):
        return _from_arrow(array.__arrow_array__())
    if isinstance(array, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray):
        kind = column.dtype.numpy_dtype
        return _with_nulls(array.to_numpy(kind, na_value=kind.type(0)), array.isna())
    return np.asarray(column)


def _from_polars(column: Any) -> NDArray[Any]:
    import polars as pl

    if column.dtype.is_decimal() or str(column.dtype) in ("Int128", "UInt128"):
        return _parsed(column.cast(pl.String).cast(pl.Float64).to_numpy(), column.item)
    if column.null_count() and (column.dtype.is_integer() or column.dtype == pl.Boolean):
        return with_missing(
            column.fill_null(strategy="zero").to_numpy(), column.is_null().to_numpy()
        )
    return np.asarray(column.to_numpy())


@fork_waits()  # PyArrow imports pandas and its own kernels on first use
def _from_arrow(column: Any) -> NDArray[Any]:
    import pyarrow as pa

    kind = column.type
    if column.null_count == len(column):
        return np.full(len(column), np.nan)
    if pa.types.is_dictionary(kind):
        parts = [
            _decoded(_from_arrow(c.dictionary), c.indices.cast(pa.int64()).fill_null(-1).to_numpy())
            for c in getattr(column, "chunks", [column])
        ]
        if len({part.dtype for part in parts}) > 1:
            parts = [with_missing(part, False) for part in parts]
        return np.concatenate(parts)
    if pa.types.is_decimal(kind):
        nearest = _from_arrow(column.cast(pa.large_string()).cast(pa.float64()))
        return _parsed(nearest, lambda at: column[at].as_py())
    if column.null_count and (pa.types.is_integer(kind) or pa.types.is_boolean(kind)):
        filled = column.fill_null(pa.scalar(0).cast(kind))
        return with_missing(_from_arrow(filled), np.asarray(column.is_null()))
    return np.asarray(column.to_numpy(zero_copy_only=False))


def _decoded(categories: NDArray[Any], codes: NDArray[Any]) -> NDArray[Any]:
    """A code of -1 is missing."""
    if not categories.size:
        return np.full(codes.shape, np.nan)
    return _with_nulls(categories[codes], codes < 0)


def _with_nulls(values: NDArray[Any], nulls: NDArray[np.bool_]) -> NDArray[Any]:
    return with_missing(values, nulls) if nulls.any() else values


def _parsed(nearest: Floats, exact: Callable[[int], Any]) -> Floats:
    """Finish reading decimals by way of their text: the libraries' own casts can be an ulp off."""
    at_limit = np.flatnonzero(nearest == MOST_TRIALS).tolist()
    if at_limit:
        nearest = nearest.copy()
        nearest[at_limit] = [as_float(exact(at), "the column") for at in at_limit]
    return nearest


_READERS = [
    ("pandas", "Series Index", _from_pandas),
    ("polars", "Series", _from_polars),
    ("pyarrow", "Array ChunkedArray", _from_arrow),
]
