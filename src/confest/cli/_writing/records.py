"""Rows of Python values as JSON."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import BinaryIO

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str).encode


def write_records(batches: Iterable[Sequence[object]], file: BinaryIO) -> None:
    """Write one list, with a record on each line."""
    before = "["
    for batch in batches:
        if batch:
            file.write((before + "\n" + ",\n".join(map(json_text, batch))).encode())
            before = ","
    file.write(b"[]\n" if before == "[" else b"\n]\n")


def json_text(value: object) -> str:
    try:
        return _encode(value)
    except ValueError:
        return _encode(_finite(value))


def _finite(value: object) -> object:
    """JSON has no NaN or infinity, so they become null."""
    if isinstance(value, dict):
        return {key: _finite(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
