"""The sheets of a workbook, as the cells that saving each as CSV would give."""

import csv
import datetime
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

from confest._support.extras import require
from confest._support.spelling import did_you_mean, listed
from confest.cli._reading.margins import HEAD_ROWS, find_header
from confest.cli._reading.source import Source

Rows = Sequence[Sequence[object]]


def read_sheet(source: Source, name: str | None, wanted: Sequence[str] = ()) -> Rows:
    """The named sheet, or else the only visible one that has the wanted columns."""
    require("python_calamine", extra="cli")
    import python_calamine as calamine

    with source.open() as file, _explaining_failure():
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(file.read_at(source.size, 0)))
    sheets = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
    if name is None:
        names = [each.name for each in sheets if each.visible == calamine.SheetVisibleEnum.Visible]
    else:
        names = [_spelling(name, [each.name for each in sheets])]

    best: Rows = []
    matches: dict[str, int] = {}
    for each in names:
        with _explaining_failure():
            rows = book.get_sheet_by_name(each).to_python(skip_empty_area=False)
        if header := find_header(as_csv(rows[: HEAD_ROWS + 1]).decode(), wanted, ","):
            if header.matches(wanted) > max(matches.values(), default=-1):
                best = rows
            matches[each] = header.matches(wanted)
    suitable = [each for each, count in matches.items() if count == len(wanted)]
    if len(suitable) > 1:
        raise ValueError(
            f"the sheets {listed(suitable)} could each hold the table; choose one with --sheet"
        )
    if len(matches) > 1 and not suitable:
        raise ValueError(
            f"none of the sheets {listed(list(matches))} has the columns {listed(wanted)}; "
            "name one with --sheet to see its columns"
        )
    return best


def as_text(rows: Iterable[Sequence[object]], numeric: Collection[int] = ()) -> Iterator[list[str]]:
    """Each cell as text. At the `numeric` positions, 1.234 gets a 0 to show it has no thousands."""
    for row in rows:
        cells = list(map(_text, row))
        for position in numeric:
            if isinstance(row[position], float) and re.search(r"\.\d{3}$", cells[position]):
                cells[position] += "0"
        yield cells


def as_csv(rows: Rows, numeric: Collection[int] = ()) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(as_text(rows, numeric))
    return text.getvalue().encode()


def _text(cell: object) -> str:
    if isinstance(cell, float):
        # A spreadsheet shows 15 digits, which hides the rounding error of a formula.
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e21 else f"{cell:.15g}"
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)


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
    except CalamineError as error:
        raise ValueError(
            f"the file cannot be read as a workbook ({error}); unpack it if it is a ZIP archive, "
            "or else save it again without a password"
        ) from None
