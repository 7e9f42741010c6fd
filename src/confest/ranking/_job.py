"""The steps of a ranking, each on one table in memory: a whole table, or a partition of one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from confest._inputs.numbers import MOST_TRIALS, Floats, flat_floats
from confest._inputs.scoring import scores_of
from confest._inputs.series import holds_integers, read_counts
from confest._inputs.tables import (
    SCORE,
    Table,
    as_table,
    check_columns,
    take_rows,
    with_arrays,
    with_groupable_columns,
)
from confest._support.order import best_first
from confest.estimators import Estimator

# Working columns. POSITION is where a row, or a group's first row, stood in the input.
POSITION = "__confest_position"
_TRIALS = "__confest_trials"
_SUCCESSES = "__confest_successes"
_WHOLE_TRIALS = "__confest_whole_trials"
_COMPLETE_ROWS = "__confest_complete_rows"
_SUMS = (_TRIALS, _SUCCESSES, _WHOLE_TRIALS, _COMPLETE_ROWS)


@dataclass(frozen=True)
class Job:
    """What to rank and how. It is all that a worker on a cluster needs to know."""

    trials: str
    successes: str
    by: tuple[str, ...]
    estimator: Estimator
    top: int | None

    def check_columns(self, columns: Sequence[str]) -> None:
        names = [self.trials, self.successes, *self.by]
        check_columns(columns, names, ["trials", "successes", *["by"] * len(self.by)])
        if SCORE in (names if self.by else columns):
            raise ValueError(
                f"the table already has a column {SCORE!r}, which clashes with the one that "
                "rank adds; rename or drop it first"
            )

    def run(self, table: Table) -> Table:
        """The whole ranking."""
        if table.implementation.is_pyarrow():
            return self._run_on_arrow(table.to_native())
        if not self.by:
            return self.rank_rows(table)
        return nw.maybe_reset_index(self._sum_and_rank(table).drop(POSITION))

    def _run_on_arrow(self, native: Any) -> Table:
        """Stand-ins for the keys are grouped, and each group then gets its first row's keys."""
        from confest._inputs import arrow

        native = arrow.without_views(native)
        if not self.by:
            return self.rank_rows(as_table(native))
        used = native.select([*self.by, self.trials, self.successes])
        for place, name in enumerate(self.by):
            used = used.set_column(place, name, arrow.groupable(native[name]))
        groups = self._sum_and_rank(as_table(used)).to_native()
        first_rows = groups[POSITION].to_numpy()
        for name in self.by:
            key = arrow.take(native[name], first_rows)
            groups = groups.set_column(groups.column_names.index(name), name, key)
        return as_table(groups.drop_columns(POSITION))

    def _sum_and_rank(self, table: Table) -> Table:
        return self.rank_groups(self.sum_rows(table), self.sum_types(table))

    def rank_rows(self, table: Table) -> Table:
        return self._ranked(table, *read_counts(table, self.trials, self.successes))

    def sum_types(self, table: Table) -> tuple[bool, bool]:
        """Whether the sums of trials, and of successes, are to be given as integers."""
        n, x = (table.get_column(name) for name in (self.trials, self.successes))
        return holds_integers(n), holds_integers(x)

    def sum_rows(self, table: Table, first_position: int | None = None) -> Table:
        """Sums per group, of a whole table or of the partition that starts at this position.

        Rows are checked first, since a sum would hide a bad one.
        """
        n, x = read_counts(table, self.trials, self.successes)
        complete = ~np.isnan(n)
        n = np.where(complete, n, 0)
        # Float64 sums are exact up to the largest valid count, and cannot wrap around past it.
        terms = {
            _TRIALS: n,
            _SUCCESSES: np.where(complete, x, 0),
            _COMPLETE_ROWS: complete.astype(np.int64),
            POSITION: (first_position or 0) + np.arange(len(table)),
        }
        # They can round back down to it, which a sum of integers shows, where one may come near.
        if first_position is not None or n.sum() > MOST_TRIALS / 2:
            terms[_WHOLE_TRIALS] = n.astype(np.int64)
        return self.merge_sums(with_arrays(self._keys(table), terms))

    def _keys(self, table: Table) -> Table:
        for name in self.by if table.implementation.is_polars() else ():
            if name == "*" or (name.startswith("^") and name.endswith("$")):
                raise ValueError(f"Polars reads the name {name!r} as a pattern; rename that column")
        for name in self.by:
            if table.get_column(name).dtype.is_nested() and not table.implementation.is_polars():
                raise TypeError(f"column {name!r} holds lists or records; by= needs plain values")
        # By position, since a numbered pandas column would be taken for one anyway.
        keys = table[:, [table.columns.index(name) for name in self.by]]
        return nw.maybe_reset_index(with_groupable_columns(keys))

    def merge_sums(self, sums: Table) -> Table:
        """One row for each group."""
        return sums.group_by(list(self.by), drop_null_keys=False).agg(
            nw.col(*_sums_in(sums)).sum(), nw.col(POSITION).min()
        )

    def rank_groups(self, sums: Table, integers: tuple[bool, bool]) -> Table:
        """Rank finished sums, which may come in any order."""
        sums = sums.sort(POSITION)
        n, x, rows = (
            flat_floats(sums.get_column(name).to_numpy())
            for name in (_TRIALS, _SUCCESSES, _COMPLETE_ROWS)
        )
        x = np.minimum(x, n)  # fractional sums are rounded separately
        self._check_sums(n, sums)
        totals = {
            self.trials: n.astype(np.int64) if integers[0] else n,
            self.successes: x.astype(np.int64) if integers[1] else x,
        }
        groups = with_arrays(sums.drop(*_sums_in(sums)), totals)
        return self._ranked(groups, np.where(rows > 0, n, np.nan), np.where(rows > 0, x, np.nan))

    def _check_sums(self, rounded: Floats, sums: Table) -> None:
        most = rounded.max(initial=0)
        if most == MOST_TRIALS:  # so there are sums of integers, and none has wrapped around
            most = sums.get_column(_WHOLE_TRIALS).to_numpy().max()
        if most > MOST_TRIALS:
            raise ValueError(
                f"column {self.trials!r} sums to {int(most):,} in one group; the limit is 2**53"
            )

    def _ranked(self, table: Table, n: Floats, x: Floats) -> Table:
        scores = scores_of(self.estimator, n, x)
        order = best_first(scores, self.top)
        scores = scores[order]
        ranked = with_arrays(take_rows(table, order), {SCORE: scores})
        if not table.implementation.is_pandas_like() and np.isnan(scores[-1:]).any():
            return ranked.with_columns(nw.col(SCORE).fill_nan(None))
        return ranked


def _sums_in(table: Table) -> list[str]:
    return [name for name in _SUMS if name in table.columns]
