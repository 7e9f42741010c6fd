"""The table on a sheet of a workbook. Its cells are text, as a spreadsheet shows them."""

import datetime
import io
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from functools import reduce
from itertools import islice, takewhile
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from confest._support.extras import require
from confest._support.spelling import did_you_mean, listed
from confest.cli._reading import xlsx
from confest.cli._reading.batch import distinct_names, find_column
from confest.cli._reading.blocks import Block
from confest.cli._reading.margins import HEAD_ROWS, Header, choose_header, refuse_rows_above
from confest.cli._reading.names import clean_labels
from confest.cli._reading.source import FileOptions, Source


class Sheet(NamedTuple):
    rows: list[list[Any]]
    merged: list[tuple[int, int]]  # the row and column of each cell that repeats the one above
    header: Header | None


class SheetGrid:
    typed = False

    def __init__(
        self,
        source: Source,
        wanted: Sequence[str],
        counts: Collection[str],
        options: FileOptions,
        keep_others: bool,
    ) -> None:
        rows, merged, header = read_sheet(source, options.sheet, wanted)
        if header is None:
            raise ValueError("the file is empty; it needs a row of column names, and rows below it")
        self.source = source
        self.names = [find_column(header.cells, name) for name in wanted]
        self.counts = {find_column(header.cells, name) for name in counts}
        names, end = distinct_names(header.cells), _end_of_table(rows, header.row)
        if options.verbatim:
            refuse_rows_above(header, (list(map(as_text, row)) for row in rows[: header.row - 1]))
            end = len(rows)
        columns = {}
        for name, title, *cells in zip(names, header.cells, *rows[header.row : end], strict=False):
            if title or cells.count("") < len(cells):
                texts = [as_text(cell, name in self.counts) for cell in cells]
                column = pa.array([text or None for text in texts], pa.string())
                columns[name] = column if options.verbatim else clean_labels(column)
        table = pa.table(columns)
        asked = [name for name in columns if keep_others or name in self.names]
        numbers = np.arange(header.row, end) + 1
        filled = np.asarray(reduce(pc.or_, (table[name].is_valid() for name in asked)))
        repeats = np.full(len(table), any(map(str.isalpha, "".join(self.counts))))
        for name in self.names:
            repeats &= np.asarray(pc.equal(table[name], name).fill_null(False))
        for row, column in merged:
            below = header.row <= row < end and not repeats[row - header.row]
            if below and names[column] in self.counts:
                raise ValueError(
                    f"row {row + 1}, column {names[column]!r}: a merged count could be each "
                    "row's, or their sum; unmerge it, and give each row its own"
                )
        kept = filled & ~repeats
        table = table.filter(kept)
        self._block = Block(
            table.select(asked),
            numbers[kept],
            source.size,
            last=True,
            footnotes=range(end + 1, len(rows) + 1),
            unread=table.drop_columns(asked).columns,
            empty_rows=int((~filled).sum()),
            remarks={"left out as repeats of the header": numbers[repeats]},
        )
        self.schema = self._block.table.schema

    def blocks(self) -> Iterator[Block]:
        yield self._block


def read_sheet(source: Source, name: str | None, wanted: Sequence[str] | None) -> Sheet:
    """The named sheet, or the only visible one with the wanted columns. None is for no header."""
    require("python_calamine", extra="cli")
    import python_calamine as calamine

    with source.open() as file, _explaining_failure():
        stored = io.BytesIO(file.read_at(source.size, 0))
        book = calamine.CalamineWorkbook.from_filelike(stored)
    sheets = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
    if name is None:
        names = [each.name for each in sheets if each.visible == calamine.SheetVisibleEnum.Visible]
    else:
        names = [_spelling(name, [each.name for each in sheets])]

    found = {}
    for each in names:
        with _explaining_failure():
            unsaved = xlsx.survey(stored, each)
            try:
                cells = book.get_sheet_by_name(each, load_merged_cells=True)
                ranges = cells.merged_cell_ranges
            except calamine.MergedCellsNotSupported:
                cells, ranges = book.get_sheet_by_name(each, load_merged_cells=False), []
            xlsx.check_extent(each, *(last + 1 for last in cells.end or (0, 0)))
            sheet = _filled(cells.to_python(skip_empty_area=False), ranges, wanted)
        if sheet.header:
            found[each] = sheet, sheet.header.matches(wanted or ()) == len(wanted or ()), unsaved
    suitable = [each for each, (_, has_all, _) in found.items() if has_all]
    if len(suitable) > 1:
        raise ValueError(
            f"the sheets {listed(suitable)} could each hold the table; choose one with --sheet"
        )
    if len(found) > 1 and not suitable:
        raise ValueError(
            f"none of the sheets {listed(list(found))} has the columns {listed(wanted or ())}; "
            "name one with --sheet to see its columns"
        )
    if not found:
        return Sheet([], [], None)
    sheet, _, unsaved = found[(suitable or list(found))[0]]
    if unsaved:
        raise ValueError(
            f"the formula in cell {unsaved} has no saved result; open the workbook in a "
            "spreadsheet, recalculate it, and save it"
        )
    return sheet


def as_text(cell: object, count: bool = False) -> str:
    """A count such as 1.234 gets a 0, to show that it has no thousands."""
    if isinstance(cell, float):
        text = f"{cell:.15g}"  # what a spreadsheet shows, which hides a formula's rounding error
        text = f"{Decimal(text):f}" if 1e15 <= abs(cell) < 1e21 else text
        return text + "0" if count and text[-4:-3] == "." else text
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def _filled(
    rows: list[list[Any]], ranges: Sequence[Sequence[tuple[int, int]]], wanted: Sequence[str] | None
) -> Sheet:
    """A merged cell fills its rows, but not its columns, where a title would pass for a header."""
    merged = []
    for (top, left), (bottom, _) in ranges:
        if top < len(rows) and left < len(rows[top]) and rows[top][left] != "":
            for row in range(top + 1, min(bottom + 1, len(rows))):
                rows[row][left] = rows[top][left]
                merged.append((row, left))
    filled = (at for at, row in enumerate(rows, 1) if row.count("") < len(row))
    places = (
        islice(filled, 1) if wanted is None else takewhile(lambda at: at <= HEAD_ROWS + 1, filled)
    )
    head = [Header(list(map(as_text, rows[at - 1])), ",", at, at) for at in places]
    return Sheet(rows, merged, choose_header({",": head}, wanted or ()))


def _end_of_table(rows: list[list[Any]], start: int) -> int:
    """Footnotes are a line of dashes and what follows it, with at most one cell in each row."""
    end = len(rows)
    for at in reversed(range(start, end if len(rows[0]) > 1 else 0)):
        if len(rows[at]) - rows[at].count("") > 1:
            break
        if re.fullmatch(r"\s*-{3,}\s*", "".join(map(str, rows[at]))):
            end = at
    return end


def _spelling(name: str, sheets: list[str]) -> str:
    for sheet in sorted(sheets, key=name.__ne__):
        if sheet.strip().casefold() == name.strip().casefold():
            return sheet
    raise ValueError(
        f"there is no sheet {name!r}{did_you_mean(name, sheets)}; the sheets are {listed(sheets)}"
    )


@contextmanager
def _explaining_failure() -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except OverflowError:
        raise ValueError(
            "a cell is formatted as a duration, and is too large for one; format it as a number"
        ) from None
    except (CalamineError, *xlsx.DAMAGE) as error:
        raise ValueError(
            f"the file cannot be read as a workbook ({error}); unpack it if it is a ZIP archive, "
            "or else save it again without a password"
        ) from None
