"""What a table is, how its columns are named, and how its rows are taken."""

import sys
from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from confest._support.forks import fork_waits
from confest._support.spelling import did_you_mean, listed

Table: TypeAlias = nw.DataFrame[Any]
SCORE = "score"  # the column that a ranking adds
DETAILS = ("estimate", "lower", "upper", "prior_a", "prior_b")  # and those that it may add
_MANY_COLUMNS = 32  # pandas warns of a hundred that were added one by one, until a copy joins them
_UNGROUPABLE = ("dictionary<", "string_view", "binary_view")


@fork_waits()  # Narwhals imports its backends on first use
def as_table(native: Any) -> Table:
    table: Table = nw.from_native(native, eager_only=True)
    return table


@fork_waits()
def maybe_table(data: Any) -> Table | nw.LazyFrame[Any] | None:
    """An eager or a lazy table. None for anything else, Dask's collections included."""
    if _is_narwhals(data):  # Narwhals 2.14 passes another namespace's frame through as it is
        data = data.to_native()
    # Narwhals is handing Dask over to a plug-in, so it gets to see only the partitions.
    table = None if is_collection(data) else nw.from_native(data, pass_through=True)
    return table if isinstance(table, nw.DataFrame | nw.LazyFrame) else None


def batch_reader(data: Any) -> Any:
    """A reader of Arrow's stream interface. None if that gives no table."""
    if (table := maybe_table(data)) is not None:
        data = table.to_native()
        # Ibis' stream interface fetches the whole table first, but its batches fail on DuckDB 2.
        if table.implementation.is_ibis() and data.get_backend().name != "duckdb":
            return data.to_pyarrow_batches()
    if not hasattr(type(data), "__arrow_c_stream__"):
        return None
    import pyarrow as pa

    try:
        return pa.RecordBatchReader.from_stream(data)
    except pa.ArrowInvalid:  # a single column has the interface too
        return None


def like(given: object, native: Any) -> Any:
    """A result for the table that was given: a frame of plain Narwhals gets one back."""
    if type(given).__module__ == "narwhals.dataframe":
        return sys.modules["narwhals"].from_native(native)
    return native


def is_collection(data: object) -> bool:
    """Whether this is one of Dask's collections."""
    return hasattr(type(data), "__dask_graph__")


def is_dask_table(data: object) -> bool:
    return is_collection(data) and hasattr(data, "columns") and getattr(data, "ndim", None) == 2


def is_table(data: object) -> bool:
    return is_dask_table(data) or _is_pandas(data) or maybe_table(data) is not None


def is_boolean_table(table: Any) -> bool:
    if _is_pandas(table) or is_dask_table(table):
        return all(dtype.kind == "b" for dtype in table.dtypes)
    return all(dtype == nw.Boolean for dtype in nw.from_native(table).collect_schema().dtypes())


def _is_narwhals(data: object) -> bool:
    return hasattr(type(data), "to_native")


def _is_pandas(data: object) -> bool:
    """Asked before Narwhals is, since that refuses repeated column names."""
    return not _is_narwhals(data) and nw.dependencies.is_pandas_dataframe(data)


def columns_of(data: Any, names: Sequence[Hashable] | None = None) -> list[tuple[Any, Any]]:
    """The (name, native column) pairs of a table: all of them, or the named ones."""
    if _is_pandas(data):
        columns = list(data.items())
    elif (table := maybe_table(data)) is not None:
        if isinstance(table, nw.LazyFrame):
            if names is not None:
                check_columns(table.collect_schema().names(), names)
                table = table.select(list(map(str, names)))
            table = table.collect()
        columns = [(column.name, column.to_native()) for column in table.iter_columns()]
    else:
        raise TypeError(f"expected a pandas, Polars, Arrow or Dask table, not {type(data)}")
    if names is None:
        return columns
    check_columns([name for name, _ in columns], names)
    return [(name, dict(columns)[name]) for name in names]


