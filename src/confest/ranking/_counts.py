"""The three ways in which a table holds trials and successes. The first two terms are (n, x)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._inputs.counts import InvalidCountsError, is_invalid
from confest._inputs.numbers import MOST_TRIALS, Floats, as_doubles
from confest._inputs.series import column_numbers, holds_integers, read_counts
from confest._inputs.tables import Table
from confest._ranking.kinds import WAY_OUT, Counts, Terms, Total


def counts_in(trials: str | None, successes: str | None, failures: str | None) -> Counts:
    if successes is None:
        raise TypeError(
            "rank needs successes=, a column's name; for an event log, with one trial a row, "
            "write rank(frame, successes=..., by=...)"
        )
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
        return is_invalid(_numbers(table, self.trials), _numbers(table, self.successes))

    def read(self, table: Table) -> Terms:
        return read_counts(table, self.trials, self.successes, WAY_OUT)

    def totals(self, table: Table) -> Sequence[Total]:
        return _total(table, self.trials, 0), _total(table, self.successes, 1)


@dataclass(frozen=True)
class _Votes(_Successes):
    failures: str

    @property
    def columns(self) -> Sequence[tuple[str, str]]:
        return ("successes", self.successes), ("failures", self.failures)

    def impossible(self, table: Table) -> NDArray[np.bool_]:
        return _impossible_votes(_numbers(table, self.successes), _numbers(table, self.failures))

    def read(self, table: Table) -> Terms:
        x, failed = _numbers(table, self.successes), _numbers(table, self.failures)
        if (found := _impossible_votes(x, failed)).any():
            at = int(found.argmax())
            negative = min(x[at], failed[at]) < 0
            raise _invalid(
                f"successes={self.successes!r} and failures={self.failures!r}",
                at,
                f"{x[at]:.16g} successes, {failed[at]:.16g} failures; "
                + ("counts cannot be negative" if negative else "their sum is above 2**53"),
            )
        with np.errstate(invalid="ignore"):
            n = x + failed
        return n, *(np.where(np.isnan(n), np.nan, term) for term in (x, failed))

    def totals(self, table: Table) -> Sequence[Total]:
        return _total(table, self.successes, 1), _total(table, self.failures, 2)


@dataclass(frozen=True)
class _Events(_Successes):
    @property
    def columns(self) -> Sequence[tuple[str, str]]:
        return (("successes", self.successes),)

    @property
    def new_columns(self) -> Sequence[str]:
        return ("trials",)

    def impossible(self, table: Table) -> NDArray[np.bool_]:
        return _not_outcomes(_numbers(table, self.successes))

    def read(self, table: Table) -> Terms:
        x = _numbers(table, self.successes)
        if (found := _not_outcomes(x)).any():
            at = int(found.argmax())
            raise _invalid(
                f"successes={self.successes!r}",
                at,
                f"x = {x[at]:.16g}; without a column of trials or failures, each row is one "
                "trial, so its successes must be 0 or 1",
            )
        return np.where(np.isnan(x), np.nan, 1.0), x

    def totals(self, table: Table) -> Sequence[Total]:
        return Total("trials", 0, whole=True), Total(self.successes, 1, whole=True)


def _numbers(table: Table, name: str) -> Floats:
    return as_doubles(column_numbers(table.get_column(name)))


def _total(table: Table, name: str, term: int) -> Total:
    return Total(name, term, holds_integers(table.get_column(name)))


def _impossible_votes(x: Floats, failed: Floats) -> NDArray[np.bool_]:
    # Their sum could round back down to the limit.
    too_many = np.minimum(x, failed) > MOST_TRIALS - np.maximum(x, failed)
    return too_many | (np.minimum(x, failed) < 0)


def _not_outcomes(x: Floats) -> NDArray[Any]:
    return np.asarray((x != 0) & (x != 1) & ~np.isnan(x))


def _invalid(columns: str, at: int, cause: str) -> InvalidCountsError:
    error = InvalidCountsError(
        f"with {columns}: invalid counts at position {at}: {cause}. "
        f"Correct the counts, or {WAY_OUT}."
    )
    error.position = (at,)
    return error
