"""The steps of a ranking, each on one table in memory: a whole table, or a partition of one."""

from collections.abc import Sequence
from dataclasses import dataclass

import narwhals as nw
import numpy as np

from confest._inputs.numbers import MOST_TRIALS, Floats, flat_floats
from confest._inputs.tables import Table, as_table, read_counts, require_columns, with_arrays
from confest._support.order import best_first
from confest.estimators import Estimator

SCORE = "score"
# Working columns. POSITION is where a row, or a group's first row, stood in the input.
POSITION = "__confest_position"
_TRIALS = "__confest_trials"
_SUCCESSES = "__confest_successes"
_COMPLETE_ROWS = "__confest_complete_rows"


@dataclass(frozen=True)
class Job:
    """What to rank and how. It is all that a worker on a cluster needs to know."""

    trials: str
    successes: str
    by: tuple[str, ...]
    estimator: Estimator
    top: int | None

    def check_columns(self, columns: Sequence[str]) -> None:
        wanted = [("trials", self.trials), ("successes", self.successes)]
        wanted += [("by", key) for key in self.by]
        require_columns(columns, wanted)
        roles: dict[str, str] = {}
        for argument, name in wanted:
            if name in roles:
                raise ValueError(
                    f"column {name!r} is given twice, as {roles[name]}= and as {argument}=; "
                    "give each a column of its own"
                )
            roles[name] = argument
        if SCORE in (roles if self.by else columns):
            raise ValueError(
                f"the table already has a column {SCORE!r}, which clashes with the one that "
                "rank adds; rename or drop it first"
            )

    def run(self, table: Table) -> Table:
        """The whole ranking."""
        if not table.implementation.is_pyarrow():
            return self._run(table)
        from confest._inputs import arrow

        native = arrow.without_views(table.to_native())
        if not self.by:
            return self._run(as_table(native))
        used = native.select([*self.by, self.trials, self.successes])
        groups = self._run(as_table(arrow.groupable(used))).to_native()
        return as_table(arrow.with_key_types(groups, used.select(self.by).schema))

    def _run(self, table: Table) -> Table:
        if not self.by:
            return self.rank_rows(table)
        ranked = self.rank_groups(self.sum_rows(table), self.sum_types(table))
        return nw.maybe_reset_index(ranked.drop(POSITION))

    def rank_rows(self, table: Table) -> Table:
        return self._ranked(table, self._scores(*read_counts(table, self.trials, self.successes)))

    def sum_types(self, table: Table) -> tuple[bool, bool]:
        """Whether the sums of trials, and of successes, are to be given as integers."""
        n, x = (table.get_column(name).dtype for name in (self.trials, self.successes))
        return n.is_integer() or n == nw.Boolean, x.is_integer() or x == nw.Boolean

    def sum_rows(self, table: Table, first_position: int = 0) -> Table:
        """Sums per group. Rows are checked first, since a sum would hide a bad one."""
        n, x = read_counts(table, self.trials, self.successes)
        complete = ~np.isnan(n)
        # Float64 sums are exact up to the largest valid count, and cannot wrap around past it.
        terms = {
            _TRIALS: np.where(complete, n, 0),
            _SUCCESSES: np.where(complete, x, 0),
            _COMPLETE_ROWS: complete.astype(np.int64),
            POSITION: first_position + np.arange(len(table)),
        }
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
        return nw.maybe_reset_index(keys)

    def merge_sums(self, sums: Table) -> Table:
        """One row for each group."""
        return sums.group_by(list(self.by), drop_null_keys=False).agg(
            nw.col(_TRIALS, _SUCCESSES, _COMPLETE_ROWS).sum(), nw.col(POSITION).min()
        )

    def rank_groups(self, sums: Table, integers: tuple[bool, bool]) -> Table:
        """Rank finished sums, which may come in any order."""
        sums = sums.sort(POSITION)
        n, x, rows = (
            flat_floats(sums.get_column(name).to_numpy())
            for name in (_TRIALS, _SUCCESSES, _COMPLETE_ROWS)
        )
        x = np.minimum(x, n)  # fractional sums are rounded separately
        if (n > MOST_TRIALS).any():
            raise ValueError(
                f"column {self.trials!r} sums to {n.max():.6g} in one group; the limit is 2**53"
            )
        scores = self._scores(np.where(rows > 0, n, np.nan), np.where(rows > 0, x, np.nan))
        totals = {
            self.trials: n.astype(np.int64) if integers[0] else n,
            self.successes: x.astype(np.int64) if integers[1] else x,
        }
        groups = with_arrays(sums.drop(_TRIALS, _SUCCESSES, _COMPLETE_ROWS), totals)
        return self._ranked(groups, scores)

    def _scores(self, n: Floats, x: Floats) -> Floats:
        if not n.size:
            return n
        scores = flat_floats(self.estimator(n, x))
        if scores.size != n.size:
            raise ValueError(
                f"the estimator gave {scores.size} scores for {n.size} rows; it must give one each"
            )
        return scores

    def _ranked(self, table: Table, scores: Floats) -> Table:
        order = best_first(scores, self.top)
        scores = scores[order]
        ranked = with_arrays(table[order], {SCORE: scores})
        if not table.implementation.is_pandas_like() and np.isnan(scores[-1:]).any():
            return ranked.with_columns(nw.col(SCORE).fill_nan(None))
        return ranked
