"""The rows of totals that a spreadsheet or a report puts among a table's rows.

A row is a total if its name says so and its counts agree. Neither is enough alone: a cereal is
called Total, and small counts often add up by chance.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from confest._inputs.numbers import Floats
from confest.cli._reading.batch import Batch
from confest.cli._reading.names import is_string, mentions_total, text_bytes
from confest.cli._reading.reader import TableReader

Flags = NDArray[np.bool_]

_BARE = r"(?i)^(?:grand |sub[ -]?)?totals?:?$"
_PREFIXED = r"(?i)^(?:sub)?total ?: *\S"
_AFFIX = r"(?i)^(?:sub)?total[ :]+| (?:sub)?total$"
_WORDS = "totals?|sum|summe|gesamt|overall"
_AS_FIRST_ROW = rf"(?i)^(?:{_WORDS}|all|合計)$"
_AS_LAST_ROW = rf"(?i)\b(?:{_WORDS})\b|^all$|合計"
_FIGURE = r"[\W\d]+(?:[eE][+-]?\d+)?"  # a number, a price or a date
_LEFT_OUT = "left out as totals of other rows (--totals keep keeps them)"
_KEPT = "named like totals but kept, as they sum no other rows (--totals drop leaves them out)"


@dataclass(frozen=True)
class _Names:
    """Which rows are named like totals."""

    bare: Flags  # Total, Grand total, Subtotal
    prefixed: Flags  # Total: anything
    affixed: Flags  # Total: Video, Total Video or Video Total
    of_group: Flags  # the same, where other rows say Video
    at_end: Flags  # a file's first or last row, with a looser name or none

    @property
    def clear(self) -> Flags:
        return self.bare | self.prefixed | self.of_group


class Totals:
    """Finds the rows of totals, given each batch in turn. It serves any number of iterations.

    `parse` turns a batch's column into numbers. It is needed to read ahead from a total at the top.
    """

    def __init__(self, reader: TableReader, parse: Callable[[Batch, str], pa.ChunkedArray]) -> None:
        self._reader, self._parse = reader, parse

    def find(
        self, batch: Batch, sums: Mapping[str, pa.ChunkedArray], numeric: Collection[str]
    ) -> Flags:
        """Flag and note the totals. `sums` would add up; columns outside `numeric` name a row."""
        choice = self._reader.options.totals
        totals = np.zeros(len(batch.table), bool)
        if not len(totals) or not sums or choice == "keep" or (batch.typed and not choice):
            return totals
        if batch.first:
            # Running sums, each with the number of its rows as a last entry.
            self._plain = self._section = self._ranked = np.zeros(len(sums) + 1)
        names = _names(batch, numeric)
        if names.affixed[0] and not batch.first:  # its group ended with the last batch
            own = _values(column[:1] for column in sums.values())[0]
            names.of_group[0] |= _agree(own, self._section, fewest=1)
        if not (names.clear.any() or names.at_end.any()):
            added = [*(pc.sum(column).as_py() or 0 for column in sums.values()), len(totals)]
            self._plain, self._section, self._ranked = (
                running + np.array(added, float)
                for running in (self._plain, self._section, self._ranked)
            )
            return totals

        values = _values(sums.values())
        with np.errstate(all="ignore"):  # from counts that are refused next
            totals = self._sum_rows_above(values, names)
            named = names.clear | names.at_end
            if batch.last and named[-1]:
                run = _opening_run(named[::-1])[::-1]
                totals |= _sum_the_table(run, values, names, [self._plain])
            if batch.first and named[0] and not named.all():
                bodies = self._sums_below(batch, sums, numeric)
                totals |= _sum_the_table(_opening_run(named), values, names, bodies)
        sizable = values[:, :-1].max(axis=1) > 1  # or it may be one event, which sums any 0 and 1
        totals &= sizable
        if choice == "drop":
            totals |= names.clear
        batch.note_rows(totals, _LEFT_OUT)
        batch.note_rows(names.clear & sizable & ~totals, _KEPT)
        return totals

    def _sum_rows_above(self, values: Floats, names: _Names) -> Flags:
        """Named rows that sum the rows since the last one like them, or since the top."""
        named = names.clear | names.at_end
        rows = np.flatnonzero(named)
        own = values[rows]
        plain = np.cumsum(np.where(named[:, None], 0, values), axis=0)
        sections = np.diff(plain[rows], axis=0, prepend=-self._section[None])
        subtotals = _agree(own, sections, fewest=np.where(names.of_group[rows], 1, 2))
        totals = np.zeros(len(values), bool)
        totals[rows] = (subtotals & names.clear[rows]) | _agree(own, self._plain + plain[rows])
        ranked = self._ranked + np.cumsum(np.where(totals[:, None], 0, values), axis=0)
        totals[rows] |= _agree(own, ranked[rows] - own)
        self._section = plain[-1] - plain[rows[-1]]
        self._plain = self._plain + plain[-1]
        self._ranked = self._ranked + values[~totals].sum(axis=0)
        return totals

    def _sums_below(
        self, first: Batch, sums: Mapping[str, pa.ChunkedArray], numeric: Collection[str]
    ) -> list[Floats]:
        """The file's sums without any named row, and without only those at its top."""
        plain = below = np.zeros(len(sums) + 1)
        for batch in [first] if first.last else self._reader.of_file(first.file_index(0)):
            if len(batch.table):
                parsed = sums.values() if first.last else (self._parse(batch, n) for n in sums)
                values, names = _values(parsed), _names(batch, numeric)
                named = names.clear | names.at_end
                plain = plain + values[~named].sum(axis=0)
                below = below + values[~(_opening_run(named) & batch.first)].sum(axis=0)
        return [plain, below]


