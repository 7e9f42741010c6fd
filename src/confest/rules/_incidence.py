"""Which basket holds which item, read from each kind of input."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_pandas_dataframe
from numpy.typing import NDArray
from scipy import sparse

from confest._inputs.labels import (
    NO_ITEM,
    Codes,
    Counts,
    clean,
    in_order,
    numbering,
    positions,
)
from confest.rules._native import first_equal_rows

MAX_BASKETS = 2**31 - 1


@dataclass(frozen=True)
class Incidence:
    """A baskets-by-items matrix with sorted rows. Every item occurs; labels are in order."""

    labels: tuple[Hashable, ...]
    matrix: "sparse.csr_array[np.bool_, tuple[int, int]]"

    @property
    def n_baskets(self) -> int:
        return self.matrix.shape[0]

    @cached_property
    def counts(self) -> Counts:
        """How many baskets hold each item."""
        counts = np.bincount(self.matrix.indices, minlength=len(self.labels)).astype(np.int64)
        counts.flags.writeable = False
        return counts

    def distinct_baskets(self) -> tuple["sparse.csr_array[np.bool_, tuple[int, int]]", Codes]:
        """Each different basket once, and how often it occurs."""
        repeats = np.bincount(first_equal_rows(*row_arrays(self.matrix)))
        kept = np.flatnonzero(repeats)
        return self.matrix[kept], repeats[kept].astype(np.int32)


def row_arrays(matrix: Any) -> tuple[Counts, Codes]:
    """A compressed matrix's offsets and indices, in the types that compiled code takes."""
    return matrix.indptr.astype(np.int64, copy=False), matrix.indices.astype(np.int32, copy=False)


def _check_basket_count(n_baskets: int) -> None:
    if n_baskets > MAX_BASKETS:
        raise ValueError(
            f"{n_baskets:,} baskets are more than the {MAX_BASKETS:,} that one machine takes; "
            "pass a Dask collection to pairs"
        )


def _assemble(
    baskets: NDArray[np.integer], items: NDArray[np.integer], n_baskets: int, names: Iterable[Any]
) -> Incidence:
    """From (basket, item) entries, where an item is a position among the names as they came."""
    _check_basket_count(n_baskets)
    cleaned = [clean(name) for name in names]
    labels = in_order(cleaned[i] for i in np.flatnonzero(np.bincount(items)).tolist())
    columns = positions(cleaned, labels)[items]
    named = columns != NO_ITEM
    rows, columns = baskets[named].astype(np.int32, copy=False), columns[named]
    present = np.ones(len(rows), dtype=np.bool_)
    matrix = sparse.csr_array((present, (rows, columns)), shape=(n_baskets, len(labels)))
    return Incidence(labels, matrix)


def as_python(values: Any) -> Any:
    """Iterating a Polars or Arrow column would give that library's wrappers, not the values."""
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, method):
            return getattr(values, method)()
    return values


def _is_quantity(value: Any) -> bool:
    """A number, a boolean or a missing value."""
    if isinstance(value, Real | Decimal | np.bool_):
        return True
    return not isinstance(value, Collection) and clean(value) is None


def _items_of(basket: Any, position: int) -> Iterable[Any]:
    basket = as_python(basket)
    if isinstance(basket, str | bytes) or not isinstance(basket, Iterable):
        if clean(basket) is None:
            return ()
        raise TypeError(
            f"basket {position} is {basket!r:.60}, not a list of items. Split text into items "
            "first, as in Transactions.from_baskets(line.split(',') for line in lines); for one "
            "item a row, use Transactions.from_order_lines"
        )
    if not isinstance(basket, Mapping):
        return basket
    if not all(map(_is_quantity, basket.values())):
        raise TypeError(
            f"basket {position} is a mapping, but not from items to quantities; "
            "put records in a table and use Transactions.from_order_lines"
        )
    return [item for item, quantity in basket.items() if clean(quantity) and quantity > 0]


