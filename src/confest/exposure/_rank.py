"""Ranking by a rate of events. The terms are (events, exposure), since events have the limit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from confest._families.poisson import POISSON
from confest._frames.series import column_doubles, read_counts
from confest._frames.tables import DETAILS, Table
from confest._inputs.numbers import Floats
from confest._inputs.parameters import SettledAlpha, checked_alpha
from confest._ranking.given import given_pair
from confest._ranking.job import Job, Options
from confest._ranking.kinds import WAY_OUT, Prior, Shapes, Terms, Total, column_total
from confest._ranking.scores import Score, chosen_score
from confest._ranking.tables import rank_table
from confest.exposure._bounds import FLAT, lower_bound, upper_bound
from confest.priors import GammaPrior

_Frame = TypeVar("_Frame")


def rank(
    frame: _Frame,
    exposure: str,
    events: str,
    by: str | Sequence[str] | None = None,
    *,
    top: int | None = None,
    alpha: float = 0.99,
    score: Score | None = None,
    prior: tuple[float | str, float | str] | Literal["fit"] | None = None,
    within: str | Sequence[str] | None = None,
    ascending: bool = False,
    details: bool = False,
    invalid: Literal["raise", "skip"] = "raise",
) -> _Frame:
    """Sort a table by a bound on each row's rate of events, highest first.

    The tables, the result, and ``by``, ``top``, ``within`` and ``invalid`` are as for
    `confest.rank`.

    Parameters
    ----------
    exposure, events : str
        The columns that hold them.
    alpha : float
        The confidence level of the bounds.
    score : {"lower", "upper", "mean"}, optional
        What to rank by: the lower bound, or the upper bound if ``ascending``, unless one is given.
    prior : pair of float or str, or "fit", optional
        The (shape, rate) of a gamma prior, each a number or a column's name; flat by default.
        "fit" is `GammaPrior.fit` on the rows that are ranked (the sums, with ``by``).
    ascending : bool
        Low is good: the lowest score comes first.
    details : bool
        Add the posterior's mean as ``estimate``, its bounds as ``lower`` and ``upper``, and the
        prior's shape and rate as ``prior_a`` and ``prior_b``.

    Examples
    --------
    >>> import pandas as pd
    >>> from confest import exposure
    >>> pumps = pd.DataFrame({"pump": ["a", "b"], "hours": [0.5, 50], "faults": [2, 100]})
    >>> exposure.rank(pumps, exposure="hours", events="faults").round(3)
      pump  hours  faults  score
    1    b   50.0     100  1.582
    0    a    0.5       2  0.872
    """
    options = Options.checked(
        by=by, top=top, within=within, ascending=ascending, details=details, invalid=invalid
    )
    scoring = _Scoring(checked_alpha(alpha), chosen_score(score, options.ascending))
    job = Job(_Counts(exposure, events), _prior_source(prior), scoring, options)
    return cast(_Frame, rank_table(frame, job))


@dataclass(frozen=True)
class _Counts:
    exposure: str
    events: str
    new_columns = ()

    @property
    def columns(self) -> Sequence[tuple[str, str]]:
        return ("exposure", self.exposure), ("events", self.events)

    def impossible(self, table: Table) -> NDArray[np.bool_]:
        return POISSON.is_invalid(*(column_doubles(table, name) for _, name in self.columns))

    def read(self, table: Table) -> Terms:
        return read_counts(table, self.exposure, self.events, WAY_OUT, POISSON)[::-1]

    def totals(self, table: Table) -> Sequence[Total]:
        return column_total(table, self.exposure, 1), column_total(table, self.events, 0)

    def settled(self, sums: Terms) -> Terms:
        return sums


def _prior_source(prior: Any) -> Prior:
    if isinstance(prior, str) and prior == "fit":
        return _Fitted()
    if given := given_pair(FLAT if prior is None else prior, POISSON):
        return given
    raise ValueError(
        f"prior is {prior!r:.60}; give two numbers (shape, rate), the names of two columns, "
        "or 'fit'"
    )


class _Fitted:
    columns = ()
    needs_all_rows = True

    def shapes(self, rows: Table, terms: Terms) -> Shapes:
        return self.shapes_of_parts([terms])

    def shapes_of_parts(self, parts: Iterable[Terms]) -> Shapes:
        return tuple(GammaPrior._fit_parts(terms[::-1] for terms in parts))


@dataclass(frozen=True)
class _Scoring:
    alpha: float
    score: Score
    detail_names = DETAILS

    def scores(self, terms: Terms, shapes: Shapes) -> Floats:
        return self._column(self.score, terms, shapes)

    def details(self, terms: Terms, shapes: Shapes) -> Sequence[Floats]:
        found = [self._column(score, terms, shapes) for score in ("mean", "lower", "upper")]
        return *found, *(np.full(terms[0].size, shape) for shape in shapes)

    def _column(self, score: str, terms: Terms, shapes: Shapes) -> Floats:
        (events, exposure), (shape, rate) = terms, shapes
        if score == "mean":
            total = exposure + rate
            return (events + shape) / np.where(total > 0, total, np.nan)
        bound = lower_bound if score == "lower" else upper_bound
        found: Floats = bound(exposure, events, SettledAlpha(self.alpha), prior=shapes)
        return found
