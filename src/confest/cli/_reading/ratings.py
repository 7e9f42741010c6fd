"""The two ways in which a file gives ratings, each read into valid counts and their scale."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from confest._families.ratings import are_invalid_counts
from confest._frames.columns import column_values
from confest._inputs.scales import MOST_LEVELS, are_numbered_otherwise, level_name
from confest.cli._reading.batch import Batch
from confest.cli._reading.count_reader import CountReader, Fault, out_of_range
from confest.cli._reading.reader import TableReader

Scale = tuple[float, ...]


def values_of_levels(names: Sequence[str], values: Scale | None) -> Scale:
    """What each column of counts is worth. An export that begins with five stars must say so."""
    if values is None and are_numbered_otherwise(names):
        raise ValueError(
            f"the names in --ratings are not numbered 1 to {len(names)} in order; "
            "give --values to say what each column is worth"
        )
    if values and len(values) != len(names):
        raise ValueError(
            f"--ratings has {len(names)} columns, but --values has {len(values)} numbers; "
            "give one for each column"
        )
    return values or tuple(map(float, range(1, len(names) + 1)))


class Levels(CountReader):
    """A column counts the ratings of each value."""

    def __init__(
        self, reader: TableReader, decimal: str | None, skip: bool, *, values: Scale
    ) -> None:
        super().__init__(reader, decimal, skip)
        self.values = values

    @property
    def columns(self) -> dict[str, str]:
        return dict(zip(map(level_name, self.values), self.names, strict=False))

    def _read(self, batch: Batch) -> Batch:
        counts = {name: self.numbers.plain(batch, name) for name in self.names[: len(self.values)]}
        faults = [out_of_range(name, column) for name, column in counts.items()]
        too_many = are_invalid_counts(*map(column_values, counts.values()))
        problem = "and the other levels add up to more than 2**53, the largest count"
        faults.append(Fault(too_many, self.names[0], lambda _: problem))
        return self._valid(batch, counts, faults)


class Log(CountReader):
    """Each row is one rating. The default scale is those that occur."""

    def __init__(
        self, reader: TableReader, decimal: str | None, skip: bool, *, values: Scale | None
    ) -> None:
        super().__init__(reader, decimal, skip)
        self._listed, self.values = bool(values), values or ()

    @property
    def columns(self) -> dict[str, str]:
        return {"rating": self.names[0]}

    def finish(self) -> None:
        super().finish()
        if len(self.values) < 2:
            found, remedy = f"{len(self.values)}", "list its scale, as in --values 1,2,3,4,5"
        elif len(self.values) > MOST_LEVELS:
            found, remedy = f"over {MOST_LEVELS}", f"round it to {MOST_LEVELS} levels or fewer"
        else:
            return
        raise ValueError(f"column {self.names[0]!r} holds {found} distinct rating(s); {remedy}")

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
        if not self._listed and len(self.values) <= MOST_LEVELS:
            seen = column_values(pc.unique(batch.table[name]).drop_null())
            before, self.values = self.values, tuple((np.union1d(self.values, seen) + 0.0).tolist())
            usable = 2 <= len(self.values) <= MOST_LEVELS
            self.outdated |= not usable or (self._begun and self.values != before)
        return batch
