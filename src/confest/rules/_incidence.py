"""Which basket holds which item, read from each kind of input."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from confest._frames.labels import (
    NO_ITEM,
    Codes,
    Counts,
    as_python,
    clean,
    in_order,
    positions,
)
from confest._frames.series import encode_column, positive_rows
from confest._frames.tables import columns_of
from confest.rules._native import first_equal_rows, number_baskets, tidy_rows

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
    # Arrays that came from another Dask worker may start anywhere in its message.
    starts = np.require(matrix.indptr, np.int64, ["C", "A"])
    return starts, np.require(matrix.indices, np.int32, ["C", "A"])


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


def _assemble_rows(lengths: Counts, items: Codes, names: Iterable[Any]) -> Incidence:
    """From baskets end to end, where an item is a position among the names, which all occur."""
    _check_basket_count(len(lengths))
    cleaned = [clean(name) for name in names]
    labels = in_order(cleaned)
    starts = np.concatenate([[0], np.cumsum(lengths)])
    starts, columns = tidy_rows(starts, items, positions(cleaned, labels))
    if len(columns) <= MAX_BASKETS:  # SciPy would widen the columns to match the starts.
        starts = starts.astype(np.int32)
    present = np.ones(len(columns), dtype=np.bool_)
    shape = len(lengths), len(labels)
    return Incidence(labels, sparse.csr_array((present, columns, starts), shape=shape))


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
    lengths, items, names = number_baskets(baskets, _items_of)
    if _are_one_hot_rows(set(names), lengths):
        raise TypeError(
            "these rows hold only 0 and 1, or False and True, so they look like a one-hot table; "
            "use Transactions.from_one_hot, or pass sets if 0 and 1 are items"
        )
    return _assemble_rows(lengths, items, names)


def encode_lines(column: Any) -> tuple[NDArray[np.integer], list[Hashable]]:
    return encode_column(column, "pass a column of lists to Transactions.from_baskets")


def _positive_rows(name: Hashable, column: Any) -> NDArray[np.integer]:
    advice = "A table with item names in its cells goes to Transactions.from_order_lines"
    return positive_rows(name, column, advice)


class LineColumns(NamedTuple):
    """The names of the columns in a table of order lines. There is at most one quantity."""

    basket: Sequence[Hashable]
    item: Sequence[Hashable]
    quantity: Sequence[Hashable]

    @property
    def names(self) -> list[Hashable]:
        return [*self.basket, *self.item, *self.quantity]


def _basket_numbers(keys: Sequence[Any]) -> NDArray[np.integer]:
    """A number for each combination of the keys' values, and NO_ITEM where one is missing."""
    spellings, labels = encode_lines(keys[-1])
    last: Codes = positions(labels, dict.fromkeys(b for b in labels if b is not None))[spellings]
    if len(keys) == 1:
        return last
    others = _basket_numbers(keys[:-1])
    _, both = np.unique(others * np.int64(len(labels)) + last, return_inverse=True)
    return np.where((others == NO_ITEM) | (last == NO_ITEM), NO_ITEM, both)


def read_order_lines(table: Any, lines: LineColumns) -> Incidence:
    columns = dict(columns_of(table, lines.names))
    keys = _basket_numbers([columns[name] for name in lines.basket])
    bought: Any = slice(None)
    for name in lines.quantity:
        bought = _positive_rows(name, columns[name])
    keys = keys[bought]
    entries = []
    item_labels: list[Hashable] = []
    for name in lines.item:
        codes, labels = encode_lines(columns[name])
        codes = codes[bought]
        named = np.array([label is not None for label in labels], dtype=np.bool_)
        usable = (keys != NO_ITEM) & named[codes]
        entries.append((keys[usable], np.add(codes[usable], len(item_labels), dtype=np.intp)))
        item_labels += labels
    baskets, items = map(np.concatenate, zip(*entries, strict=True))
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
