"""The rows of totals that a spreadsheet or a report puts among a table's rows.

Rows are left out if their names and their counts both say that they are totals. One sign alone
stops the command: a cereal is called Total, and counts can add up by chance.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from confest._inputs.numbers import Floats
from confest.cli._reading.batch import Batch
from confest.cli._reading.names import decoded, is_string, mentions_total, text_bytes

Flags = NDArray[np.bool_]

_NAME = r"^(?:grand |sub[ -]?)?totals? ?(?:$|[:(]|[-\x{2013}\x{2014}] )| (?:sub)?totals?:?$"
_WORD = r"\b(?:sub)?totals?\b"
_HINT = r"^$|\b(?:tota+l\w*|all|sum|summe|gesamt|overall)\b|合計"
LEFT_OUT = "left out as totals (--totals keep keeps them)"
_BY_SUM = "as they add up the others"


class Totals:
    """Finds the totals, given each batch in turn. `choice` is that of --totals.

    A row with a total's name is left out until its file's end decides. If that overturns an
    earlier batch, `outdated` is set, and the next reading is right.
    """

    def __init__(self, choice: str | None) -> None:
        self._choice, self._doubt = choice, ""
        self._found = np.empty(0, np.int64)
        self.outdated = self._settled = False

    def find(
        self, batch: Batch, counts: Mapping[str, pa.ChunkedArray], numeric: Collection[str]
    ) -> Flags:
        """Flag the totals. `counts` would add up; columns outside `numeric` name a row."""
        totals = np.zeros(len(batch.table), bool)
        if self._choice == "keep" or not counts:
            return totals
        rows, signs = _suspects(batch, numeric)
        numbers = np.array([batch.row_numbers[row] for row in rows], np.int64)
        if not self._settled:
            if batch.first:
                self._sums = np.zeros(len(counts) + 1)
                self._held: list[tuple[NDArray[np.int64], Flags, Floats]] = []
            self._sums += [*(pc.sum(c).as_py() or 0 for c in counts.values()), len(totals)]
            values = np.column_stack(
                [*(_take(c, rows) for c in counts.values()), np.ones(len(rows))]
            )
            self._held.append((numbers, signs, np.nan_to_num(values)))
            if batch.last:
                self._decide(batch)
        totals[rows] = np.isin(numbers, self._found) if self._settled or batch.last else signs[:, 0]
        return totals

    def finish(self) -> None:
        """Stop if a file has two readings."""
        self._settled = True
        if self._doubt:
            raise ValueError(self._doubt)

    def _decide(self, last: Batch) -> None:
        numbers, signs, values = map(np.concatenate, zip(*self._held, strict=True))
        with np.errstate(all="ignore"):  # from counts that are refused next
            totals, doubt = _judge(signs, values, self._sums)
        self._found = np.append(self._found, numbers[totals])
        self.outdated |= (totals != signs[:, 0])[: len(numbers) - len(self._held[-1][0])].any()
        if doubt and totals.any() and not (self._choice or self._doubt):
            shown = replace(last, row_numbers=numbers[totals][:5])
            places = ", ".join(map(shown.place, range(len(shown.row_numbers))))
            self._doubt = (
                f"{totals.sum():,} row(s) may be totals, {doubt}: {places}. Give --totals drop to "
                "leave them out, or --totals keep if they are rows like the others"
            )


def _judge(signs: Flags, values: Floats, sums: Floats) -> tuple[Flags, str]:
    """A file's totals among its suspects, and any doubt. The last of the values counts rows."""
    named, worded, hinted = signs.T
    nobody, place = np.zeros(len(named), bool), np.arange(len(named))

    def add_up(own: Floats, without: Flags, fewest: int) -> Flags:
        rest = sums - values[without].sum(axis=0)
        equal = np.isclose(own[:, :-1], rest[:-1], rtol=1e-9, atol=0).all(axis=1)
        return np.asarray(equal & (rest[-1] >= fewest) & (rest[:-1].max() > 1))

    if named.sum() == sums[-1] or (len(sums) == 2 and values[named, 0].max(initial=0) <= 1):
        named = nobody  # the name of every row, or of single events
    if not len(values):
        return named, ""
    largest = named & (place == values[:, :-1].sum(axis=1).argmax())
    for rows, doubt in (named, ""), (largest, ""), (worded, _BY_SUM):
        if add_up(np.vstack([values[rows], values[rows].sum(axis=0)]), rows, 2).any():
            return rows, doubt
    first, last = place == 0, place == place[-1]
    for others, ends in product((nobody, named), (first, last, first | last)):
        if add_up(values[ends], ends | others, 2 if hinted[ends].all() else 3).all():
            return ends | others, _BY_SUM
    return named, "by their names, though their counts don't add up"


def _suspects(batch: Batch, numeric: Collection[str]) -> tuple[NDArray[np.intp], Flags]:
    """The rows that say total and the two at the ends, and which patterns each matches."""
    read = (batch.table[name] for name in batch.table.column_names if name not in numeric)
    labels = [
        column for column in [*read, *(batch.unread or ())] if is_string(decoded(column[:0]).type)
    ]
    rows = np.unique([0, len(batch.table) - 1])[: len(batch.table)]
    mentioned = [column for column in labels if batch.unread is not None and _mentions(column)]
    for column in mentioned:
        rows = np.union1d(rows, np.flatnonzero(_matches(column, _WORD)))
    signs = np.zeros((len(rows), 3), bool)
    needed = mentioned or len(batch.table) <= 4  # a hint is for the smallest tables
    for cells in (column.take(rows) for column in labels if needed):
        signs |= np.column_stack([_matches(cells, pattern) for pattern in (_NAME, _WORD, _HINT)])
    return rows, signs


def _mentions(column: pa.ChunkedArray) -> bool:
    return any(mentions_total(text_bytes(getattr(c, "dictionary", c))) for c in column.chunks)


def _take(column: pa.ChunkedArray, rows: NDArray[np.intp]) -> Floats:
    if len(rows) <= 2:  # Arrow would join the chunks first
        return np.array([column[row].as_py() for row in rows.tolist()], float)
    return np.asarray(column.take(rows).cast(pa.float64(), safe=False))


def _matches(cells: pa.ChunkedArray, pattern: str) -> Flags:
    texts = decoded(cells).fill_null("")
    return np.asarray(pc.match_substring_regex(texts, pattern, ignore_case=True), bool)