def _sum_the_table(run: Flags, values: Floats, names: _Names, bodies: list[Floats]) -> Flags:
    """The totals in a run of named rows at one end of a table, whose sums are one of `bodies`.

    A report's "Total: Account" may cover rows that its filter hid, so there it is enough to reach
    the sums, alone or with the others like it.
    """
    exact = run & reduce(np.logical_or, (_agree(values, body) for body in bodies))
    prefixed = run & names.prefixed
    reached = bodies[0][-1] > 0 and (values[prefixed].sum(axis=0) >= bodies[0])[:-1].all()
    return np.asarray(exact | (prefixed & (names.of_group | exact.any() | reached)))


def _agree(own: Floats, sums: Floats, fewest: int | NDArray[np.int_] = 2) -> Flags:
    close = np.isclose(own[..., :-1], sums[..., :-1], rtol=1e-9, atol=0)
    return np.asarray(close.all(axis=-1) & (sums[..., -1] >= fewest))


def _values(columns: Iterable[pa.ChunkedArray]) -> Floats:
    """The counts of each row, then a 1 that counts the row itself."""
    counts = [column.cast(pa.float64(), safe=False).fill_null(0).to_numpy() for column in columns]
    return np.column_stack([*counts, np.ones(len(counts[0]))])


def _opening_run(flags: Flags) -> Flags:
    return np.logical_and.accumulate(flags)


def _names(batch: Batch, numeric: Collection[str]) -> _Names:
    bare, prefixed, affixed, of_group, at_end = np.zeros((5, len(batch.table)), bool)
    if batch.unread is None:
        return _Names(bare, prefixed, affixed, of_group, at_end)
    columns = (batch.table[name] for name in batch.table.column_names if name not in numeric)
    read = [column for column in columns if is_string(column.type)]
    labels = [*read, *batch.unread]
    for column in filter(_mentions_total, labels):
        bare |= _flags(pc.match_substring_regex(column, _BARE))
        prefixed |= _flags(pc.match_substring_regex(column, _PREFIXED))
        rows = np.flatnonzero(_flags(pc.match_substring_regex(column, _AFFIX)))
        affixed[rows] = True
        groups = pc.replace_substring_regex(column.take(rows), _AFFIX, "").combine_chunks()
        for other in labels if len(rows) else []:
            present = other.filter(pc.is_in(other, groups)).combine_chunks()
            of_group[rows] |= _flags(pc.is_in(groups, present))
    at_end[0] = batch.first and _is_named(labels, 0, _AS_FIRST_ROW)
    at_end[-1] |= batch.last and any(_is_named(some, -1, _AS_LAST_ROW) for some in (read, labels))
    return _Names(bare, prefixed, affixed, of_group, at_end)


def _is_named(labels: list[pa.ChunkedArray], row: int, pattern: str) -> bool:
    """Whether a row's words match, or it has neither words nor an id in its first column."""
    cells = [column[row].as_py() for column in labels]
    words = " ".join(cell for cell in cells if cell and not re.fullmatch(_FIGURE, cell))
    return bool(re.search(pattern, words) if words else cells and not cells[0])


def _flags(matches: pa.Array | pa.ChunkedArray) -> Flags:
    return np.asarray(matches.fill_null(False), bool)


def _mentions_total(column: pa.ChunkedArray) -> bool:
    return any(mentions_total(text_bytes(chunk)) for chunk in column.chunks)
