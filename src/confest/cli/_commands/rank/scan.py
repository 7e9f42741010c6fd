"""The files' rows as valid counts, a batch at a time, as often as the ranking reads them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

import click
import pyarrow as pa
import pyarrow.compute as pc

from confest.cli._commands.rank.label import LabelSample
from confest.cli._commands.rank.roles import Roles
from confest.cli._reading.batch import Batch, Remarks, refuse_any
from confest.cli._reading.count_reader import CountReader, widenable
from confest.cli._reading.names import is_string, note_lookalikes
from confest.cli._reading.reader import TableReader
from confest.cli._writing.terminal import note

_Result = TypeVar("_Result")
_COVARIATE_REMEDY = "--prior-covariate takes numbers, and --prior-group takes labels"


class _OutdatedError(Exception):
    """The table has been read to its end, and earlier batches must be read anew."""


class Scan:
    """An unreadable cell stops the first reading. Other errors, and notes, wait for its end."""

    def __init__(
        self, reader: TableReader, counts: CountReader, roles: Roles, update: Callable[..., None]
    ) -> None:
        for name in roles.within:
            if name in counts.columns.values():
                raise click.UsageError(
                    f"column {name!r} holds counts; give --within another column"
                )
        if (rating := counts.columns.get("rating")) and rating in roles.labels:
            raise click.UsageError(f"column {rating!r} holds ratings; give --label another column")
        self._reader, self.counts, self.roles, self.update = reader, counts, roles, update
        self.types: dict[str, pa.DataType] = {}  # of the columns, once work has begun
        self._readings, self._noted = 0, False
        # The columns of --adjust that hold numbers; and those that hold words, with the first.
        self._numeric: set[str] = set()
        self._worded: dict[str, str] = {}
        self._begun: Iterator[pa.Table] | None = None
        taken = {*counts.columns.values(), *roles.within}
        named = roles.labels or roles.by
        self._sample = LabelSample([] if named else [n for n in reader.columns if n not in taken])

    @property
    def default_labels(self) -> list[str]:
        """Known once the table has been read."""
        return self._sample.best()

    def settled(self, work: Callable[[list[str]], _Result]) -> _Result:
        """Run work that calls `read`, given the names of the columns.

        The first batch decides what only a whole column can, and the work is begun again in the
        rare case that a later batch shows otherwise.
        """
        while True:
            try:
                return self._attempt(work)
            except _OutdatedError:
                continue

    def read(self) -> Iterator[pa.Table]:
        begun, self._begun = self._begun, None
        return begun or self._tables()

    def _attempt(self, work: Callable[[list[str]], _Result]) -> _Result:
        tables = self._tables()
        first = [next(tables)]
        self.types = {field.name: field.type for field in first[0].schema}
        self._begun = _after(first, tables)
        try:
            return work(first[0].column_names)
        except ValueError:
            for _ in tables:  # the rest may show a fault in the file, or another scale
                pass
            raise

    def _tables(self) -> Iterator[pa.Table]:
        counts, first = self.counts, not self._readings
        self._readings += 1
        counts.restart()
        remarks = Remarks(held=True)
        # With --by, the sums have each value, at less cost.
        watched = self.roles.categories if not (self._noted or self.roles.by) else ()
        categories = {name: _Distinct() for name in watched}
        self.update(description="Reading" if first else "Reading again")
        rows, empty = 0, dict.fromkeys([*self.roles.by, *self.roles.within], 0)
        for batch in self._reader:
            self.update(completed=self._reader.done, total=self._reader.total)
            table = self._with_roles(counts.read(replace(batch, remarks=remarks))).table
            refuse_any(counts.numbers.unreadable)
            rows += len(table)
            for name in empty:
                empty[name] += table[name].null_count
            if first:
                self._sample.add(table)
            for name, distinct in categories.items():
                distinct.add(table[name])
            if not counts.outdated:
                yield table
        counts.finish()
        if counts.outdated:
            raise _OutdatedError
        if not self._noted:
            self._noted = True
            self._refuse_outline(rows, empty)
            remarks.release()
            for remark in counts.remarks():
                note(remark)
            for name in self.roles.adjust:
                self._note_reading(name)
        for distinct in categories.values():
            note_lookalikes(distinct.values())
        self.update(description="Ranking", completed=0)

    def _note_reading(self, name: str) -> None:
        if name in self._worded:
            why = f". {self._worded[name]}" if name in self._numeric else ""
            note(f"--adjust takes {name!r} for categories{why}")
        elif name in self._numeric:
            note(f"--adjust takes {name!r} for a quantity, since it holds only numbers")

    def _refuse_outline(self, rows: int, empty: dict[str, int]) -> None:
        """A pivot table writes a label only in the first row of its group."""
        for name, count in empty.items():
            if max(rows / 2, 2) <= count < rows and not self._reader.options.empty:
                raise ValueError(
                    f"column {name!r} is empty in {count:,} of {rows:,} rows. If they belong to "
                    "the label above, fill it down; if they are one group, give --empty missing"
                )

    def _with_roles(self, batch: Batch) -> Batch:
        """Check the other columns that options name, and read the covariates."""
        roles, numbers = self.roles, self.counts.numbers
        for name, option in roles.categories.items():
            batch.require_plain(name, option)
            if batch.table[name].null_count:
                remark = f"an empty {name!r} counts as one value"
                batch.note_rows(batch.table[name].is_null(), remark)
        for name in roles.labels if roles.by else ():
            batch.require_plain(name, "--label")
        for name in roles.covariates:
            column = numbers.plain(batch, name, _COVARIATE_REMEDY)
            problem = "is not finite; correct it, or leave it empty"
            numbers.refuse(batch, pc.is_inf(column), name, problem)
            batch.note_rows(column.is_null(), f"the prior takes an empty {name!r} for the average")
            batch = batch.with_column(name, column if batch.typed else widenable(column))
        for name in roles.adjust:
            batch.require_plain(name, "--adjust")
            if not batch.typed and name not in self._worded:
                batch = self._as_numbers(batch, name)
        return batch

    def _as_numbers(self, batch: Batch, name: str) -> Batch:
        """One cell that is no number makes the whole column categories, in earlier batches too."""
        numbers = self.counts.numbers
        known = len(numbers.unreadable)
        column = numbers.plain(batch, name, "correct it to adjust for the numbers")
        if numbers.unreadable[known:]:
            _, self._worded[name] = numbers.unreadable.pop()
            numbers.doubts.pop(name, None)
            self.counts.outdated |= name in self._numeric
            if column.null_count < len(column):
                self._numeric.add(name)
            return batch
        self._numeric.add(name)
        self.counts.outdated |= numbers.outdated
        return batch.with_column(name, widenable(column))


def _after(first: list[pa.Table], rest: Iterator[pa.Table]) -> Iterator[pa.Table]:
    yield first.pop()  # so that nothing holds on to it
    yield from rest


class _Distinct:
    """The different texts of a column that comes in batches, in order."""

    def __init__(self) -> None:
        self._found: list[pa.Array] = []

    def add(self, column: pa.ChunkedArray) -> None:
        if is_string(column.type):
            self._found.append(pc.unique(column))
            if sum(map(len, self._found)) > 4 * len(self._found[0]):
                self._found = [self.values()]

    def values(self) -> pa.Array:
        return pc.unique(pa.chunked_array(self._found or [pa.array([], pa.string())]))
