"""Where the table is: below any title, and above any footnotes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from confest.cli._reading.delimited import lenient_rows, likely_separators, sample_lines
from confest.cli._reading.names import clean_names, column_key
from confest.cli._reading.source import SEPARATORS, FileOptions

HEAD_BYTES = 1 << 20
HEAD_ROWS = 100

_FOOT_BYTES = 1 << 18
_NUMBER = re.compile(r"\s*[-+]?\d[\d.,%]*\s*")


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


def find_header(head: str, wanted: Sequence[str], options: FileOptions) -> Header | None:
    """The first row with every wanted name, which settles both the separator and the title.

    If no row has them all, it is the likeliest row, for the error to quote. None means no rows.
    """
    marks = options.separator or (SEPARATORS if wanted else likely_separators(sample_lines(head)))
    readings = {mark: _filled_rows(head, mark, options.quoting) for mark in marks or ","}
    header = choose_header(readings, wanted)
    if header and options.verbatim and header.matches(wanted):
        above = (row.cells for row in readings[header.separator] if row.row < header.row)
        refuse_rows_above(header, above)
    return header


def refuse_rows_above(header: Header, above: Iterable[list[str]]) -> None:
    """Among documents, a cell such as `text` may be data. Only a lone cell above it is a title."""
    if any(replace(header, cells=cells).filled >= min(2, len(header.cells)) for cells in above):
        raise ValueError(
            f"row {header.row} names the field, but a row above it may be the header or a "
            "document; begin the file with the names of its columns"
        )


def choose_header(readings: dict[str, list[Header]], wanted: Sequence[str]) -> Header | None:
    """The same among the filled rows that each separator gives, or those of a sheet."""
    candidates = [row for rows in readings.values() for row in rows]
    if not candidates:
        return None

    def likeness(row: Header) -> tuple[int, int, int]:
        found = row.matches(wanted)
        return found, 0 if found == len(wanted) else row.filled, -row.row

    header = max(candidates, key=likeness) if wanted else _header_without_names(readings)
    below = next((row for row in readings[header.separator] if row.row > header.row), header)
    return replace(header, cells=_fitted(clean_names(header.cells), below.cells), below=below.cells)


def split_footnotes(end: bytes, header: Header, wanted: Sequence[str]) -> tuple[bytes, bytes]:
    """The end of a table, and the notes below dashes, or the other table below a # line."""
    width, blank = len(header.cells), rf"[ \x{ord(header.separator):02x}]*"
    rule = rf'(?m)^{blank}(?:"?-{{3,}}"?{blank}$|(?P<heading>\n(?:"?#.*\n)+))'.encode()
    for match in re.compile(rule).finditer(end, max(len(end) - _FOOT_BYTES, 0)):
        below = lenient_rows(end[match.end() :].decode(), header.separator, None)
        rows = [cells for cells, _ in below if any(cells)]
        if match["heading"] and rows and not any(map(_NUMBER.fullmatch, rows[0])):
            if wanted and replace(header, cells=rows[0]).matches(wanted) == len(wanted):
                raise ValueError(
                    "a second table, below a line that starts with #, has the same columns; "
                    "save each table as a file, and give the one that you want, or both"
                )
            ends = len(rows[0]) != width or any(map(_NUMBER.fullmatch, header.below))
        else:
            ends = not any(_is_data(cells, width) for cells in rows)
        if ends and width > 1:
            return end[: match.start()], end[match.start() :]
    return end, b""


def _is_data(cells: list[str], width: int) -> bool:
    """A sentence may have commas, but seldom just the table's number, or a number between two."""
    filled = list(filter(None, map(str.strip, cells)))
    numbers = sum(map(bool, map(_NUMBER.fullmatch, filled)))
    return len(filled) > 1 and (len(cells) == width or numbers > 1)


def _filled_rows(head: str, separator: str, quoting: str | None) -> list[Header]:
    rows = enumerate(islice(lenient_rows(head, separator, quoting), HEAD_ROWS + 1), 1)
    found = (Header(cells, separator, row, line) for row, (cells, line) in rows)
    return [row for row in found if row.filled]


def _header_without_names(readings: dict[str, list[Header]]) -> Header:
    """Of two likely separators, the one that is not in the header is within cells."""
    found = [_first_full_row(rows) for rows in readings.values() if rows]
    header, *others = sorted(found, key=lambda row: (len(row.cells) < 2, row.row))
    if rivals := [row.separator for row in others if row.row == header.row and row.cells[1:]]:
        raise ValueError(
            f"columns could be separated by {header.separator!r} or by {rivals[0]!r}; "
            "say which with --separator"
        )
    for above in readings[header.separator]:
        adjoins = above.row + 1 == header.row and len(above.cells) == len(header.cells)
        if adjoins and above.cells[0] != "sep=" and (above.filled > 1 or header.filled < 3):
            raise ValueError(
                f"the header could be row {above.row} or row {header.row}; name the columns to "
                "read with --item, or put an empty row between a title and the header"
            )
    return header


def _first_full_row(rows: list[Header]) -> Header:
    """With no names to look for, a title is a row that leaves most of the table's columns empty."""
    widths = Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda width: (widths[width], width))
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
