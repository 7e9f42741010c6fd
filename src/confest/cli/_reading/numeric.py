"""Turning a column of a batch into numbers: plain ones, or yes and no."""

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from confest._frames.columns import column_values
from confest._inputs.numbers import MOST_TRIALS
from confest.cli._reading.batch import Batch, first_flagged
from confest.cli._reading.faults import BadCell, Gravity, refuse_any
from confest.cli._reading.marks import AMBIGUOUS
from confest.cli._reading.names import is_string

NUMBER = r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$"
# Not 1.2 or 0.0, which a program that misread a point between thousands would write too.
_SURE_FRACTION = r"^[+-]?(?:0\.\d*[1-9]\d*|\d+\.\d{4,})$"
_MISSING = ["", "--", "na", "n/a", "nan", "null", "none", "<na>"]
_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}'"
_DIGITS_REMEDY = "write it in the digits 0-9, or leave it empty"
_DECIMAL_REMEDY = "give --decimal . if the file writes 1,234.5, or --decimal , if it writes 1.234,5"
_IN_DOUBT = f"could be thousands or a fraction; {_DECIMAL_REMEDY}"
_OUTCOMES = {
    **dict.fromkeys(["true", "t", "yes", "y"], "1"),
    **dict.fromkeys(["false", "f", "no", "n"], "0"),
}
_OUTCOMES_REMEDY = "an event log takes 1 or 0, true or false, or yes or no"


def numbers(
    batch: Batch, name: str, decimal: str | None, remedy: str = _DIGITS_REMEDY
) -> pa.ChunkedArray:
    """A column of a whole table as integers or float64, with null for what is missing."""
    reader = Numbers(decimal)
    column = reader.plain(batch, name, remedy)
    refuse_any(reader.bad_cells())
    return column


