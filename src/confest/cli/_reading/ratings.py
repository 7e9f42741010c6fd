"""The two ways in which a file gives ratings, each read into valid counts and their scale."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from confest._families.ratings import are_invalid_counts
from confest._frames.columns import column_values
from confest._inputs.scales import MOST_LEVELS, level_name, values_of_columns, values_of_log
from confest.cli._reading.batch import Batch
from confest.cli._reading.count_reader import CountReader, Fault, out_of_range
from confest.cli._reading.reader import TableReader

Scale = tuple[float, ...]


def values_of_levels(names: Sequence[str], values: Scale | None) -> Scale:
    """What each column of counts is worth."""
    if values and len(values) != len(names):
        raise ValueError(
            f"--ratings has {len(names)} columns, but --values has {len(values)} numbers; "
            "give one for each column"
        )
    return values_of_columns(values, len(names), names, option="--values")


class Levels(CountReader):
    """A column counts the ratings of each value."""

    def __init__(
        self, reader: TableReader, decimal: str | None, skip: bool, *, values: Scale
    ) -> None:
        super().__init__(reader, decimal, skip)
        self.values, self.counted = values, tuple(map(level_name, values))

    def _read(self, batch: Batch) -> Batch:
        counts = {name: self.numbers.plain(batch, name) for name in self.names[: len(self.values)]}
        faults = [out_of_range(name, column) for name, column in counts.items()]
        too_many = are_invalid_counts(*map(column_values, counts.values()))
        problem = "and the other levels add up to more than 2**53, the largest count"
        faults.append(Fault(too_many, self.names[0], lambda _: problem))
        return self._valid(batch, counts, faults)


class Log(CountReader):
    """Each row is one rating. The default scale follows from those that occur."""

    counted = ("rating",)

    def __init__(
        self, reader: TableReader, decimal: str | None, skip: bool, *, values: Scale | None
    ) -> None:
        super().__init__(reader, decimal, skip)
        self._listed, self.values = bool(values), values or ()
        self._seen, self._digits = np.empty(0), 15

    def _check(self) -> None:
        super()._check()
        if not self._listed:
            self._scale()

    def _scale(self) -> Scale:
        example = "--values 1,2,3,4,5"
        return values_of_log(self._seen, self.names[0], self._digits, example=example)

    def remarks(self) -> list[str]:
        scale = ", ".join(map(level_name, self.values))
        return [] if self._listed else [f"the scale is taken to be {scale}; --values gives another"]

    def _read(self, batch: Batch) -> Batch:
        name = self.names[0]
        column = self.numbers.plain(batch, name)
        given = column_values(column)
        strays, problem = np.isinf(given), "is not finite"
        if self._listed:
            with np.errstate(over="ignore"):  # a rating may have been stored as float32
                listed = np.isin(given.astype(np.float32), np.array(self.values, np.float32))
            strays, problem = ~(listed | np.isnan(given)), "is not one of --values"
        batch = self._valid(batch, {name: column}, [Fault(strays, name, lambda _: problem)])
        if not self._listed and self._seen.size <= 4 * MOST_LEVELS:
            seen = column_values(pc.unique(batch.table[name]).drop_null())
            self._seen = np.union1d(self._seen, seen)
            if pa.types.is_float32(column.type):
                self._digits = 6
            before, self.values = self.values, ()
            with suppress(ValueError):  # Later rows may complete the scale.
                self.values = self._scale()
            self.outdated |= not self.values or (self._begun and self.values != before)
        return batch
