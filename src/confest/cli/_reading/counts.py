"""Turning columns of a sheet into numbers, and two of them into trials and successes."""

import math
import re

import pyarrow as pa
import pyarrow.compute as pc

from confest._inputs.columns import column_values
from confest._inputs.counts import is_invalid
from confest.cli._reading.sheet import Sheet
from confest.cli._writing.terminal import note

AMBIGUOUS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"

_NUMBER = r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$"
_MISSING = ["", "na", "n/a", "nan", "null", "none", "<na>"]
_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}'"
_DECIMAL_REMEDY = "give --decimal . if the file writes 1,234.5, or --decimal , if it writes 1.234,5"


def with_counts(sheet: Sheet, trials: str, successes: str, decimal: str | None) -> pa.Table:
    """The sheet's table with both columns as valid counts, and without a row of totals."""
    n, x = _counts(sheet, trials, decimal), _counts(sheet, successes, decimal)
    if (invalid := is_invalid(column_values(n), column_values(x))).any():
        index = int(invalid.argmax())
        swapped = pc.all(pc.greater_equal(x, n)).as_py()
        remedy = "are --trials and --successes swapped?" if swapped else "correct or remove the row"
        sheet.refuse(index, successes, f"is more than the {n[index]} in {trials!r}; {remedy}")
    table = sheet.table
    for name, counts in ((trials, n), (successes, x)):
        table = table.set_column(table.column_names.index(name), name, counts)
    if sheet.row_numbers is not None and _ends_in_totals(table, (trials, successes)):
        note(f"row {sheet.row_number(len(table) - 1)} totals the rows above it, and is left out")
        table = table[:-1]
    if n.null_count or x.null_count:
        sheet.note_rows(pc.or_(n.is_null(), x.is_null()), "a count is missing")
    return table


def _first(flags: pa.ChunkedArray) -> int | None:
    return pc.index(flags, True).as_py() if pc.any(flags).as_py() else None


def numbers(sheet: Sheet, name: str, decimal: str | None) -> pa.ChunkedArray:
    """A column as integers or float64, with null for what is missing."""
    column = sheet.table[name]
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        column = _parse(sheet, name, column, decimal)
    elif pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        column = pa.chunked_array([pa.array(column_values(column), from_pandas=True)])
        column = column.cast(pa.float64())
    elif pa.types.is_boolean(kind) or pa.types.is_null(kind):
        column = column.cast(pa.int64())
    elif not pa.types.is_integer(kind):
        raise ValueError(f"column {name!r} holds {kind}, not counts; choose a column of numbers")
    return column


def _counts(sheet: Sheet, name: str, decimal: str | None) -> pa.ChunkedArray:
    """A column as int64 if it is whole, else as float64."""
    column = numbers(sheet, name, decimal)
    values = column_values(column)
    if (invalid := is_invalid(values, values)).any():
        index = int(invalid.argmax())
        if values[index] < 0:
            sheet.refuse(index, name, "is negative; a count is 0 or more")
        sheet.refuse(index, name, "is above 2**53, the largest count")
    if (
        pa.types.is_floating(column.type)
        and _first(pc.not_equal(pc.floor(column), column)) is not None
    ):
        return column
    return column.cast(pa.int64())


def _parse(sheet: Sheet, name: str, cells: pa.ChunkedArray, decimal: str | None) -> pa.ChunkedArray:
    if pc.all(pc.ascii_is_decimal(cells)).as_py() and pc.max(pc.binary_length(cells)).as_py() < 19:
        return cells.cast(pa.int64())

    cells = pc.utf8_trim_whitespace(cells)
    cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), pa.array(_MISSING)), None, cells)
    if not decimal and (index := _first(pc.match_substring_regex(cells, AMBIGUOUS))) is not None:
        sheet.refuse(index, name, f"could be thousands or a fraction; {_DECIMAL_REMEDY}")

    # Marks between thousands are dropped only where the digits really come in threes.
    marks = "[" + _SPACES + {".": ",", ",": ".", None: ""}[decimal] + "]"
    point = re.escape(decimal or ".")
    grouped = pc.match_substring_regex(
        cells, rf"^[+-]?[1-9]\d{{0,2}}(?:{marks}\d{{3}})+(?:{point}\d*)?$"
    )
    if pc.any(grouped).as_py():
        cells = pc.if_else(grouped, pc.replace_substring_regex(cells, marks, ""), cells)
    number = _NUMBER.replace(r"\.", point)
    if (index := _first(pc.invert(pc.match_substring_regex(cells, number)))) is not None:
        punctuated = re.fullmatch(r"[+-]?[0-9][0-9.,\s]*", cells[index].as_py())
        remedy = _DECIMAL_REMEDY if punctuated else "write it in the digits 0-9, or leave it empty"
        sheet.refuse(index, name, f"is not a number; {remedy}")
    return pc.replace_substring(cells, ",", ".").cast(pa.float64())


def _ends_in_totals(table: pa.Table, counts: tuple[str, str]) -> bool:
    """Whether the last row is the sum of the others, and is called a total or nothing at all."""
    if len(table) < 3:
        return False
    (last,) = table[-1:].to_pylist()
    labels = [cell for name, cell in last.items() if name not in counts]
    words = " ".join(cell for cell in labels if cell and not re.match(_NUMBER, cell))
    called_total = re.search(r"(?i)\b(totals?|sum|summe|gesamt|overall)\b|^all$|合計", words)
    if not (last[counts[0]] and (called_total or (labels and not any(labels)))):
        return False
    return all(
        math.isclose(last[name] or 0, pc.sum(table[name][:-1], min_count=0).as_py())
        for name in counts
    )
