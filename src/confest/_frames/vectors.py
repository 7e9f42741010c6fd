"""The short Arrow columns that DuckDB hands to a function. Importing this module needs PyArrow.

They hold what `column_values` would read. But at 2,048 rows a call its casts cost more than the
bounds, so the usual types are read from their buffers, as Arrow's format lays them out.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from confest._frames.columns import column_values
from confest._inputs.numbers import MOST_TRIALS, as_float, as_numbers, with_missing

_PLAIN = {
    pa.from_numpy_dtype(kind).id: kind
    for kind in map(np.dtype, ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"])
}
_HUGEINT = pa.decimal128(38, 0)
_LAST_EXACT_POWER_OF_TEN = 22


def vector_numbers(column: pa.ChunkedArray, name: str) -> NDArray[Any]:
    """An array of a type that the ufuncs take, with NaN for missing entries."""
    return _numbers(_one_array(column), name)


def one_or_each(column: pa.ChunkedArray, name: str) -> Any:
    """As `vector_numbers`, but a float for a constant, which DuckDB repeats for every row."""
    array = _one_array(column)
    kind = array.type
    if len(array) and not array.null_count and (kind.id in _PLAIN or pa.types.is_decimal(kind)):
        width = kind.byte_width
        data = array.buffers()[1].slice(array.offset * width, len(array) * width).to_pybytes()
        # Arrow and NumPy would let the GIL go to compare, and then wait behind DuckDB's threads.
        if data.startswith(memoryview(data)[width:]):
            return _constant(kind, data[:width], name)
    return _numbers(array, name)


@lru_cache(maxsize=64)
def _constant(kind: pa.DataType, data: bytes, name: str) -> float:
    return as_float(pa.Array.from_buffers(kind, 1, [None, pa.py_buffer(data)])[0].as_py(), name)


def _one_array(column: pa.ChunkedArray) -> pa.Array:
    array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if not isinstance(array, pa.ExtensionArray):
        return array
    # DuckDB's setting arrow_lossless_conversion wraps these types.
    if getattr(array.type, "type_name", None) in ("hugeint", "uhugeint"):
        return array.storage.view(_HUGEINT)  # from 2**127 it turns negative, and stays invalid
    if array.type.extension_name == "arrow.bool8":  # DuckDB 1.4 fills these with the wrong values
        raise TypeError("with arrow_lossless_conversion on, cast booleans first, as in x::INTEGER")
    return array


def _numbers(array: pa.Array, name: str) -> NDArray[Any]:
    kind, values = array.type, None
    if (dtype := _PLAIN.get(kind.id)) is not None:
        values = np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)
    elif pa.types.is_decimal128(kind):
        values = _short_decimals(array)
    if values is None:
        return as_numbers(column_values(array), name)
    if not array.null_count:
        return values
    known = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return with_missing(values, known[array.offset : array.offset + len(array)] == 0)


def _short_decimals(array: pa.Array) -> NDArray[Any] | None:
    """The nearest doubles, if digits and scale are exact as doubles: one division rounds."""
    scale = array.type.scale
    words = np.frombuffer(array.buffers()[1], "<u8", 2 * len(array), 16 * array.offset)
    low, high = words[::2], words[1::2]
    if not 0 <= scale <= _LAST_EXACT_POWER_OF_TEN or np.count_nonzero(high):
        return None
    if not scale:
        return low
    return low / float(10**scale) if low.max(initial=0) <= MOST_TRIALS else None
