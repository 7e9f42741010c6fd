"""Delimited text into cells. It is cut between rows, so that Arrow can parse each cut alone."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
from numpy.typing import NDArray

from confest._support.csv_limit import long_csv_cells
from confest.cli._reading.decoding import HOLDS_NUL, LONGEST_ROW
from confest.cli._reading.source import SEPARATORS

_SAMPLE_CHARACTERS = 1 << 20
_QUOTED_CELL = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+"')  # not the inch mark of 12" pizza
_OPEN_QUOTE = (
    'has a quote (") that is not closed at the end of its cell; close it or, if no cell of the '
    "file is in quotes, give --quoting none"
)
# Many programs write tabs with no quoting, so that two stray quotes can enclose whole rows.
_MAY_HOLD_ROWS = (
    "has quotes around tabs and line ends; give --quoting csv if that is one cell, or "
    "--quoting none if those are rows"
)


class RowError(Exception):
    """What is wrong with a row, which is counted from 0 at the start of its cut."""

    def __init__(self, row: int, problem: str) -> None:
        self.row, self.problem = row, problem


@dataclass(frozen=True)
class Cells:
    """The rows of a cut that have the table's width, and their places among its `rows`."""

    table: pa.Table
    places: range | NDArray[np.int64]
    rows: int


def sample_lines(text: str) -> list[str]:
    """The first lines that are not blank, with a plain word for each quoted cell."""
    sample = _QUOTED_CELL.sub("item", text[:_SAMPLE_CHARACTERS])
    return [line for line in sample.split("\n") if line.strip()]


def likely_separators(lines: list[str]) -> list[str]:
    """The mark that most lines have, then any that has over half as many."""
    counts = Counter({mark: sum(mark in line for line in lines) for mark in SEPARATORS})
    votes = counts.most_common()
    return [mark for mark, count in votes if count > votes[0][1] / 2]


def lenient_rows(text: str, separator: str, quoting: str | None) -> Iterator[tuple[list[str], int]]:
    """Each row and its last line, for a first look in which nothing is an error."""
    return _rows(text, separator, quoting, skipinitialspace=True)


def split_rows(text: str, separator: str, quoting: str | None = None) -> Iterator[list[str]]:
    """The cells of each row, however many. A quote that is not closed is an error."""
    if quoting != "none":
        unpadded = _unpad_quotes(text.encode(errors="surrogatepass"), separator)
        text = unpadded.decode(errors="surrogatepass")
    row, doubtful = 0, separator == "\t" and not quoting
    try:
        for row, (cells, _) in enumerate(_rows(text, separator, quoting, strict=True), 1):
            if doubtful and any("\n" in cell and "\t" in cell for cell in cells):
                raise ValueError(f"row {row} {_MAY_HOLD_ROWS}")
            yield cells
    except csv.Error:
        raise ValueError(f"row {row + 1} {_OPEN_QUOTE}") from None


def _rows(
    text: str, separator: str, quoting: str | None, **dialect: Any
) -> Iterator[tuple[list[str], int]]:
    quote = None if quoting == "none" else '"'
    with long_csv_cells():
        reader = csv.reader(io.StringIO(text), delimiter=separator, quotechar=quote, **dialect)
        yield from ((cells, reader.line_num) for cells in reader)


def cut_rows(text: bytes, separator: str, quoting: str | None) -> tuple[bytes, bytes]:
    """The whole rows with which a text begins, and the rest.

    Arrow would let an open quote swallow the rows after it. Here such a row is never whole.
    """
    end = text.rfind(b"\n") + 1
    if b'"' in text and quoting != "none":
        mark = rf"\x{ord(separator):02x}"
        pad = "" if separator == " " else " *"
        quoted = rf'{pad}"(?:[^"]|"")*"{pad}'
        begins_quoted = rf'"(?:[^"\n]|"")*"[^"{mark}\n][^{mark}\n]*'
        cell = rf'(?:{quoted}|{begins_quoted}|[^"{mark}\n][^{mark}\n]*|)'
        rows = rf"\A(?:{cell}(?:{mark}{cell})*\n)*"
        rest = pc.replace_substring_regex(pa.array([text], pa.binary()), rows, "")
        end = len(text) - len(rest[0].as_py())
    return text[:end], text[end:]


