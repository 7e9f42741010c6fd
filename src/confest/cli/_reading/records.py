"""JSON records as a table. A first reading finds the fields and their types.

Arrow's reader of JSON rounds long ids, rewrites text that looks like a date, and stops at a field
that is a number in one record and text in another. So Python parses, and Arrow builds the columns.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from confest.cli._reading import blocks
from confest.cli._reading.blocks import Part
from confest.cli._reading.json_text import parse_records
from confest.cli._reading.source import Source


class Records:
    def __init__(self, source: Source) -> None:
        self._source = source
        kinds: dict[str, pa.DataType] = {}
        long: set[str] = set()  # the fields with an integer that a float would round
        for records, _, _ in self._records():
            for name in dict.fromkeys(chain.from_iterable(records)):
                cells = [record.get(name) for record in records]
                kinds[name] = _widened(kinds.get(name, pa.null()), cells)
                if any(type(cell) is int and abs(cell) > 2**53 for cell in cells):
                    long.add(name)
        self.schema = pa.schema(kinds | {n: pa.string() for n in long if kinds[n] != pa.int64()})

    def read(self, columns: list[str] | None) -> Iterator[Part]:
        for records, numbers, done in self._records():
            table = {}
            for name in columns or self.schema.names:
                cells, kind = [record.get(name) for record in records], self.schema.field(name).type
                table[name] = pa.array(map(_text, cells) if kind == pa.string() else cells, kind)
            yield pa.table(table), numbers, done

    def _records(self) -> Iterator[tuple[list[dict[str, Any]], NDArray[np.int64], int]]:
        """A block's records, their lines or places in the array, and the bytes read so far."""
        done = 0

        def texts() -> Iterator[bytes]:
            nonlocal done
            # Python's objects take several times the bytes of their text.
            for text, stored in self._source.blocks(blocks.BLOCK_BYTES // 4):
                done = stored
                yield text

        for parsed in parse_records(texts()):
            yield parsed.records, np.array(parsed.rows, np.int64), done


def _widened(kind: pa.DataType, cells: list[Any]) -> pa.DataType:
    """The type that holds these cells too. Where no other does, it is text."""
    if {bool, float} <= set(map(type, cells)):  # Arrow would take true for 1.0
        return pa.string()
    with suppress(pa.ArrowException, OverflowError, UnicodeError):
        schemas = [pa.schema({"": each}) for each in (kind, pa.array(cells).type)]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    return pa.string()


def _text(cell: object) -> bytes | None:
    """Half of a character, which a writer left in cutting a text short, stays as its escape."""
    text = cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
    return None if cell is None else text.encode(errors="backslashreplace")
