"""The ways in which a table's columns hold a family's counts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from confest._families.binomial import BINOMIAL, are_invalid_events, are_invalid_votes
from confest._families.family import PairFamily, Statistics
from confest._families.ratings import are_invalid_counts, usable_levels
from confest._frames.series import (
    column_doubles,
    holds_integers,
    read_counts,
    read_events,
    read_votes,
)
from confest._frames.tables import Table, take_rows
from confest._inputs.counts import InvalidCountsError, invalid_row
from confest._inputs.numbers import Floats
from confest._inputs.scales import level_name
from confest.ranking._keys import first_of_category, key_columns

WAY_OUT = "leave such rows out with invalid='skip'"
# A share of the least gap between levels. Single precision, or 3 * 0.1, misses by far less.
_ROUNDING = 1e-4


class Total(NamedTuple):
    """A column of the result that shows the sums of one statistic."""

    name: str
    statistic: int
    whole: bool


class CountColumns(ABC):
    @property
    @abstractmethod
    def roles(self) -> Sequence[tuple[str, str]]:
        """The columns that are read, each as (the argument that named it, its name)."""

    @property
    @abstractmethod
    def shown(self) -> dict[str, int]:
        """The columns that show sums, each with the place of its statistic."""

    @abstractmethod
    def impossible(self, table: Table) -> NDArray[np.bool_]:
        """The rows that `read` would refuse."""

    @abstractmethod
    def read(self, table: Table) -> Statistics:
        """Each row's statistics, or an error that names the first impossible row."""

    @property
    def names(self) -> list[str]:
        return [name for _, name in self.roles]

    @property
    def new_names(self) -> list[str]:
        return [name for name in self.shown if name not in self.names]

    def totals(self, table: Table) -> list[Total]:
        """It looks at the columns' types, and not at their values."""
        shown = self.shown.items()
        return [Total(name, k, holds_integers(table.get_column(name))) for name, k in shown]

    def addends(self, table: Table, keys: Sequence[str]) -> tuple[Table, Statistics]:
        """Rows with these keys whose statistics add up to the table's."""
        return table, self.read(table)

    def addable(self, *counts: nw.Expr) -> nw.Expr:
        """Which rows of finite counts, 0 or more, add up to a valid row of the same columns."""
        return nw.lit(True)


@dataclass(frozen=True)
class Pair(CountColumns):
    """Trials and successes, or an exposure and events."""

    family: PairFamily
    size: str
    outcomes: str

    @property
    def roles(self) -> Sequence[tuple[str, str]]:
        return list(zip(self.family.roles, (self.size, self.outcomes), strict=True))

    @property
    def shown(self) -> dict[str, int]:
        return {self.size: 0, self.outcomes: 1}

    def impossible(self, table: Table) -> NDArray[np.bool_]:
        return self.family.is_invalid(*(column_doubles(table, name) for name in self.names))

    def read(self, table: Table) -> Statistics:
        return read_counts(table, self.size, self.outcomes, WAY_OUT, self.family)

    def addable(self, *counts: nw.Expr) -> nw.Expr:
        size, outcomes = counts
        return outcomes <= size if self.family.span[1] == 1 else size > 0


@dataclass(frozen=True)
class Votes(CountColumns):
    successes: str
    failures: str

    @property
    def roles(self) -> Sequence[tuple[str, str]]:
        return ("successes", self.successes), ("failures", self.failures)

    @property
    def shown(self) -> dict[str, int]:
        return {self.successes: 1, self.failures: 2}

    def impossible(self, table: Table) -> NDArray[np.bool_]:
        return are_invalid_votes(*(column_doubles(table, name) for name in self.names))

    def read(self, table: Table) -> Statistics:
        return read_votes(table, self.successes, self.failures, WAY_OUT)


@dataclass(frozen=True)
class Levels(CountColumns):
    """A column of counts for each level of a rating."""

    columns: tuple[str, ...]

    @property
    def roles(self) -> Sequence[tuple[str, str]]:
        return [("counts", name) for name in self.columns]

    @property
    def shown(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.columns, 1)}

    def impossible(self, table: Table) -> NDArray[np.bool_]:
        return are_invalid_counts(*(column_doubles(table, name) for name in self.columns))

    def read(self, table: Table) -> Statistics:
        columns = [column_doubles(table, name) for name in self.columns]
        try:
            counts = usable_levels(columns, strict=True, way_out=WAY_OUT)
        except InvalidCountsError as error:
            error.args = (f"with counts={self.names}: {error}",)
            raise
        return sum(counts[1:], counts[0]), *counts