def _are_one_hot_rows(values: Collection[Any], lengths: Counts) -> bool:
    if not (0 in values and 1 in values and lengths.min() == lengths.max()):
        return False
    if any(clean(value) not in (0, 1, None) for value in values):
        return False
    return lengths[0] > 2 or any(isinstance(value, bool | np.bool_) for value in values)


def read_baskets(baskets: Any) -> Incidence:
    baskets = baskets.values() if isinstance(baskets, Mapping) else as_python(baskets)
    if isinstance(baskets, str | bytes) or not isinstance(baskets, Iterable):
        raise TypeError(
            f"expected baskets of items, not {baskets!r:.60}; read a file first, as in "
            "Transactions.from_baskets(csv.reader(file))"
        )
    codes = numbering()
    code_of = codes.__getitem__
    items: list[int] = []
    ends = [0]
    for basket in baskets:
        if type(basket) not in (list, tuple, set, frozenset):
            basket = _items_of(basket, len(ends) - 1)
        try:
            items.extend(map(code_of, basket))
        except TypeError as error:
            raise TypeError(
                f"basket {len(ends) - 1} holds something that can't be an item ({error}); "
                "use text, numbers or tuples"
            ) from error
        ends.append(len(items))
    lengths = np.diff(ends)
    if _are_one_hot_rows(codes, lengths):
        raise TypeError(
            "these rows hold only 0 and 1, or False and True, so they look like a one-hot table; "
            "use Transactions.from_one_hot, or pass sets if 0 and 1 are items"
        )
    rows = np.repeat(np.arange(len(ends) - 1, dtype=np.int32), lengths)
    return _assemble(rows, np.array(items, dtype=np.int32), len(ends) - 1, codes)


def is_collection(data: object) -> bool:
    """Whether this is one of Dask's collections, which Narwhals is never shown."""
    return hasattr(type(data), "__dask_graph__")


def is_table(data: object) -> bool:
    if is_collection(data):
        return hasattr(data, "columns") and getattr(data, "ndim", None) == 2
    return is_pandas_dataframe(data) or isinstance(
        nw.from_native(data, pass_through=True), nw.DataFrame | nw.LazyFrame
    )


def columns_of(table: Any, names: Sequence[Hashable] | None = None) -> list[tuple[Any, Any]]:
    """The (name, native column) pairs of a table: all of them, or the named ones."""
    if is_pandas_dataframe(table):  # Narwhals refuses repeated names, which one-hot tables have.
        columns = list(table.items())
    elif is_table(table):
        frame = nw.from_native(table)
        if isinstance(frame, nw.LazyFrame):
            if names is not None:
                check_columns(names, frame.collect_schema().names())
                frame = frame.select(list(map(str, names)))
            frame = frame.collect()
        columns = [(column.name, column.to_native()) for column in frame.iter_columns()]
    else:
        raise TypeError(f"expected a pandas, Polars, Arrow or Dask table, not {type(table)}")
    if names is None:
        return columns
    check_columns(names, [name for name, _ in columns])
    return [(name, dict(columns)[name]) for name in names]


def check_columns(names: Sequence[Hashable], available: Sequence[Hashable]) -> None:
    for name in names:
        if not isinstance(name, Hashable):
            raise TypeError(f"name one column, not {name!r}; join several into one first")
    if len(set(names)) < len(names):
        raise ValueError(f"basket, item and quantity must be different columns, not {list(names)}")
    for name in names:
        if available.count(name) != 1:
            fault = "more than one column" if name in available else "no column"
            raise ValueError(f"the table has {fault} {name!r}; its columns are {list(available)}")


def _series(column: Any) -> nw.Series[Any]:
    series: nw.Series[Any] = nw.from_native(column, series_only=True)
    return series


def encode_column(column: Any) -> tuple[NDArray[np.integer], list[Hashable]]:
    """Number the values of a column, and give each number's clean label."""
    series = _series(column)
    if series.dtype.is_integer() and not series.null_count():
        values, numbers = np.unique(series.to_numpy(), return_inverse=True)
        return numbers, values.tolist()
    codes = numbering()
    try:
        numbers = np.fromiter(map(codes.__getitem__, series.to_list()), np.int64, len(series))
    except TypeError as error:
        raise TypeError(
            f"a column of order lines holds more than one value a row ({error}); "
            "pass a column of lists to Transactions.from_baskets"
        ) from error
    return numbers, [clean(value) for value in codes]


