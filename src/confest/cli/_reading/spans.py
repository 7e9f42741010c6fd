"""Periods and intervals, which files store as numbers or bytes, as the text that they stand for."""

import json
import re
import struct
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from confest.cli._writing.values import python_values

EXTENSION = b"ARROW:extension:name"
_DAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_UNITS = {"A": "Y", "H": "h", "T": "m", "min": "m", "S": "s", "L": "ms", "U": "us", "N": "ns"}


def spelled(column: pa.ChunkedArray, field: pa.Field) -> pa.ChunkedArray:
    """Any other column stays as it is. Arrow knows pandas' types only if pandas is loaded."""
    tags = field.metadata or {}
    name, details = tags.get(EXTENSION, b"").decode(), tags.get(b"ARROW:extension:metadata")
    if isinstance(kind := field.type, pa.ExtensionType):
        name, details = kind.extension_name, kind.__arrow_ext_serialize__()
    if not (spell := _SPELLINGS.get(name)):
        return column
    values = python_values(column.cast(getattr(kind, "storage_type", kind)).combine_chunks())
    given = json.loads(details or "{}")
    texts = [None if value is None else spell(value, given) for value in values]
    return pa.chunked_array([texts], pa.string())


def is_unwritable(field: pa.Field) -> bool:
    """Arrow would write Parquet's intervals back as plain bytes."""
    return bool((field.metadata or {}).get(EXTENSION) == b"parquet.interval")


def _period(ordinal: int, details: dict[str, str]) -> str:
    unit, _, anchor = re.sub(r"^\d+", "", details.get("freq", "")).partition("-")
    if unit == "Q":
        return f"{1970 + ordinal // 4}Q{ordinal % 4 + 1}"
    if unit == "W":
        last = np.datetime64(7 * ordinal + _DAYS.index(anchor) - 4, "D")
        return f"{last - np.timedelta64(6, 'D')}/{last}"
    if unit == "B":
        return str(np.busday_offset(np.datetime64(0, "D"), ordinal))
    code: Any = _UNITS.get(unit, unit)
    return str(np.datetime64(ordinal, code)).replace("T", " ") + (":00" if code == "h" else "")


def _between(ends: dict[str, object], details: dict[str, str]) -> str:
    marks = {"left": "[)", "right": "(]", "both": "[]"}.get(details.get("closed", ""), "()")
    return f"{marks[0]}{ends.get('left')}, {ends.get('right')}{marks[1]}"


def _length(stored: bytes, details: object) -> str:
    months, days, milliseconds = struct.unpack("<3I", stored)
    rest = timedelta(milliseconds=milliseconds)
    counts = (months, "month"), (days + rest.days, "day")
    parts = [f"{count} {unit}{'s' * (count > 1)}" for count, unit in counts if count]
    return ", ".join([*parts, str(rest - timedelta(rest.days))])


_SPELLINGS: dict[str, Any] = {
    "pandas.period": _period,
    "pandas.interval": _between,
    "parquet.interval": _length,
}