def as_names(columns: Any) -> tuple[str, ...]:
    if columns is None:
        return ()
    # Such as frame.columns[:2], but not a Series, which would hold the keys themselves.
    if nw.dependencies.is_pandas_index(columns) or isinstance(columns, np.ndarray):
        columns = columns.tolist()
    several = isinstance(columns, Sequence) and not isinstance(columns, str)
    return tuple(columns) if several else (columns,)


def check_columns(
    columns: Sequence[Hashable], names: Sequence[Hashable], arguments: Sequence[str] = ()
) -> None:
    """Refuse names that do not each pick a column of their own. `arguments` gave the names."""
    roles: dict[Hashable, str] = {}
    for name, argument in zip(names, arguments or [""] * len(names), strict=True):
        check_column(columns, name, argument)
        if name in roles:
            given = f", as {roles[name]}= and as {argument}=" if argument else ""
            raise ValueError(f"column {name!r} is given twice{given}; choose different columns")
        roles[name] = argument


def check_column(
    columns: Sequence[Hashable], name: object, argument: str = "", hint: str = ""
) -> None:
    """Refuse a name that does not pick exactly one column."""
    found = list(columns).count(name) if isinstance(name, Hashable) else None
    if found is None or (name is None and not found):
        raise TypeError(
            f"{f'{argument}=' if argument else 'this'} takes a column's name, "
            f"not a {type(name).__name__}; name one column"
        )
    if found > 1:
        raise ValueError(f"{found} columns are named {name!r}; rename all but one")
    if not found:
        fault = f"{argument}={name!r} is not a column of the table"
        raise ValueError(
            f"{fault if argument else f'there is no column {name!r}'}"
            f"{did_you_mean(name, columns)}; the columns are {listed(columns)}{hint}"
        )


def select(table: Table, names: Sequence[str]) -> Table:
    """By position, since a numbered pandas column would be taken for one anyway."""
    return table[:, [table.columns.index(name) for name in names]]


@fork_waits()  # PyArrow imports its bridge to pandas on first use
def with_arrays(table: Table, arrays: dict[str, NDArray[Any]]) -> Table:
    """Add columns by position."""
    table = table.with_columns(
        nw.new_series(name, values, backend=table.implementation) for name, values in arrays.items()
    )
    if len(arrays) > _MANY_COLUMNS and table.implementation.is_pandas():
        return as_table(table.to_native().copy())
    return table


def take_rows(table: Table, rows: NDArray[np.intp]) -> Table:
    """The rows at these positions, in this order."""
    native = table.to_native()
    if table.implementation.is_pyarrow():
        from confest._frames import arrow

        return as_table(arrow.take_rows(native, rows))
    if _is_pandas(native):
        return as_table(_take_pandas_rows(native, rows))
    with fork_waits():  # Polars imports numpy.ma on first use
        return table[rows]


def with_groupable_columns(table: Table) -> Table:
    """Arrow dictionaries and views inside a pandas table, in a form that pandas can group by."""
    native = table.to_native()
    if _is_pandas(native) and any(str(dtype).startswith(_UNGROUPABLE) for dtype in native.dtypes):
        return take_rows(table, np.arange(len(table)))
    return table


def has_arrow_dictionary(table: Table) -> bool:
    """Whether a pandas table has a column of Arrow's categories."""
    return any(str(dtype).startswith("dictionary") for dtype in table.to_native().dtypes)


def _take_pandas_rows(frame: Any, rows: NDArray[np.intp]) -> Any:
    """Columns that pandas holds in Arrow chunks are taken as Arrow's own are."""
    import pandas as pd

    in_arrow = np.array([isinstance(dtype, pd.ArrowDtype) for dtype in frame.dtypes])
    if not in_arrow.any():
        return frame.take(rows)
    import pyarrow as pa

    from confest._frames import arrow

    taken = frame.iloc[:, ~in_arrow].take(rows)
    for place in np.flatnonzero(in_arrow).tolist():
        held = pa.table({"": frame.iloc[:, place].array.__arrow_array__()})
        column = arrow.take(arrow.without_views(held).column(0), rows)
        taken.insert(place, frame.columns[place], pd.arrays.ArrowExtensionArray(column))
    return taken.set_axis(frame.columns, axis=1)
