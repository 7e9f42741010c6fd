"""CSV and its kin, as people save them.

The header is the first row that holds every requested name, which settles both the separator and
how many rows of title there are. Arrow then parses the cells, with nothing left to guess.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from confest.cli._reading.labels import clean_labels, column_key
from confest.cli._reading.sheet import Sheet, distinct_names, find_column
from confest.cli._reading.source import SEPARATORS

_HEAD_ROWS = 100
_HEAD_CHARACTERS = 1 << 20
_BLOCK_BYTES = 1 << 24  # also the longest row


@dataclass(frozen=True)
class _Header:
    cells: list[str]
    separator: str
    row: int
    end: int  # where the next row starts in the text


def split_rows(text: str, separator: str) -> Iterator[list[str]]:
    """The cells of each row, however many. A quote that is not closed is an error."""
    text = _unpad_quotes(text, separator)
    csv.field_size_limit(_BLOCK_BYTES)
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True)
    rows_read = 0
    try:
        for cells in reader:
            rows_read += 1
            yield cells
    except csv.Error:
        raise ValueError(
            f'row {rows_read + 1} has a quote (") that is not closed at the end of its cell; '
            "close it or remove it"
        ) from None


def read_delimited(
    text: str, wanted: Sequence[str], keep_others: bool, separator: str | None
) -> Sheet:
    """Read the table in a text, leaving out its title and its empty rows."""
    header = _find_header(text, wanted, separator or SEPARATORS)
    cells = clean_labels(pa.array(header.cells, pa.string())).fill_null("").to_pylist()
    names = [find_column(cells, name) for name in wanted]
    body = _unpad_quotes(text[header.end :].rstrip("\n") + "\n", header.separator)
    cells = _fit_to_first_row(cells, body, header.separator)
    table, row_numbers = _parse(body, distinct_names(cells), header)
    if body.count("\n") != (row_numbers[-1] - header.row if len(row_numbers) else 0):
        # Some cell spans lines, and Arrow lets an unclosed quote swallow the rows after it.
        for _ in split_rows("\n" * header.row + body, header.separator):
            pass

    columns = {}
    for cell, name in zip(cells, table.column_names, strict=True):
        if keep_others or name in names:
            column = pa.chunked_array(map(clean_labels, table[name].chunks), pa.string())
            if cell or column.null_count < len(column):
                columns[name] = column
    table = pa.table(columns)
    if all(column.null_count for column in table.columns):
        filled = reduce(pc.or_, map(pc.is_valid, table.columns))
        table, row_numbers = table.filter(filled), row_numbers[filled.to_numpy()]
    return Sheet(table, names, row_numbers)


def _find_header(text: str, wanted: Sequence[str], separators: str) -> _Header:
    """The first row with every wanted name, else the row that looks most like the header."""
    keys = set(map(column_key, wanted))
    candidates = []
    csv.field_size_limit(_BLOCK_BYTES)
    for separator in separators:
        head = io.StringIO(text[:_HEAD_CHARACTERS])
        reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
        for row, cells in enumerate(islice(reader, _HEAD_ROWS), 1):
            if any(map(str.strip, cells)):
                candidates.append(_Header(cells, separator, row, head.tell()))
    if not candidates:
        raise ValueError("the file is empty; it needs a row of column names, and rows below it")

    def likeness(header: _Header) -> tuple[int, int, int]:
        found = len(keys.intersection(map(column_key, header.cells)))
        width = 0 if found == len(keys) else sum(map(bool, header.cells))
        return found, width, -header.row

    return max(candidates, key=likeness)


def _unpad_quotes(text: str, separator: str) -> str:
    """Drop the spaces around quoted cells, which would otherwise hide their quotes."""
    if separator == " " or not any(
        padded in text for padded in (f'{separator} "', '  "', f'" {separator}', '" \n', '"  ')
    ):
        return text
    inside = rf"[^{re.escape(separator)}\n]"
    return re.sub(rf'(?<!{inside}) *+("(?:[^"]++|"")*+") *+(?!{inside})', r"\1", text)


def _fit_to_first_row(header: list[str], body: str, separator: str) -> list[str]:
    """Allow for a trailing separator that only the header has, or only the rows."""
    rows = csv.reader(io.StringIO(body[:_HEAD_CHARACTERS]), delimiter=separator)
    first = next((cells for cells in rows if any(map(str.strip, cells))), header)
    if any(header[len(first) :]) or any(map(str.strip, first[len(header) :])):
        return header
    return (header + [""] * len(first))[: len(first)]


def _parse(
    body: str, names: list[str], header: _Header
) -> tuple[pa.Table, np.typing.NDArray[np.int64]]:
    """Every cell as text, and the number of each row."""
    blank: list[int] = []
    misfits = []

    def on_wrong_width(row: arrow_csv.InvalidRow) -> str:
        if row.text.replace(header.separator, "").strip():
            misfits.append(row)
            return "error"
        blank.append(row.number - 1)
        return "skip"

    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(body.encode()),
            # Arrow knows the number of a bad row only when it reads on one thread.
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
            arrow_csv.ParseOptions(
                delimiter=header.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_wrong_width,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        if not misfits:
            raise ValueError("a row is over 16 MB long; is a quote left open?") from None
        row = misfits[0]
        raise ValueError(
            f"row {header.row + row.number} has {row.actual_columns} cells, not "
            f"{row.expected_columns}: {row.text[:60]!r}; give it a cell for each column, with "
            f"quotes around any cell that holds {header.separator!r}, or remove the row"
        ) from None
    positions = np.delete(np.arange(len(table) + len(blank), dtype=np.int64), blank)
    return table, positions + header.row + 1
