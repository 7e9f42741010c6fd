"""The steps of a ranking, each on one table in memory: a whole table, or a part of one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from confest._frames.tables import (
    SCORE,
    Table,
    as_table,
    check_column,
    check_columns,
    take_rows,
    with_arrays,
)
from confest._inputs.advice import advise
from confest._inputs.numbers import Floats
from confest._inputs.options import checked_top
from confest._ranking import sums
from confest._ranking.keys import CATEGORY, POSITION, as_names, first_of_category
from confest._ranking.kinds import Counts, Prior, Scoring, Shapes, Tallied, Terms, Total, shapes_at
from confest._support.order import best_first, best_first_within


@dataclass(frozen=True)
class Options:
    """The arguments that every kind of ranking takes."""

    by: tuple[str, ...]
    top: int | None
    within: tuple[str, ...]
    ascending: bool
    details: bool
    skip: bool

    @classmethod
    def checked(
        cls, *, by: Any, top: Any, within: Any, ascending: Any, details: Any, invalid: Any
    ) -> "Options":
        for name, flag in ("ascending", ascending), ("details", details):
            if not isinstance(flag, bool | np.bool_):
                raise TypeError(f"{name} is {flag!r:.60}; give True or False")
        if invalid not in ("raise", "skip"):
            raise ValueError(f"invalid is {invalid!r:.60}; give 'raise' or 'skip'")
        flags = bool(ascending), bool(details), invalid == "skip"
        return cls(as_names(by), checked_top(top), as_names(within), *flags)


@dataclass(frozen=True)
class Job:
    """What to rank and how. It is all that a worker on a cluster needs to know."""

    counts: Counts
    prior: Prior
    scoring: Scoring
    options: Options

    @property
    def count_columns(self) -> list[str]:
        return [name for _, name in self.counts.columns]

    @property
    def keys(self) -> list[str]:
        """The columns that rows are summed by, if they are summed."""
        if not self.options.by:
            return []
        named = dict.fromkeys([*self.options.by, *self.options.within, *self.prior.columns])
        totals = [*self.count_columns, *self.counts.new_columns]
        return [name for name in named if name in self.options.by or name not in totals]

    def check_columns(self, columns: Sequence[str]) -> None:
        options = self.options
        for argument, keys in ("by", options.by), ("within", options.within):
            named = [*self.counts.columns, *((argument, name) for name in keys)]
            check_columns(columns, [name for _, name in named], [role for role, _ in named])
        new = list(self.counts.new_columns) if options.by else []
        for name in self.prior.columns:
            check_column([*columns, *(n for n in new if n not in columns)], name, "prior")
        used = [*self.count_columns, *options.by, *options.within, *self.prior.columns]
        kept = [name for name in columns if name in used or not options.by]
        details = self.scoring.detail_names if options.details else ()
        read = tuple(self.prior.columns)
        if len(read) > 1 and read == tuple(details[-len(read) :]):  # they would be written back
            details = details[: -len(read)]
        for name in (*new, SCORE, *details):
            if name in kept:
                raise ValueError(
                    f"the table already has a column {name!r}, which clashes with the one that "
                    "rank adds; rename or drop it first"
                )

    def run(self, table: Table) -> Table:
        """The whole ranking."""
        if table.implementation.is_pyarrow():
            from confest._frames import arrow

            table = as_table(arrow.without_views(table.to_native()))
        usable = self.usable(table)
        if len(usable) < len(table):
            advise(skipped_message(len(table) - len(usable)))
        if not self.keys:
            return self.rank_rows(usable)
        ranked = self.rank_sums(self.sum_rows(usable), self.counts.totals(table))
        return nw.maybe_reset_index(ranked.drop(POSITION))

    def usable(self, table: Table) -> Table:
        """The rows that are not skipped."""
        if self.options.skip and (impossible := self.counts.impossible(table)).any():
            return take_rows(table, np.flatnonzero(~impossible))
        return table

    def sum_rows(self, table: Table, first_position: int | None = None) -> Table:
        return sums.merge_sums(self.addends(table, first_position), self.keys)

    def addends(self, table: Table, first_position: int | None = None) -> Table:
        """Rows are checked first, since a sum would hide a bad one."""
        if isinstance(self.counts, Tallied):
            table, terms = self.counts.tallies(table, self.keys)
        else:
            terms = self.counts.read(table)
        return sums.addends(table, self.keys, terms, first_position)

    def rank_rows(self, table: Table, shapes: Shapes | None = None) -> Table:
        return self.ranked(table, self.counts.read(table), shapes)

    def rank_sums(self, summed: Table, totals: Sequence[Total]) -> Table:
        """Rank whole groups, which may come in any order."""
        return self.ranked(*sums.finished(summed, self.counts, totals))

    def ranked(self, table: Table, terms: Terms, shapes: Shapes | None = None) -> Table:
        """Score, order and keep. A table with a CATEGORY column gets it brought up to date."""
        if shapes is None:
            shapes = self.prior.shapes(table, terms)
        return self.kept(table, terms, shapes, self.scoring.scores(terms, shapes))

    def kept(self, table: Table, terms: Terms, shapes: Shapes, scores: Floats) -> Table:
        """`ranked`, for rows whose scores are known."""
        order, categories = self.order(table, scores)
        added: dict[str, NDArray[Any]] = {SCORE: scores[order]}
        if self.options.details:
            kept = tuple(term[order] for term in terms), shapes_at(shapes, order)
            added |= zip(self.scoring.detail_names, self.scoring.details(*kept), strict=True)
        if categories is not None and CATEGORY in table.columns:
            added[CATEGORY] = categories
        ranked = with_arrays(take_rows(table, order), added)
        if table.implementation.is_pandas_like():
            return ranked
        gaps = [name for name, values in added.items() if np.isnan(values).any()]
        return ranked.with_columns(nw.col(*gaps).fill_nan(None)) if gaps else ranked

    def order(
        self, table: Table, scores: NDArray[np.float64]
    ) -> tuple[NDArray[np.intp], NDArray[np.int64] | None]:
        """The rows to keep, best first; and with `within`, where each one's category began."""
        options = self.options
        merits = -scores if options.ascending else scores
        if not options.within:
            return best_first(merits, options.top), None
        known = CATEGORY in table.columns
        positions = table.get_column(CATEGORY).to_numpy() if known else np.arange(len(table))
        categories = first_of_category(table, options.within, positions)
        order = best_first_within(merits, categories, options.top)
        return order, categories[order]


def skipped_message(rows: int) -> str:
    return f"skipped {rows:,} row{'' if rows == 1 else 's'} with impossible counts"
