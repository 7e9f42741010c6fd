"""Where the table is: below any title, and above any footnotes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from confest.cli._reading.delimited import lenient_rows
from confest.cli._reading.names import clean_names, column_key

HEAD_BYTES = 1 << 20
HEAD_ROWS = 100

_FOOT_BYTES = 1 << 18


@dataclass(frozen=True)
class Header:
    """A row that may name the columns. It ends on `line`: past `row`, if cells span lines."""

    cells: list[str]
    separator: str
    row: int
    line: int
    below: Sequence[str] = ()  # the cells of the next row

    @property
    def filled(self) -> int:
        return sum(map(bool, map(str.strip, self.cells)))

    def matches(self, wanted: Sequence[str]) -> int:
        """How many of the wanted names the row has."""
        keys = set(map(column_key, self.cells))
        return sum(column_key(name) in keys for name in wanted)


def find_header(head: str, wanted: Sequence[str], separators: str) -> Header | None:
    """The first row with every wanted name, which settles both the separator and the title.

    If no row has them all, it is the likeliest row, for the error to quote. None means no rows.
    """
    return choose_header({each: _filled_rows(head, each) for each in separators}, wanted)


def choose_header(readings: dict[str, list[Header]], wanted: Sequence[str]) -> Header | None:
    """The same among the filled rows that each separator gives, or those of a sheet."""
    candidates = [row for rows in readings.values() for row in rows]
    if not candidates:
        return None

    def likeness(row: Header) -> tuple[int, int, int]:
        found = row.matches(wanted)
        return found, 0 if found == len(wanted) else row.filled, -row.row

    if wanted:
        header = max(candidates, key=likeness)
    else:
        header = _first_full_row(max(filter(None, readings.values()), key=_regularity))
    below = next((row for row in readings[header.separator] if row.row > header.row), header)
    return replace(header, cells=_fitted(clean_names(header.cells), below.cells), below=below.cells)


def split_footnotes(end: bytes, separator: str, width: int) -> tuple[bytes, bytes]:
    """The end of a table, and what follows it: a line of dashes, then nothing like a row."""
    blank = rf"[ \x{ord(separator):02x}]*"
    rule = rf'(?m)^{blank}"?-{{3,}}"?{blank}$'.encode()
    for match in re.compile(rule).finditer(end, max(len(end) - _FOOT_BYTES, 0)):
        table, notes = end[: match.start()], end[match.start() :]
        rows = lenient_rows(notes.decode(), separator)
        if width > 1 and not any(_is_data(cells, width) for cells in rows):
            return table, notes
    return end, b""


def _is_data(cells: list[str], width: int) -> bool:
    """A sentence may have commas, but seldom just the table's number, or a number between two."""
    filled = list(filter(None, map(str.strip, cells)))
    numbers = sum(bool(re.fullmatch(r"[\d.,%]+", cell)) for cell in filled)
    return len(filled) > 1 and (len(cells) == width or numbers > 1)


def _filled_rows(head: str, separator: str) -> list[Header]:
    reader = lenient_rows(head, separator)
    rows = enumerate(islice(reader, HEAD_ROWS + 1), 1)
    found = (Header(cells, separator, row, reader.line_num) for row, cells in rows)
    return [row for row in found if row.filled]


def _regularity(rows: list[Header]) -> tuple[bool, int, int]:
    """The right separator splits the most rows into the same number of cells."""
    widths = Counter(len(row.cells) for row in rows)
    return max(
        (width > 1 and 2 * count >= len(rows), count, width) for width, count in widths.items()
    )


def _first_full_row(rows: list[Header]) -> Header:
    """With no names to look for, a title is a row that leaves most of the table's columns empty."""
    width = _regularity(rows)[2]
    used = {
        position
        for row in rows
        if len(row.cells) == width
        for position, cell in enumerate(row.cells)
        if cell.strip()
    }
    numbers = {row.row for row in rows}

    def is_title(row: Header) -> bool:
        if len(row.cells) < len(used) and row.row + 1 not in numbers:
            return True
        return 2 * (row.filled + (not row.cells[0])) <= len(used)  # an index may have no name

    return next((row for row in rows if not is_title(row)), rows[0])


def _fitted(header: list[str], first: list[str]) -> list[str]:
    """Allow for a trailing separator that only the header has, or only the rows."""
    if any(header[len(first) :]) or any(map(str.strip, first[len(header) :])):
        return header
    return (header + [""] * len(first))[: len(first)]