def _positive_rows(name: Hashable, column: Any) -> NDArray[np.integer]:
    """The rows where a column of quantities is above zero."""
    stored = getattr(column, "array", None)
    if stored is not None and hasattr(stored, "sp_values"):  # A pandas sparse column.
        if clean(stored.fill_value) in (None, 0) and stored.sp_values.dtype.kind in "biuf":
            return np.asarray(stored.sp_index.indices[stored.sp_values > 0])
        column = column.sparse.to_dense()
    series = _series(column)
    if series.dtype.is_numeric() or series.dtype == nw.Boolean:
        return np.flatnonzero(series.cast(nw.Float64).fill_null(0).to_numpy() > 0)
    values = [clean(value) or 0 for value in series.to_list()]
    for row, value in enumerate(values):
        if not isinstance(value, Real | Decimal):
            raise TypeError(
                f"column {name!r} must hold quantities or booleans, but row {row} is "
                f"{value!r:.60}; convert or drop the column. A table with item names in its "
                "cells goes to Transactions.from_order_lines"
            )
    return np.flatnonzero(np.array(values, dtype=np.float64) > 0)


def read_order_lines(table: Any, names: Sequence[Hashable]) -> Incidence:
    """The names are those of the basket, the item and, if there is one, the quantity column."""
    (_, basket), (_, item), *quantity = columns_of(table, names)
    basket = _series(basket)
    if basket.implementation.is_polars() and getattr(basket.dtype, "time_unit", "") == "ns":
        basket = basket.cast(nw.Int64)  # Polars would round the times to microseconds.
    spellings, basket_labels = encode_column(basket)
    items, item_labels = encode_column(item)
    baskets = positions(basket_labels, dict.fromkeys(b for b in basket_labels if b is not None))
    baskets = baskets[spellings]
    if quantity:
        bought = _positive_rows(*quantity[0])
        baskets, items = baskets[bought], items[bought]
    named = np.array([label is not None for label in item_labels], dtype=np.bool_)
    usable = (baskets != NO_ITEM) & named[items]
    baskets, items = baskets[usable], items[usable]
    occurs = np.bincount(baskets) > 0
    return _assemble(np.cumsum(occurs)[baskets] - 1, items, int(occurs.sum()), item_labels)


def read_one_hot(table: Any) -> Incidence:
    columns = columns_of(table)
    if not columns:
        return read_baskets([])
    rows = [_positive_rows(name, column) for name, column in columns]
    items = np.repeat(np.arange(len(rows)), [len(holding) for holding in rows])
    return _assemble(np.concatenate(rows), items, len(columns[0][1]), [name for name, _ in columns])


def read_matrix(matrix: Any, labels: Sequence[Any] | None) -> Incidence:
    is_sparse: bool = sparse.issparse(matrix)
    if not is_sparse:
        matrix = np.ma.filled(matrix, 0)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise TypeError(
            "expected a two-dimensional matrix of quantities or booleans, not shape "
            f"{matrix.shape} of {matrix.dtype}; lists of items go to Transactions.from_baskets"
        )
    n_baskets, n_items = matrix.shape
    _check_basket_count(n_baskets)
    if labels is not None and len(labels) != n_items:
        raise ValueError(f"the matrix has {n_items} columns but there are {len(labels)} labels")
    # Comparing sums a sparse matrix's repeated entries in place, so it works on a copy.
    baskets, items = ((matrix.copy() if is_sparse else matrix) > 0).nonzero()
    if labels is not None:
        return _assemble(baskets, items, n_baskets, labels)
    used, items = np.unique(items, return_inverse=True)  # Hashed features have few columns in use.
    return _assemble(baskets, items, n_baskets, used)