def unfinished(rest: bytes) -> RowError:
    """Why what `cut_rows` left over is no row."""
    too_long = f"is over {LONGEST_ROW >> 20} MB long; shorten it, or close its quote if one is open"
    return RowError(0, _OPEN_QUOTE if b"\n" in rest else too_long)


def parse(
    text: bytes,
    separator: str,
    quoting: str | None,
    width: int,
    columns: Mapping[str, int],
    whole: Collection[str] = (),
) -> Cells:
    """The columns at these positions, as text with null for an empty cell.

    Those in `whole` come as integers, unless one of them has a cell that is not.
    """
    if b"\0" in text:
        before, _ = cut_rows(text[: text.index(b"\0")], separator, quoting)
        raise RowError(parse(before, separator, quoting, width, columns).rows, HOLDS_NUL)
    if not text:
        return Cells(pa.table(dict.fromkeys(columns, pa.array([], pa.string()))), range(0), 0)
    blank: list[int] = []
    misfits = []

    def on_wrong_width(row: arrow_csv.InvalidRow) -> str:
        # Google Analytics names its row of totals in a cell past the last column.
        is_total = row.actual_columns == width + 1 and row.text.endswith(f"{separator}Grand total")
        if row.text.replace(separator, "").strip() and not is_total:
            misfits.append(row)
            return "error"
        blank.append(row.number - 1)
        return "skip"

    names = list(map(str, range(width)))
    whole = whole if whole and not _may_hold_hexadecimal(text) else ()
    types = {
        names[at]: pa.int64() if name in whole else pa.string() for name, at in columns.items()
    }
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(text if quoting == "none" else _unpad_quotes(text, separator)),
            # Arrow knows the number of a bad row only when it reads on one thread.
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
            arrow_csv.ParseOptions(
                delimiter=separator,
                quote_char=quoting != "none" and '"',
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_wrong_width,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,  # the source has
                column_types=types,
                include_columns=list(types),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        if whole:
            return parse(text, separator, quoting, width, columns)
        if not misfits:
            raise
        row = misfits[0]
        raise RowError(
            row.number - 1,
            f"has {row.actual_columns} cells, not {row.expected_columns}: {row.text[:60]!r}; give "
            f"it a cell for each column, with quotes around any cell that holds {separator!r}, or "
            "remove the row",
        ) from None
    rows = len(table) + len(blank)
    places = np.delete(np.arange(rows, dtype=np.int64), blank) if blank else range(rows)
    return Cells(table.rename_columns(list(columns)), places, rows)


def refuse_rows_within_cells(text: bytes, width: int) -> None:
    """Stop at a cell that has both a line end and a row's tabs."""
    cells = parse(text, "\t", "csv", width, {str(at): at for at in range(width)})
    for column in cells.table.columns:
        wide = pc.greater_equal(pc.count_substring(column, "\t"), max(width - 1, 1))
        if (at := pc.index(pc.and_(wide, pc.match_substring(column, "\n")), True).as_py()) >= 0:
            raise RowError(cells.places[at], _MAY_HOLD_ROWS)


def _may_hold_hexadecimal(text: bytes) -> bool:
    """Arrow would read 0x10 as 16."""
    if b"x" not in text and b"X" not in text:
        return False
    codes = np.frombuffer(text, np.uint8)
    return bool(((codes[:-1] == ord("0")) & (codes[1:] | 0x20 == ord("x"))).any())


def _unpad_quotes(text: bytes, separator: str) -> bytes:
    """Drop the spaces around quoted cells, which would otherwise hide their quotes."""
    if separator == " " or b'"' not in text or b" " not in text:
        return text
    mark = rf"\x{ord(separator):02x}"
    padded = rf'(?:^|[{mark}\n]) +"|" +(?:[{mark}\n]|$)'
    if not pc.match_substring_regex(pa.array([text], pa.binary()), padded)[0].as_py():
        return text
    cell = rf'(?<![^{mark}\n]) *+("(?:[^"]++|"")*+") *+(?![^{mark}\n])'
    return re.sub(cell.encode(), rb"\1", text)
