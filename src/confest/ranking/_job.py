"""The steps of a ranking, each on one table in memory: a whole table, or a batch of one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Final, Literal, NamedTuple, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from confest._families.family import Family, PairFamily, Prior, Statistics, prior_at
from confest._frames.series import column_doubles
from confest._frames.tables import (
    SCORE,
    Table,
    as_table,
    check_column,
    check_columns,
    select,
    take_rows,
    with_arrays,
)
from confest._inputs.estimator import scores_of
from confest._inputs.numbers import Floats
from confest._support.order import best_first, best_first_within
from confest.decisions._q_values import Errors
from confest.estimators import Estimator
from confest.priors import PriorModel
from confest.ranking import _mixture, _sums
from confest.ranking._adjustment import EXPECTED, adjusted
from confest.ranking._clusters import effective
from confest.ranking._count_columns import CountColumns, Total
from confest.ranking._keys import CATEGORY, POSITION, first_of_category
from confest.ranking._places import RANK_HIGH, RANK_LOW, places

FIT: Final = "fit"
DEFAULT: Final = "default"
AVERAGE: Final = "average"
PROBABILITY, Q_VALUE = "probability", "q_value"
_TRIALS = "__confest_trials"
_DETAILS: dict[str, "Score"] = {"estimate": "mean", "lower": "lower", "upper": "upper"}

Score: TypeAlias = Literal["lower", "upper", "mean", "draw"]
# Each parameter as a number or a column's name; a model; or what `_stages` has yet to settle.
PriorSource: TypeAlias = tuple[float | str, ...] | PriorModel | Literal["fit", "default"]


class Threshold(NamedTuple):
    above: bool
    rate: float | None  # None stands for the average, until that is known
    errors: Errors | None = None  # of all the rows
    weights: Floats | None = None  # of the mixture around a fitted prior


class Rows(NamedTuple):
    """Rows that are ranked, so the sums where there are any."""

    table: Table
    counts: Statistics
    positions: NDArray[np.int64] | int = 0  # among all the rows: of each, or of the first

    def take(self, rows: NDArray[np.intp]) -> "Rows":
        return Rows(take_rows(self.table, rows), tuple(count[rows] for count in self.counts))


class SplitGroupError(ValueError):
    column: str


@dataclass(frozen=True)
class Job:
    """What to rank and how. It is all that a worker on a cluster needs to know."""

    family: Family
    counts: CountColumns
    prior: PriorSource
    prior_columns: tuple[str, ...]
    score: Score | Estimator
    alpha: float
    key: int  # of any random draws
    threshold: Threshold | None
    by: tuple[str, ...]
    top: int | None
    within: tuple[str, ...]
    ascending: bool
    details: bool
    skip: bool
    adjust: tuple[str, ...] = ()
    cluster: tuple[str, ...] = ()
    ranks: bool = False
    widening: float = 1.0  # of a fitted prior's variance
    fitted: bool = False

    @property
    def keys(self) -> list[str]:
        """The columns that rows are summed by, if they are summed."""
        others = [*self.within, *self.prior_columns, *self.adjust, *self.cluster]
        named = dict.fromkeys([*self.by, *others] if self.by else [])
        return [name for name in named if name in self.by or name not in self.counts.shown]

    @property
    def read_columns(self) -> list[str]:
        """All that the order depends on."""
        others = self.keys or [*self.within, *self.prior_columns]
        return list(dict.fromkeys([*others, *self.counts.names]))

    def check_columns(self, columns: Sequence[str]) -> None:
        for argument in "by", "within", "adjust", "cluster":
            named = [*self.counts.roles, *((argument, name) for name in getattr(self, argument))]
            check_columns(columns, [name for _, name in named], [role for role, _ in named])
        new = self.counts.new_names if self.by else []
        for name in self.prior_columns:
            check_column([*columns, *(n for n in new if n not in columns)], name, "prior")
        used = [*self.read_columns, *self.within, *self.prior_columns]
        added = [*new, SCORE, *((PROBABILITY, Q_VALUE) if self.threshold else ())]
        added += [EXPECTED] * bool(self.adjust) + [RANK_LOW, RANK_HIGH] * self.ranks
        if self.details:
            written_back = self.prior_columns == tuple(self.family.prior_names)
            added += [*_DETAILS, *(() if written_back else self.family.prior_names)]
        for name in added:
            if name in columns and (name in used or not self.by):
                raise ValueError(
                    f"the table already has a column {name!r}, which clashes with the one that "
                    "rank adds; rename or drop it first"
                )

    def usable(self, table: Table) -> Table:
        """The rows that are not skipped."""
        if self.skip and (impossible := self.counts.impossible(table)).any():
            return take_rows(table, np.flatnonzero(~impossible))
        return table

    def rows(self, table: Table) -> Rows:
        return Rows(table, self.counts.read(table))

    def addends(self, table: Table, first_position: int | None = None) -> Table:
        """Rows are checked first, since a sum would hide a bad one."""
        table, counts = self.counts.addends(table, self.keys)
        return _sums.addends(table, self.keys, self.family, counts, first_position)

    def groups(self, summed: Table, totals: Sequence[Total]) -> Rows:
        """From whole groups' sums, which may come in any order."""
        groups = Rows(*_sums.finished(summed, self.family, totals), 0)
        asked = list(dict.fromkeys([*self.by, *self.within]))
        if self.adjust:
            return self._adjusted(groups, asked, totals)
        keys = [key for key in self.keys if key not in self.cluster]
        if self.cluster:
            groups = self._clustered(groups, summed, keys, totals)
        rows = np.arange(len(groups.table))
        for name in (key for key in keys if key not in asked):
            whole, split = (
                first_of_category(groups.table, k, rows) for k in (asked, [*asked, name])
            )
            if not np.array_equal(whole, split):
                error = SplitGroupError(
                    f"the prior follows column {name!r}, which differs between rows that "
                    f"by={list(self.by)} sums; add it to by=, give it one value in each "
                    "group, or allow for it with adjust= in place of the prior"
                )
                error.column = name
                raise error
        return groups

    def _clustered(
        self, clusters: Rows, summed: Table, keys: Sequence[str], totals: Sequence[Total]
    ) -> Rows:
        """The table shows what each group saw, and the counts are the effective ones."""
        merged = _sums.merge_sums(summed.drop(*self.cluster), keys)
        table, sums = _sums.finished(merged, self.family, totals)
        firsts = first_of_category(clusters.table, keys, np.arange(len(clusters.table)))
        groups = np.unique(firsts, return_inverse=True)[1]
        return Rows(table, effective(self.family, clusters.counts, groups, sums))

    def _adjusted(self, cells: Rows, keys: Sequence[str], totals: Sequence[Total]) -> Rows:
        """The table shows what each group saw, and the counts are the adjusted ones."""
        assert isinstance(self.family, PairFamily)
        sums = _sums.merge_sums(_sums.addends(cells.table, keys, self.family, cells.counts), keys)
        table, _ = _sums.finished(sums, self.family, totals)
        expected, counts = adjusted(self.family, cells.table, cells.counts, keys, self.adjust)
        return Rows(with_gaps(table, {EXPECTED: expected}), counts)

    def model_input(self, rows: Rows) -> tuple[Table, dict[str, Any]]:
        """The columns that a `PriorModel` reads, and the arguments that name the counts."""
        assert isinstance(self.family, PairFamily)
        size, outcomes = self.family.roles
        successes = dict(self.counts.roles)[outcomes]
        table = with_arrays(rows.table, {_TRIALS: rows.counts[0], successes: rows.counts[1]})
        names = [*self.prior_columns, _TRIALS, successes, *{POSITION} & {*table.columns}]
        return select(table, names), {size: _TRIALS, outcomes: successes}

    def priors(self, rows: Rows) -> Prior:
        if isinstance(self.prior, PriorModel):
            table, counts = self.model_input(rows)
            return self.prior.priors(table, **counts)
        assert isinstance(self.prior, tuple)
        found = [column_doubles(rows.table, p) if isinstance(p, str) else p for p in self.prior]
        for place, (name, values) in enumerate(zip(self.prior, found, strict=True)):
            if isinstance(values, np.ndarray):
                self.family.check_prior_column(place, values, str(name))
        return tuple(found)

    def scores(
        self,
        counts: Statistics,
        prior: Prior,
        score: Score | None = None,
        positions: NDArray[np.int64] | int = 0,
    ) -> Floats:
        chosen = score or self.score
        if not isinstance(chosen, str):
            return scores_of(chosen, *counts[:2])
        if chosen == "draw":
            return self.family.draw(counts, prior, self.key, positions)
        if chosen == "mean":
            return self.family.mean(counts, prior)
        return self.family.bound(chosen == "lower", counts, prior, self.alpha)

    def tail(self, counts: Statistics, prior: Prior, *, wrong: bool) -> Floats:
        """The probability that a row is on the threshold's side, or on the wrong one."""
        assert self.threshold
        above, rate, _, weights = self.threshold
        assert rate is not None
        if weights is None:
            return self.family.tail(above != wrong, counts, prior, rate)
        assert isinstance(self.family, PairFamily)
        return _mixture.tail(self.family, above != wrong, counts, prior, rate, weights)

    def ranked(self, rows: Rows) -> Table:
        """Score, order and keep. A table with a CATEGORY column gets it brought up to date."""
        prior = self.priors(rows)
        return self.kept(rows, prior, self.scores(rows.counts, prior, positions=rows.positions))

    def kept(self, rows: Rows, prior: Prior, scores: Floats) -> Table:
        """`ranked`, for rows whose scores are known."""
        order, categories = self.order(rows.table, scores)
        added: dict[str, NDArray[Any]] = {SCORE: scores[order]}
        if self.threshold or self.details:
            counts = tuple(count[order] for count in rows.counts)
            added |= self._further_columns(counts, prior_at(prior, order))
        if self.ranks:
            found = self._places(rows, prior).take(order, axis=1)
            added |= zip((RANK_LOW, RANK_HIGH), found, strict=True)
        if categories is not None and CATEGORY in rows.table.columns:
            added[CATEGORY] = categories
        ranked = with_gaps(take_rows(rows.table, order), added)
        return _with_whole_places(ranked) if self.ranks else ranked

    def _places(self, rows: Rows, prior: Prior) -> Floats:
        """The rows must be all of them."""
        count = len(rows.table)
        categories = np.zeros(count, np.int64)
        if self.within:
            categories = first_of_category(rows.table, self.within, np.arange(count))
        # The draws must not be those of a score, which uses the key too.
        key = self.key ^ 0x5BD1E995
        return places(self.family, rows.counts, prior, categories, self.alpha, key, self.ascending)

    def order(
        self, table: Table, scores: Floats
    ) -> tuple[NDArray[np.intp], NDArray[np.int64] | None]:
        """The rows to keep, best first; and with `within`, where each one's category began."""
        merits = -scores if self.ascending else scores
        if not self.within:
            return best_first(merits, self.top), None
        known = CATEGORY in table.columns
        positions = table.get_column(CATEGORY).to_numpy() if known else np.arange(len(table))
        categories = first_of_category(table, self.within, positions)
        order = best_first_within(merits, categories, self.top)
        return order, categories[order]

    def _further_columns(self, counts: Statistics, prior: Prior) -> dict[str, Floats]:
        added = {}
        if self.threshold and self.threshold.errors:
            added[PROBABILITY] = self.tail(counts, prior, wrong=False)
            added[Q_VALUE] = self.threshold.errors.q_values(self.tail(counts, prior, wrong=True))
        if self.details:
            added |= {name: self.scores(counts, prior, score) for name, score in _DETAILS.items()}
            shown = (np.full(counts[0].size, part, np.float64) for part in prior)
            added |= zip(self.family.prior_names, shown, strict=True)
        return added


def with_gaps(table: Table, added: dict[str, NDArray[Any]]) -> Table:
    """Add columns, with NaN as the library's own missing value."""
    table = with_arrays(table, added)
    if table.implementation.is_pandas_like():
        return table
    gaps = [name for name, values in added.items() if np.isnan(values).any()]
    return table.with_columns(nw.col(*gaps).fill_nan(None)) if gaps else table


def _with_whole_places(table: Table) -> Table:
    """As integers that can be missing, which pandas' plain ones can't."""
    if table.implementation.is_pandas_like():
        return as_table(table.to_native().astype(dict.fromkeys((RANK_LOW, RANK_HIGH), "Int64")))
    return table.with_columns(nw.col(RANK_LOW, RANK_HIGH).cast(nw.Int64))


def skipped_message(rows: int) -> str:
    return f"skipped {rows:,} row{'' if rows == 1 else 's'} with impossible counts"
