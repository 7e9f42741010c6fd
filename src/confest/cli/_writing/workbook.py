"""A table as an Excel workbook of one sheet."""

import io
import math
from collections.abc import Iterable
from decimal import Decimal
from itertools import chain
from typing import Any, BinaryIO

from confest.cli._writing.values import Table, as_text, batches, python_values

AUTHOR = "confest"


def write_workbook(tables: Iterable[Table], file: BinaryIO) -> None:
    from tempfile import TemporaryDirectory

    import xlsxwriter

    parts, height = [], 0
    for part in batches(tables):  # Writing is slow, so every limit is checked first.
        parts.append(part)
        height += len(next(iter(part.values())))
        _check(height, 1_048_575, "rows under its header")
        _check(len(part), 16_384, "columns")
    for name, column in chain.from_iterable(part.items() for part in parts):
        texts = (c for c in map(_cell, [name, *python_values(column)]) if isinstance(c, str))
        longest = max(len(text.encode("utf-16-le")) // 2 for text in texts)
        _check(longest, 32_767, f"characters in a cell, and column {name[:40]!r} has more")
    bodies = (zip(*map(python_values, part.values()), strict=True) for part in parts)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        book = xlsxwriter.Workbook(packed := io.BytesIO(), options)
        book.set_properties({"author": AUTHOR})
        sheet, whole = book.add_worksheet(), book.add_format({"num_format": "0"})
        for i, row in enumerate(chain([parts[0]], chain.from_iterable(bodies))):
            for j, cell in enumerate(map(_cell, row)):
                if not isinstance(cell, str):
                    sheet.write(i, j, cell, whole if type(cell) is int else None)
                elif cell.startswith("<r>"):  # XlsxWriter would take it whole for its own XML.
                    sheet.write_rich_string(i, j, *cell[:2], cell[2:])
                else:
                    sheet.write_string(i, j, cell)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
    file.write(packed.getbuffer())


def _check(size: int, most: int, what: str) -> None:
    if size > most:
        raise ValueError(f"a sheet holds at most {most:,} {what}; write .csv or .parquet instead")


def _cell(value: Any) -> object:
    """Excel keeps 15 digits, so an exact number that has more is text."""
    if isinstance(value, float):
        return None if math.isnan(value) else str(value) if math.isinf(value) else value
    if isinstance(value, int | Decimal) and len(str(value).replace(".", "").lstrip("-0")) <= 15:
        return value
    return None if value is None else as_text(value)
