"""The three ways in which a table holds trials and successes. The first two terms are (n, x)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from confest._families.binomial import are_invalid_events, are_invalid_votes, is_invalid
from confest._frames.series import (
    column_doubles,
    read_counts,
    read_events,
    read_votes,
)
from confest._frames.tables import Table
from confest._ranking.kinds import WAY_OUT, Counts, Terms, Total, column_total


def counts_in(trials: str | None, successes: str, failures: str | None) -> Counts:
    if trials is not None and failures is not None:
        raise ValueError("trials= and failures= are both given; give one of them")
    if trials is not None:
        return _Trials(successes, trials)
    return _Events(successes) if failures is None else _Votes(successes, failures)


@dataclass(frozen=True)
class _Successes:
    successes: str

    @property
    def new_columns(self) -> Sequence[str]:
        return ()

    def settled(self, sums: Terms) -> Terms:
        n, x, *others = sums
        return n, np.minimum(x, n), *others


@dataclass(frozen=True)
class _Trials(_Successes):
    trials: str

    @property
    def columns(self) -> Sequence[tuple[str, str]]:
        return ("trials", self.trials), ("successes", self.successes)

    def impossible(self, table: Table) -> NDArray[np.bool_]:
        return is_invalid(column_doubles(table, self.trials), column_doubles(table, self.successes))

    def read(self, table: Table) -> Terms:
        return read_counts(table, self.trials, self.successes, WAY_OUT)

    def totals(self, table: Table) -> Sequence[Total]:
        return column_total(table, self.trials, 0), column_total(table, self.successes, 1)


@dataclass(frozen=True)
class _Votes(_Successes):
    failures: str

    @property
    def columns(self) -> Sequence[tuple[str, str]]:
        return ("successes", self.successes), ("failures", self.failures)

    def impossible(self, table: Table) -> NDArray[np.bool_]:
        return are_invalid_votes(
            column_doubles(table, self.successes), column_doubles(table, self.failures)
        )

    def read(self, table: Table) -> Terms:
        return read_votes(table, self.successes, self.failures, WAY_OUT)

    def totals(self, table: Table) -> Sequence[Total]:
        return column_total(table, self.successes, 1), column_total(table, self.failures, 2)


@dataclass(frozen=True)
class _Events(_Successes):
    @property
    def columns(self) -> Sequence[tuple[str, str]]:
        return (("successes", self.successes),)

    @property
    def new_columns(self) -> Sequence[str]:
        return ("trials",)

    def impossible(self, table: Table) -> NDArray[np.bool_]:
        return are_invalid_events(column_doubles(table, self.successes))

    def read(self, table: Table) -> Terms:
        return read_events(table, self.successes, WAY_OUT)

    def totals(self, table: Table) -> Sequence[Total]:
        return Total("trials", 0, whole=True), Total(self.successes, 1, whole=True)