class _Log(CountColumns):
    """One row for each trial or rating."""

    def totals(self, table: Table) -> list[Total]:
        return [Total(name, place, whole=True) for name, place in self.shown.items()]

    def addable(self, *counts: nw.Expr) -> nw.Expr:
        return nw.lit(False)


@dataclass(frozen=True)
class EventLog(_Log):
    successes: str

    @property
    def roles(self) -> Sequence[tuple[str, str]]:
        return (("successes", self.successes),)

    @property
    def shown(self) -> dict[str, int]:
        return {"trials": 0, self.successes: 1}

    @property
    def new_names(self) -> list[str]:
        return ["trials"]

    def impossible(self, table: Table) -> NDArray[np.bool_]:
        return are_invalid_events(column_doubles(table, self.successes))

    def read(self, table: Table) -> Statistics:
        return read_events(table, self.successes, WAY_OUT)


@dataclass(frozen=True)
class RatingLog(_Log):
    rating: str
    values: tuple[float, ...]

    @property
    def roles(self) -> Sequence[tuple[str, str]]:
        return (("rating", self.rating),)

    @property
    def shown(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.new_names)}

    @property
    def new_names(self) -> list[str]:
        return ["count", *(f"count_{level_name(value)}" for value in self.values)]

    def impossible(self, table: Table) -> NDArray[np.bool_]:
        return self._nearest(column_doubles(table, self.rating))[1]

    def read(self, table: Table) -> Statistics:
        return self._tallied(table, np.arange(len(table)), len(table))

    def addends(self, table: Table, keys: Sequence[str]) -> tuple[Table, Statistics]:
        """One for each group, which spares holding a column for each level of every row."""
        named, rows = key_columns(table, keys, "by"), np.arange(len(table))
        firsts = first_of_category(named, keys, rows)
        starts = np.flatnonzero(firsts == rows)
        rows[starts] = np.arange(starts.size)
        return take_rows(named, starts), self._tallied(table, rows[firsts], starts.size)

    def _tallied(self, table: Table, group: NDArray[np.int64], groups: int) -> Statistics:
        ratings = column_doubles(table, self.rating)
        level, strays = self._nearest(ratings)
        if strays.any():
            raise self._stray(ratings, int(strays.argmax()))
        cells = (level * groups + group)[~np.isnan(ratings)]
        shape = len(self.values), groups
        counts = np.bincount(cells, minlength=shape[0] * groups).reshape(shape).astype(np.float64)
        counts[:, ~counts.any(axis=0)] = np.nan
        return counts.sum(axis=0), *counts

    def _nearest(self, ratings: Floats) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Each rating's level, and whether it is too far from that to be it."""
        order = np.argsort(self.values)
        rising = np.array(self.values)[order]
        gaps = np.diff(rising)
        place = np.zeros(ratings.shape, np.uint8)
        for edge in rising[:-1] + gaps / 2:  # a binary search would mispredict its branches
            place += ratings > edge
        return order[place], np.abs(ratings - rising[place]) > _ROUNDING * gaps.min()

    def _stray(self, ratings: Floats, at: int) -> InvalidCountsError:
        levels = ", ".join(map(level_name, self.values))
        cause = f"{level_name(ratings[at])} is not one of the levels, {levels}"
        error = invalid_row("rating", (at,), cause, f"list every level in values=, or {WAY_OUT}")
        error.args = (f"with rating={self.rating!r}: {error}",)
        return error


def rate_columns(
    trials: str | None,
    successes: str | None,
    failures: str | None,
    caller: str = "rank",
    key: str = "by",
) -> CountColumns:
    if successes is None:
        raise TypeError(
            f"{caller} needs successes=, a column's name; for an event log, with one trial a row, "
            f"write {caller}(frame, successes=..., {key}=...)"
        )
    if trials is not None and failures is not None:
        raise ValueError("trials= and failures= are both given; give one of them")
    if trials is not None:
        return Pair(BINOMIAL, trials, successes)
    return EventLog(successes) if failures is None else Votes(successes, failures)
