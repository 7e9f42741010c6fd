"""Turning a column of a batch into numbers: plain ones, or yes and no."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from confest._frames.columns import column_values
from confest._inputs.numbers import MOST_TRIALS
from confest.cli._reading.batch import BadCell, Batch, first_flagged, refuse_any
from confest.cli._reading.marks import AMBIGUOUS
from confest.cli._reading.names import decoded, is_string

NUMBER = r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$"
# What shows a column's decimal mark. Not 1.2 or 0.0, which a program that misread a point between
# thousands would write too.
_SHOWS_POINT = r"^[+-]?(?:0\.\d*[1-9]\d*|\d+\.\d{4,}|\d+(?:,\d{3})+(?:,\d{3}|\.\d+))$"
_SHOWS_COMMA = r"^[+-]?(?:0,\d+|\d+,(?:\d\d?|\d{4,})|\d+(?:\.\d{3})+(?:\.\d{3}|,\d+))$"
_MISSING = ["", "--", "na", "n/a", "nan", "null", "none", "<na>"]
_SHEET_ERRORS = ["#div/0!", "#n/a", "#name?", "#null!", "#num!", "#ref!", "#value!"]
_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}'"
_DIGITS_REMEDY = "write it in the digits 0-9"
_DECIMAL_REMEDY = "give --decimal . if the file writes 1,234.5, or --decimal , if it writes 1.234,5"
_IN_DOUBT = f"could be thousands or a fraction; {_DECIMAL_REMEDY}"


def numbers(
    batch: Batch, name: str, decimal: str | None, missing: Sequence[str] = ()
) -> pa.ChunkedArray:
    """A column of a whole table as integers or float64, with null for what is missing."""
    reader = Numbers(decimal, missing)
    column = reader.plain(batch, name)
    refuse_any(reader.unreadable or reader.doubts.values())
    return column


class Numbers:
    """Reads the batches of a table in turn. A bad cell is null for now, and is remembered.

    1,200 is among the `doubts` until a cell shows its column's decimal mark. If that is a comma,
    earlier batches may be `outdated`.
    """

    def __init__(self, decimal: str | None, missing: Sequence[str] = ()) -> None:
        self._decimal, self.outdated = decimal, False
        self._missing = [*_MISSING, *_SHEET_ERRORS, *(text.strip().lower() for text in missing)]
        self._codes = [float(text) for text in missing if re.match(NUMBER, text)]
        self._marks: dict[str, str | None] = {}
        self.unreadable: list[BadCell] = []
        self.doubts: dict[str, BadCell] = {}

    def refuse(self, batch: Batch, flags: pa.ChunkedArray, name: str, problem: str) -> None:
        if (index := first_flagged(flags)) is not None:
            self.unreadable.append(batch.bad_cell(index, name, problem))

    def plain(
        self,
        batch: Batch,
        name: str,
        remedy: str = _DIGITS_REMEDY,
        prepare: Callable[[pa.Array], pa.Array] = lambda texts: texts,
        decimal: str | None = None,
    ) -> pa.ChunkedArray:
        """A column as integers or float64, with null for what is missing.

        `prepare` rewrites the distinct texts, unless all of them are bare numbers.
        """
        column = decoded(batch.table[name])
        kind = column.type
        if is_string(kind):
            mark = decimal or self._decimal or self._marks.get(name)
            column = self._parse(batch, name, column, mark, remedy, prepare)
        elif pa.types.is_floating(kind) or pa.types.is_decimal(kind):
            column = pa.chunked_array([pa.array(column_values(column), from_pandas=True)])
            column = column.cast(pa.float64())
        elif pa.types.is_boolean(kind) or pa.types.is_null(kind):
            column = column.cast(pa.int64())
        elif not pa.types.is_integer(kind):
            raise ValueError(f"column {name!r} holds {kind}, not numbers; choose another column")
        if self._codes:
            return pc.if_else(np.isin(column_values(column), self._codes), None, column)
        return column

    def _parse(
        self,
        batch: Batch,
        name: str,
        cells: pa.ChunkedArray,
        mark: str | None,
        remedy: str,
        prepare: Callable[[pa.Array], pa.Array],
    ) -> pa.ChunkedArray:
        if (column := _bare_numbers(cells, mark)) is not None:
            if not mark and pa.types.is_floating(column.type):
                self._find_mark(batch, name, cells, _telling(cells))
            return column
        coded = cells.combine_chunks().dictionary_encode()  # in the order of the rows
        texts = pc.utf8_trim_whitespace(coded.dictionary)
        texts = prepare(
            pc.if_else(pc.is_in(pc.utf8_lower(texts), pa.array(self._missing)), None, texts)
        )
        mark = mark or self._find_mark(batch, name, texts.take(coded.indices), texts) or "."
        texts = _ungrouped(texts, mark)
        bad = pc.invert(pc.match_substring_regex(texts, NUMBER.replace(r"\.", re.escape(mark))))
        if (index := first_flagged(bad)) is not None:
            problem = f"is not a number; {_remedy_for(texts[index].as_py(), remedy)}"
            self.refuse(batch, bad.take(coded.indices), name, problem)
        texts = pc.replace_substring(pc.if_else(bad, None, texts), ",", ".")
        return pa.chunked_array([_converted(texts).take(coded.indices)])

    def _find_mark(
        self, batch: Batch, name: str, cells: pa.ChunkedArray, distinct: pa.Array
    ) -> str | None:
        """The decimal mark that the first telling cell shows."""
        mark = None
        telling, doubtful = (
            distinct.filter(pc.match_substring_regex(distinct, pattern))
            for pattern in (f"{_SHOWS_POINT}|{_SHOWS_COMMA}", AMBIGUOUS)
        )
        if len(telling):
            mark = "." if re.match(_SHOWS_POINT, telling[0].as_py()) else ","
            self.outdated |= mark == "," and name in self._marks
            self.doubts.pop(name, None)
        elif len(doubtful) and name not in self.doubts:
            index = pc.index(cells, doubtful[0]).as_py()
            self.doubts[name] = batch.bad_cell(index, name, _IN_DOUBT)
        self._marks[name] = mark
        return mark


def _telling(cells: pa.ChunkedArray) -> pa.Array:
    """The distinct bare numbers whose shape could show a mark, or leave it in doubt."""
    point = pc.find_substring(cells, ".")
    tail = pc.if_else(pc.less(point, 0), 0, pc.subtract(pc.binary_length(cells), point))
    small = pc.starts_with(cells, "0.")
    return pc.unique(cells.filter(pc.or_(pc.greater(tail, len(".00")), small)))


def _bare_numbers(cells: pa.ChunkedArray, decimal: str | None) -> pa.ChunkedArray | None:
    """The numbers, if every cell has only digits and a decimal point."""
    texts = [np.frombuffer(chunk.buffers()[2] or b"", np.uint8) for chunk in cells.chunks]
    least = min((int(text.min()) for text in texts if text.size), default=ord("0"))
    if least < ord("0" if decimal == "," else ".") or any(
        text.max(initial=0) > ord("9") for text in texts
    ):
        return None
    with suppress(pa.ArrowInvalid):
        if least >= ord("0"):
            return cells.cast(pa.int64())
        column = cells.cast(pa.float64())
        return column if (pc.max(column).as_py() or 0) < MOST_TRIALS else None
    return None


def _converted(texts: pa.Array) -> pa.Array:
    """Valid numbers. Rounding must not bring a count into range."""
    if pc.all(pc.ascii_is_decimal(texts), min_count=0).as_py():
        with suppress(pa.ArrowInvalid):
            return texts.cast(pa.int64())
    return pc.if_else(
        pc.equal(texts, str(MOST_TRIALS + 1)), float(MOST_TRIALS + 2), texts.cast(pa.float64())
    )


def _ungrouped(texts: pa.Array, decimal: str) -> pa.Array:
    """Marks between thousands are dropped only where the digits really come in threes."""
    marks = f"[{_SPACES}{',' if decimal == '.' else '.'}]"
    pattern = rf"^[+-]?[1-9]\d{{0,2}}(?:{marks}\d{{3}})+(?:{re.escape(decimal)}\d*)?$"
    grouped = pc.match_substring_regex(texts, pattern)
    if not pc.any(grouped).as_py():
        return texts
    return pc.if_else(grouped, pc.replace_substring_regex(texts, marks, ""), texts)


def _remedy_for(text: str, remedy: str) -> str:
    if re.fullmatch(r"[+-]?[0-9][0-9.,\s]*", text):
        return _DECIMAL_REMEDY
    if remedy == _DIGITS_REMEDY and text.endswith("%"):
        return "give a column of counts, or rank percentages with --rate"
    return f"{remedy}. If it means no value, give --missing {text[:60]!r}"
