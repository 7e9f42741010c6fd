"""A table's cells as Python values."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

if TYPE_CHECKING:
    import pyarrow as pa

# A few numbers come as lists, and are written in less time than Arrow takes to load.
Table: TypeAlias = "pa.Table | dict[str, list[float]]"
# The JSON text of each record, which keeps what no column could. Only the JSON writers take it.
JsonRecords: TypeAlias = list[str]

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str).encode


def batches(tables: Iterable[Table], rows: int = 1 << 16) -> Iterator[dict[str, Any]]:
    """Columns by name, some rows at a time. An empty table still gives its names."""
    for table in tables:
        if isinstance(table, dict):
            yield table
        else:
            for batch in table.to_batches(rows) or [table]:
                yield dict(zip(batch.column_names, batch.columns, strict=True))


def python_values(column: Any) -> list[Any]:
    if isinstance(column, list) or not len(column):
        return list(column)
    import pyarrow as pa

    kind = column.type
    if isinstance(kind, pa.FixedShapeTensorType):
        cells = (np.array(cell, object) for cell in python_values(column.storage))
        shaped = (c.reshape(kind.shape).transpose(kind.permutation) if c.ndim else c for c in cells)
        values: Iterable[Any] = (cell.tolist() for cell in shaped)
    elif pa.types.is_struct(kind):
        rows = zip(*map(python_values, column.flatten()), strict=True)
        values = (dict(zip(kind.names, row, strict=True)) for row in rows)
    elif pa.types.is_map(kind):
        entries = python_values(column.cast(pa.list_(kind.field(0))))
        values = ([tuple(entry.values()) for entry in row or ()] for row in entries)
    elif pa.types.is_nested(kind):
        items = iter(python_values(column.flatten()))
        values = (list(islice(items, size or 0)) for size in column.value_lengths().to_pylist())
    else:
        try:
            if getattr(kind, "unit", None) == "ns":
                column = column.cast(_in_microseconds(kind))
            return list(column.to_pylist())
        except (pa.ArrowInvalid, OverflowError):  # a time too fine or too far for Python
            unit = f" {column.type.unit}" if pa.types.is_duration(kind) else ""
            values = (f"{text}{unit}" for text in column.cast(pa.string()).to_pylist())
    return [v if ok else None for v, ok in zip(values, column.is_valid().to_pylist(), strict=True)]


def _in_microseconds(kind: "pa.DataType") -> "pa.DataType":
    import pyarrow as pa

    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz)
    return pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us")


def as_text(value: object) -> str:
    """Lists and records are JSON, where NaN and infinity become null."""
    if not isinstance(value, list | dict):
        return str(value)
    try:
        return _encode(value)
    except ValueError:
        return _encode(json.loads(json.dumps(value, default=str), parse_constant=lambda _: None))
