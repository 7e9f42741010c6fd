"""An Arrow column as Python values, for JSON and for reading.

Python's times stop at microseconds, and Arrow gives finer ones only through pandas. Here they
become text.
"""

from datetime import timedelta
from typing import Any

import pyarrow as pa


def python_values(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    if isinstance(column, pa.ChunkedArray):
        return [value for chunk in column.chunks for value in python_values(chunk)]
    if _has_nanoseconds(column.type):
        return _with_nanoseconds(column)
    try:
        return list(column.to_pylist())
    except OverflowError:  # a year before 1 or after 9999
        return list(column.cast(pa.string()).to_pylist())


def _has_nanoseconds(kind: pa.DataType) -> bool:
    inner = (kind.field(i).type for i in range(kind.num_fields))
    return getattr(kind, "unit", None) == "ns" or any(map(_has_nanoseconds, inner))


def _with_nanoseconds(column: pa.Array) -> list[Any]:
    kind = column.type
    if pa.types.is_struct(kind):
        names = [field.name for field in kind]
        rows = zip(*map(python_values, column.flatten()), strict=True)
        values: list[Any] = [dict(zip(names, row, strict=True)) for row in rows]
    elif pa.types.is_map(kind):
        entries = python_values(column.cast(pa.list_(kind.field(0))))
        values = [[tuple(entry.values()) for entry in row or ()] for row in entries]
    elif pa.types.is_nested(kind):
        items = iter(python_values(column.flatten()))
        lengths = column.value_lengths().to_pylist()
        values = [[next(items) for _ in range(length or 0)] for length in lengths]
    else:
        values = _time_texts(column)
    valid = column.is_valid().to_pylist()
    return [value if present else None for value, present in zip(values, valid, strict=True)]


def _time_texts(column: pa.Array) -> list[str]:
    """Python's own text for each time, with three more digits where they are not zero."""
    kind = column.type
    if pa.types.is_timestamp(kind):
        coarse = pa.timestamp("us", kind.tz)
    else:
        coarse = pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us")
    ticks = [tick or 0 for tick in column.view(pa.int64()).to_pylist()]
    times = pa.array([tick // 1000 for tick in ticks], coarse).to_pylist()
    return [_time_text(time, tick % 1000) for time, tick in zip(times, ticks, strict=True)]


def _time_text(time: Any, nanoseconds: int) -> str:
    if not nanoseconds:
        return str(time)
    if isinstance(time, timedelta):
        return f"{time}{'' if time.microseconds else '.000000'}{nanoseconds:03}"
    whole, fraction = time.isoformat(timespec="microseconds").replace("T", " ").split(".")
    return f"{whole}.{fraction[:6]}{nanoseconds:03}{fraction[6:]}"
