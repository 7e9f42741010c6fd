"""What Arrow cannot reorder or group as it stands. Importing this module needs PyArrow."""

import os
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from confest._frames._native import number_texts
from confest._support.forks import fork_waits

# Arrow joins a column's chunks to take from it, and 32-bit offsets count 2**31 bytes or bits.
_MOST_BYTES_JOINED = 2**28
# Below one row in this many, visiting the chunks costs less than joining them.
_FEW_ROWS = 16


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def is_whole(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_boolean(kind))


@fork_waits()  # PyArrow imports its kernels on first use
def without_views(table: pa.Table) -> pa.Table:
    """Turn the string views that Polars hands over, which have no `take`, into plain strings."""
    schema = pa.schema((_retyped(f, _plain) for f in table.schema), table.schema.metadata)
    return table if schema.equals(table.schema) else table.cast(schema)


def _plain(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_string_view(kind):
        return pa.large_string()
    return pa.large_binary() if pa.types.is_binary_view(kind) else kind


def _retyped(field: pa.Field, change: Callable[[pa.DataType], pa.DataType]) -> pa.Field:
    """Change a field's type, or the types inside its lists, maps and records."""
    kind = field.type
    if pa.types.is_struct(kind):
        return field.with_type(pa.struct(_retyped(member, change) for member in kind))
    if pa.types.is_map(kind):
        key, item = _retyped(kind.key_field, change), _retyped(kind.item_field, change)
        return field.with_type(pa.map_(key, item, kind.keys_sorted))
    if pa.types.is_large_list(kind):
        return field.with_type(pa.large_list(_retyped(kind.value_field, change)))
    if pa.types.is_list(kind):
        return field.with_type(pa.list_(_retyped(kind.value_field, change)))
    if pa.types.is_fixed_size_list(kind):
        return field.with_type(pa.list_(_retyped(kind.value_field, change), kind.list_size))
    return field.with_type(change(kind))


def _wide(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind) and kind.index_type.bit_width < 32:
        return pa.dictionary(pa.int32(), kind.value_type, kind.ordered)
    return kind


def _combinable(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The same values, in chunks whose dictionaries Arrow can unite.

    Indices that suit each chunk's dictionary may be too narrow for all the labels together.
    """
    column = column.cast(_retyped(pa.field("", column.type), _wide).type)
    if not pa.types.is_dictionary(column.type):
        return column
    return pa.chunked_array(map(_without_null_label, column.chunks), column.type)


def _without_null_label(chunk: pa.DictionaryArray) -> pa.DictionaryArray:
    """Move a null from the dictionary to the indices."""
    if not chunk.dictionary.null_count:
        return chunk
    missing = np.asarray(chunk.dictionary.is_null())
    moved = pa.array(np.cumsum(~missing) - 1, chunk.type.index_type, mask=missing)
    return pa.DictionaryArray.from_arrays(
        moved.take(chunk.indices), chunk.dictionary.drop_null(), ordered=chunk.type.ordered
    )


@fork_waits()
def joined(tables: Sequence[pa.Table]) -> pa.Table:
    """One under another, where some may hold a column's numbers or indices in a wider type."""
    return pa.concat_tables(tables, promote_options="permissive")


@fork_waits()
def take_rows(table: pa.Table, rows: NDArray[np.intp]) -> pa.Table:
    columns = [take(column, rows) for column in table.columns]
    fields = (f.with_type(column.type) for f, column in zip(table.schema, columns, strict=True))
    return pa.Table.from_arrays(columns, schema=pa.schema(fields, table.schema.metadata))


def take(column: pa.ChunkedArray, rows: NDArray[np.intp]) -> pa.ChunkedArray:
    """``column.take(rows)``, whatever the column's size and its chunks' dictionaries."""
    try:
        return _take(column, rows)
    except pa.ArrowInvalid:
        return _take(_combinable(column), rows)


def _take(column: pa.ChunkedArray, rows: NDArray[np.intp]) -> pa.ChunkedArray:
    # A dictionary column is joined whole, so that the result keeps every category.
    if column.num_chunks <= 1 or pa.types.is_dictionary(column.type) or not len(column):
        return column.take(rows)
    can_join = pa.types.is_primitive(column.type) or _size(column) <= _MOST_BYTES_JOINED
    if can_join and len(rows) * _FEW_ROWS > len(column):
        return column.take(rows)
    parts = 1 + 2 * _size(column) * len(rows) // (len(column) * _MOST_BYTES_JOINED)
    blocks = np.array_split(rows, parts)
    return pa.chunked_array([c for block in blocks for c in _gather(column, block)], column.type)


def _gather(column: pa.ChunkedArray, rows: NDArray[np.intp]) -> Iterator[pa.Array]:
    """The values at `rows`, copied from the chunks that hold them into chunks of bounded size."""
    if not len(rows):
        return
    order = np.argsort(rows)
    rising = rows[order]
    starts = np.cumsum([0, *map(len, column.chunks)])
    cuts = np.searchsorted(rising, starts)
    pieces = pa.chunked_array(
        column.chunk(k).take(rising[cuts[k] : cuts[k + 1]] - starts[k])
        for k in np.flatnonzero(np.diff(cuts)).tolist()
    )
    if pieces.num_chunks == 1 or _size(pieces) <= _MOST_BYTES_JOINED:
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        yield from pieces.take(places).chunks
    else:  # these rows are far longer than the average
        del pieces
        for half in np.array_split(rows, 2):
            yield from _gather(column, half)


def _size(column: pa.ChunkedArray) -> int:
    return sum(chunk.nbytes for chunk in column.chunks)


@fork_waits()
def groups(keys: Sequence[pa.ChunkedArray]) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """Number the rows by these keys, in order of first appearance; and each number's first row."""
    numbers, *others = map(numbered, keys)
    for other in others:
        numbers = numbered(pa.chunked_array([numbers * (other.max(initial=0) + 1) + other]))
    firsts = np.full(numbers.max(initial=-1) + 1, numbers.size)
    np.minimum.at(firsts, numbers, np.arange(numbers.size))
    return numbers, firsts


@fork_waits()
def numbered(column: pa.ChunkedArray) -> NDArray[np.int64]:
    """A number for each distinct value, null among them, in order of first appearance."""
    column = column.cast(getattr(column.type, "storage_type", column.type))  # such as a UUID's
    if pa.types.is_decimal(kind := column.type) and kind.bit_width < 128:
        column = column.cast(pa.decimal128(kind.precision, kind.scale))
    if is_text(column.type):
        # A seed that no file can know keeps look-ups quick on any texts.
        seed = int.from_bytes(os.urandom(8))
        return number_texts([_buffers(chunk) for chunk in column.chunks if len(chunk)], seed)
    if pa.types.is_null(column.type):
        return np.zeros(len(column), np.int64)
    if pa.types.is_dictionary(column.type):
        united = _combinable(column).unify_dictionaries()
        column = pa.chunked_array(
            [chunk.indices for chunk in united.chunks], united.type.index_type
        )
    chunks = column.dictionary_encode(null_encoding="encode").chunks
    return np.concatenate([np.empty(0, np.int64), *(chunk.indices.to_numpy() for chunk in chunks)])


def _buffers(
    texts: pa.Array,
) -> tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.bool_] | None]:
    _, ends, data = texts.buffers()
    kind = np.dtype(np.int32 if texts.type in (pa.string(), pa.binary()) else np.int64)
    offsets = np.frombuffer(ends, kind, len(texts) + 1, texts.offset * kind.itemsize)
    missing = np.asarray(texts.is_null()) if texts.null_count else None
    return np.frombuffer(data or b" ", np.uint8), offsets.astype(np.int64), missing