class Numbers:
    """Reads the batches of a table in turn. A bad cell is null for now, and is remembered."""

    def __init__(self, decimal: str | None) -> None:
        self._decimal = decimal
        self.unreadable: list[BadCell] = []
        # 1.200 is in doubt, unless a cell anywhere shows that its column's point is a decimal one.
        self._doubts: dict[str, BadCell] = {}
        self._sure: set[str] = set()

    def bad_cells(self) -> list[BadCell]:
        """Once all the batches are read."""
        doubts = [cell for name, cell in self._doubts.items() if name not in self._sure]
        return self.unreadable or doubts

    def refuse(self, batch: Batch, flags: pa.ChunkedArray, name: str, problem: str) -> None:
        if (index := first_flagged(flags)) is not None:
            self.unreadable.append(BadCell.at(batch, index, name, problem, Gravity.UNREADABLE))

    def plain(self, batch: Batch, name: str, remedy: str = _DIGITS_REMEDY) -> pa.ChunkedArray:
        """A column as integers or float64, with null for what is missing."""
        column = decoded(batch, name)
        kind = column.type
        if is_string(kind):
            return self.parse(batch, name, column, self._decimal, remedy)
        if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
            column = pa.chunked_array([pa.array(column_values(column), from_pandas=True)])
            return column.cast(pa.float64())
        if pa.types.is_boolean(kind) or pa.types.is_null(kind):
            return column.cast(pa.int64())
        if not pa.types.is_integer(kind):
            raise ValueError(f"column {name!r} holds {kind}, not numbers; choose another column")
        return column

    def outcomes(self, batch: Batch, name: str) -> pa.ChunkedArray:
        """A column as numbers, in which true or yes is 1, and false or no is 0."""

        def as_digits(cells: pa.Array) -> pa.Array:
            words = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
            places = pc.index_in(words, pa.array(list(_OUTCOMES)))
            return pc.coalesce(pa.array(list(_OUTCOMES.values()), cells.type).take(places), cells)

        cells = decoded(batch, name)
        if not is_string(cells.type):
            return self.plain(batch, name)
        return self.parse(batch, name, cells, self._decimal, _OUTCOMES_REMEDY, as_digits)

    def parse(
        self,
        batch: Batch,
        name: str,
        cells: pa.ChunkedArray,
        decimal: str | None,
        remedy: str,
        prepare: Callable[[pa.Array], pa.Array] = lambda texts: texts,
    ) -> pa.ChunkedArray:
        """`prepare` rewrites the distinct cells, unless all of them are bare numbers."""
        if (column := _bare_numbers(cells, decimal)) is not None:
            if not decimal and pa.types.is_floating(column.type):
                self._weigh_points(batch, name, cells)
            return column

        coded = cells.combine_chunks().dictionary_encode()

        def in_rows(values: pa.Array) -> pa.ChunkedArray:
            return pa.chunked_array([values.take(coded.indices)])

        texts = pc.utf8_trim_whitespace(prepare(coded.dictionary))
        texts = pc.if_else(pc.is_in(pc.utf8_lower(texts), pa.array(_MISSING)), None, texts)
        if not decimal:
            if pc.any(pc.match_substring(texts, ".")).as_py():
                self._weigh_points(batch, name, in_rows(texts))
            doubtful = pc.and_(
                pc.match_substring_regex(texts, AMBIGUOUS), pc.match_substring(texts, ",")
            )
            if pc.any(doubtful).as_py():
                self.refuse(batch, in_rows(doubtful), name, _IN_DOUBT)
                texts = pc.if_else(doubtful, None, texts)
        texts = _ungrouped(texts, decimal)
        bad = pc.invert(
            pc.match_substring_regex(texts, NUMBER.replace(r"\.", re.escape(decimal or ".")))
        )
        if (index := first_flagged(bad)) is not None:  # distinct cells come in the order of rows
            problem = f"is not a number; {_remedy_for(texts[index].as_py(), remedy)}"
            self.refuse(batch, in_rows(bad), name, problem)
            texts = pc.if_else(bad, None, texts)
        texts = pc.replace_substring(texts, ",", ".")
        return in_rows(_converted(texts))

    def _weigh_points(self, batch: Batch, name: str, cells: pa.ChunkedArray) -> None:
        """Only the cells whose shape allows it are matched against the patterns."""
        if name in self._sure:
            return
        point = pc.find_substring(cells, ".")
        tail = pc.if_else(pc.less(point, 0), 0, pc.subtract(pc.binary_length(cells), point))
        small = pc.or_(pc.starts_with(cells, "0."), pc.equal(pc.find_substring(cells, "0."), 1))
        telling = pc.unique(cells.filter(pc.or_(pc.greater(tail, len(".00")), small)))
        if pc.any(pc.match_substring_regex(telling, _SURE_FRACTION)).as_py():
            self._sure.add(name)
        elif name not in self._doubts:
            doubtful = telling.filter(pc.match_substring_regex(telling, AMBIGUOUS))
            if len(doubtful):
                index = pc.index(cells, doubtful[0]).as_py()
                self._doubts[name] = BadCell.at(batch, index, name, _IN_DOUBT, Gravity.DOUBTFUL)


def decoded(batch: Batch, name: str) -> pa.ChunkedArray:
    column = batch.table[name]
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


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


def _ungrouped(texts: pa.Array, decimal: str | None) -> pa.Array:
    """Marks between thousands are dropped only where the digits really come in threes."""
    marks = "[" + _SPACES + {".": ",", ",": ".", None: ""}[decimal] + "]"
    pattern = rf"^[+-]?[1-9]\d{{0,2}}(?:{marks}\d{{3}})+(?:{re.escape(decimal or '.')}\d*)?$"
    grouped = pc.match_substring_regex(texts, pattern)
    if not pc.any(grouped).as_py():
        return texts
    return pc.if_else(grouped, pc.replace_substring_regex(texts, marks, ""), texts)


def _remedy_for(text: str, remedy: str) -> str:
    if re.fullmatch(r"[+-]?[0-9][0-9.,\s]*", text):
        return _DECIMAL_REMEDY
    if remedy == _DIGITS_REMEDY and text.endswith("%"):
        return "give a column of counts, or rank percentages with --rate"
    return remedy
