"""The two ways in which a table holds ratings. The terms are their number, then each level's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from confest._families.ratings import are_invalid_counts, usable_levels
from confest._frames.series import column_doubles
from confest._frames.tables import Table, take_rows
from confest._inputs.counts import InvalidCountsError, invalid_row
from confest._inputs.numbers import Floats
from confest._inputs.scales import level_name
from confest._ranking.keys import first_of_category, key_columns
from confest._ranking.kinds import WAY_OUT, Terms, Total, column_total

# A share of the least gap between levels. Single precision, or 3 * 0.1, misses by far less.
_ROUNDING = 1e-4


@dataclass(frozen=True)
class Levels:
    """A column of counts for each level."""

    names: tuple[str, ...]
    new_columns = ()

    @property
    def columns(self) -> Sequence[tuple[str, str]]:
        return [("counts", name) for name in self.names]

    def impossible(self, table: Table) -> NDArray[np.bool_]:
        return are_invalid_counts(*self._doubles(table))

    def read(self, table: Table) -> Terms:
        try:
            counts = usable_levels(self._doubles(table), strict=True, way_out=WAY_OUT)
        except InvalidCountsError as error:
            error.args = (f"with counts={list(self.names)}: {error}",)
            raise
        return sum(counts[1:], counts[0]), *counts

    def totals(self, table: Table) -> Sequence[Total]:
        return [column_total(table, name, term) for term, name in enumerate(self.names, 1)]

    def settled(self, sums: Terms) -> Terms:
        return sums

    def _doubles(self, table: Table) -> list[Floats]:
        return [column_doubles(table, name) for name in self.names]


@dataclass(frozen=True)
class Log:
    """One row for each rating."""

    rating: str
    values: tuple[float, ...]

    @property
    def columns(self) -> Sequence[tuple[str, str]]:
        return (("rating", self.rating),)

    @property
    def new_columns(self) -> Sequence[str]:
        return "count", *(f"count_{level_name(value)}" for value in self.values)

    def impossible(self, table: Table) -> NDArray[np.bool_]:
        return self._nearest(column_doubles(table, self.rating))[1]

    def read(self, table: Table) -> Terms:
        return self._tallied(table, np.arange(len(table)), len(table))

    def tallies(self, table: Table, keys: Sequence[str]) -> tuple[Table, Terms]:
        named, rows = key_columns(table, keys, "by"), np.arange(len(table))
        firsts = first_of_category(named, keys, rows)
        starts = np.flatnonzero(firsts == rows)
        rows[starts] = np.arange(starts.size)
        return take_rows(named, starts), self._tallied(table, rows[firsts], starts.size)

    def totals(self, table: Table) -> Sequence[Total]:
        return [Total(name, term, whole=True) for term, name in enumerate(self.new_columns)]

    def settled(self, sums: Terms) -> Terms:
        return sums

    def _tallied(self, table: Table, group: NDArray[np.int64], groups: int) -> Terms:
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
