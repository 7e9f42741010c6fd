"""What every kind of count shares as it is read: totals, impossible rows and missing counts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from confest._families.binomial import is_invalid
from confest._frames.columns import column_values
from confest._inputs.numbers import MOST_TRIALS
from confest.cli._reading.batch import BadCell, Batch, refuse_any
from confest.cli._reading.numeric import Numbers
from confest.cli._reading.reader import TableReader
from confest.cli._reading.totals import LEFT_OUT, Flags, Totals


@dataclass(frozen=True)
class Fault:
    """Rows with impossible counts, and what to say of the cell in one, once all are read."""

    rows: Flags
    column: str
    problem: Callable[[int], str]


class CountReader(ABC):
    """Reads the batches of a table in turn into valid counts. Their columns are its first names.

    `values` is the scale of ratings. Like that, some things are settled only by a whole column.
    If a batch shows that earlier ones were misread, `outdated` is set, and the table must
    be read to its end and then once more.
    """

    counted: tuple[str, ...] = ()
    values: tuple[float, ...] = ()

    def __init__(self, reader: TableReader, decimal: str | None, skip: bool) -> None:
        self.names, self.options = reader.names, reader.options
        self.numbers = Numbers(decimal, self.options.missing)
        self.outdated = self._begun = False
        self._skip = skip
        self._totals = Totals(self.options.totals)
        self._impossible_rows = 0
        self._first_impossible: Callable[[], BadCell] | None = None

    @property
    def columns(self) -> dict[str, str]:
        """The column for each count."""
        return dict(zip(self.counted, self.names, strict=False))

    def restart(self) -> None:
        self.outdated = self._begun = self.numbers.outdated = self._totals.outdated = False
        self._impossible_rows, self._first_impossible = 0, None

    def read(self, batch: Batch) -> Batch:
        """The batch with its counts as numbers, and with no row of totals or impossible row."""
        batch = self._read(batch)
        self._begun = True
        self.outdated |= self.numbers.outdated or self._totals.outdated
        return batch

    def finish(self) -> None:
        """Raise the error that the whole table calls for, if any."""
        refuse_any(self.numbers.doubts.values())
        if self.numbers.outdated:  # so were the sums
            self._totals = Totals(self.options.totals)
            return
        self._totals.finish()
        if not self._totals.outdated:
            self._check()

    def _check(self) -> None:
        if self._first_impossible:
            _, error = self._first_impossible()
            raise ValueError(
                f"{error}{'' if error.endswith('?') else '.'} {self._impossible_rows:,} row(s) "
                "have impossible counts; correct them, or leave them out with --invalid skip"
            )

    def remarks(self) -> list[str]:
        """The notes that the whole table calls for."""
        return []

    @abstractmethod
    def _read(self, batch: Batch) -> Batch: ...

    def _valid(
        self,
        batch: Batch,
        counts: dict[str, pa.ChunkedArray],
        faults: Sequence[Fault],
        summed: Sequence[str] = (),
    ) -> Batch:
        impossible = reduce(np.logical_or, (fault.rows for fault in faults))
        sums = {name: counts[name] for name in summed or counts}
        totals = self._totals.find(batch, sums, {*counts, *(fault.column for fault in faults)})
        batch.note_rows(totals, LEFT_OUT)
        dropped = impossible | totals
        if impossible.any():
            self._count_impossible(batch, impossible & ~totals, faults)
        for name, column in counts.items():
            batch = batch.with_column(name, column)
        batch = batch.without_rows(dropped) if dropped.any() else batch
        for name in counts:
            batch = batch.with_column(name, _integers_if_whole(batch.table[name]))
        if any(batch.table[name].null_count for name in counts):
            missing = reduce(pc.or_, (batch.table[name].is_null() for name in counts))
            batch.note_rows(missing, "a count is missing")
        return batch

    def _count_impossible(self, batch: Batch, rows: Flags, faults: Sequence[Fault]) -> None:
        if self._skip:
            batch.note_rows(rows, "left out for impossible counts")
        elif not self._first_impossible and rows.any():
            index = int(rows.argmax())
            fault = next(fault for fault in faults if fault.rows[index])
            self._first_impossible = lambda: batch.bad_cell(
                index, fault.column, fault.problem(index)
            )
        self._impossible_rows += int(rows.sum())


def out_of_range(name: str, column: pa.ChunkedArray) -> Fault:
    values = column_values(column)

    def problem(index: int) -> str:
        return "is negative" if values[index] < 0 else "is above 2**53, the largest count"

    return Fault(is_invalid(values, values), name, problem)


def widenable(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Floats in place of integers that would not join the floats of another batch exactly."""
    ends = pc.min_max(column).as_py().values()
    exact = all(abs(end or 0) <= MOST_TRIALS for end in ends)
    return column if exact else column.cast(pa.float64(), safe=False)


def _integers_if_whole(column: pa.ChunkedArray) -> pa.ChunkedArray:
    values = column_values(column)
    if pa.types.is_floating(column.type) and (np.floor(values) < values).any():
        return column
    if (values > MOST_TRIALS).any() or (values < -MOST_TRIALS).any():  # an exposure may be
        return column.cast(pa.float64(), safe=False)
    return column.cast(pa.int64())
