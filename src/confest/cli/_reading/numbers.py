"""Turning a column of a sheet into numbers: plain ones, rates, or yes and no."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from confest._inputs.columns import column_values
from confest.cli._reading.labels import is_string
from confest.cli._reading.marks import AMBIGUOUS
from confest.cli._reading.sheet import Sheet, first_flagged
from confest.cli._writing.terminal import note

NUMBER = r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$"
# Not 1.2 or 0.0, which a program that misread a point between thousands would write too.
_SURE_FRACTION = r"^[+-]?(?:0\.\d*[1-9]\d*|\d+\.\d{4,})$"
_MISSING = ["", "na", "n/a", "nan", "null", "none", "<na>"]
_RATE_OF_NO_TRIALS = "#DIV/0!"
_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}'"
_DIGITS_REMEDY = "write it in the digits 0-9, or leave it empty"
_DECIMAL_REMEDY = "give --decimal . if the file writes 1,234.5, or --decimal , if it writes 1.234,5"
_PERCENT = "^[%\N{FULLWIDTH PERCENT SIGN}]|[%\N{FULLWIDTH PERCENT SIGN}]$"
_NAMES_PERCENT = re.compile("[%\N{FULLWIDTH PERCENT SIGN}]|per ?cent|pct", re.IGNORECASE)
_OUTCOMES = {
    **dict.fromkeys(["true", "t", "yes", "y"], "1"),
    **dict.fromkeys(["false", "f", "no", "n"], "0"),
}


def numbers(
    sheet: Sheet, name: str, decimal: str | None, remedy: str = _DIGITS_REMEDY
) -> pa.ChunkedArray:
    """A column as integers or float64, with null for what is missing."""
    column = _decoded(sheet, name)
    kind = column.type
    if is_string(kind):
        column = _parse(sheet, name, column, decimal, remedy)
    elif pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        column = pa.chunked_array([pa.array(column_values(column), from_pandas=True)])
        column = column.cast(pa.float64())
    elif pa.types.is_boolean(kind) or pa.types.is_null(kind):
        column = column.cast(pa.int64())
    elif not pa.types.is_integer(kind):
        raise ValueError(f"column {name!r} holds {kind}, not numbers; choose another column")
    return column


def outcomes(sheet: Sheet, name: str, decimal: str | None) -> pa.ChunkedArray:
    """A column as numbers, in which true or yes is 1, and false or no is 0."""
    cells = _decoded(sheet, name)
    if not is_string(cells.type):
        return numbers(sheet, name, decimal)
    words = pc.index_in(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), pa.array(list(_OUTCOMES)))
    digits = pa.array(list(_OUTCOMES.values()), cells.type).take(words)
    remedy = "an event log takes 1 or 0, true or false, or yes or no"
    return _parse(sheet, name, pc.coalesce(digits, cells), decimal, remedy)


def rates(sheet: Sheet, name: str) -> pa.ChunkedArray:
    """A column of fractions, or of percentages marked in cells or name, as float64 fractions."""
    cells = _decoded(sheet, name)
    signed = False
    if is_string(cells.type):
        # A rate has no thousands, so either mark is a decimal one.
        cells = pc.replace_substring(pc.utf8_trim_whitespace(cells), ",", ".")
        cells = pc.if_else(pc.equal(cells, _RATE_OF_NO_TRIALS), None, cells)
        signed = pc.match_substring_regex(cells, _PERCENT)
        cells = pc.replace_substring_regex(cells, _PERCENT, "")
        values = _parse(sheet, name, cells, ".", "write a rate as 0.333 or 33.3%")
    else:
        values = numbers(sheet, name, None)
    values = values.cast(pa.float64(), safe=False)

    percentages = signed is not False and pc.any(signed).as_py()
    if not percentages and _NAMES_PERCENT.search(name):
        # The name alone doesn't settle it: a column "FG%" holds 0.456.
        if pc.any(pc.greater(values, 1)).as_py():
            note(f"column {name!r} is read as percentages, since it goes above 1")
            return pc.divide(values, 100)
        note(f"column {name!r} is read as fractions, so 0.5 is 50%; if it means 0.5%, write that")

    # A percentage without its sign may pass for a fraction, so any hint of one stops the command.
    unsigned = pc.and_not(pc.greater(values, 0 if percentages else 1), signed)
    if (index := first_flagged(unsigned)) is not None:
        if percentages:
            fault = "lacks the % that other rows have; write it like 33.3%"
        else:
            fault = "is above 1; if the rates are percentages, add % to the column's name"
        sheet.refuse(index, name, fault)
    return pc.divide(values, 100) if percentages else values


def _decoded(sheet: Sheet, name: str) -> pa.ChunkedArray:
    column = sheet.table[name]
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def _parse(
    sheet: Sheet, name: str, cells: pa.ChunkedArray, decimal: str | None, remedy: str
) -> pa.ChunkedArray:
    if pc.all(pc.ascii_is_decimal(cells)).as_py() and pc.max(pc.binary_length(cells)).as_py() < 19:
        return cells.cast(pa.int64())

    cells = pc.utf8_trim_whitespace(cells)
    cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), pa.array(_MISSING)), None, cells)
    if not decimal:
        _refuse_ambiguous(sheet, name, cells)

    # Marks between thousands are dropped only where the digits really come in threes.
    marks = "[" + _SPACES + {".": ",", ",": ".", None: ""}[decimal] + "]"
    point = re.escape(decimal or ".")
    grouped = pc.match_substring_regex(
        cells, rf"^[+-]?[1-9]\d{{0,2}}(?:{marks}\d{{3}})+(?:{point}\d*)?$"
    )
    if pc.any(grouped).as_py():
        cells = pc.if_else(grouped, pc.replace_substring_regex(cells, marks, ""), cells)
    number = NUMBER.replace(r"\.", point)
    if (index := first_flagged(pc.invert(pc.match_substring_regex(cells, number)))) is not None:
        if re.fullmatch(r"[+-]?[0-9][0-9.,\s]*", cells[index].as_py()):
            remedy = _DECIMAL_REMEDY
        elif remedy == _DIGITS_REMEDY and cells[index].as_py().endswith("%"):
            remedy = "give a column of counts, or rank percentages with --rate"
        sheet.refuse(index, name, f"is not a number; {remedy}")
    return pc.replace_substring(cells, ",", ".").cast(pa.float64())


def _refuse_ambiguous(sheet: Sheet, name: str, cells: pa.ChunkedArray) -> None:
    """1.200 is in doubt, unless another cell shows that the column's point is a decimal one."""
    doubtful = pc.match_substring_regex(cells, AMBIGUOUS)
    if pc.any(doubtful).as_py() and pc.any(pc.match_substring_regex(cells, _SURE_FRACTION)).as_py():
        doubtful = pc.and_(doubtful, pc.match_substring(cells, ","))
    if (index := first_flagged(doubtful)) is not None:
        sheet.refuse(index, name, f"could be thousands or a fraction; {_DECIMAL_REMEDY}")
