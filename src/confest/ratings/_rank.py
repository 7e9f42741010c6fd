"""Ranking by a mean rating."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, cast

import numpy as np

from confest._families.ratings import Ratings
from confest._frames.tables import DETAILS
from confest._inputs.numbers import Floats
from confest._inputs.parameters import SettledAlpha, checked_alpha
from confest._inputs.scales import check_level_count, checked_values, level_name, values_of_columns
from confest._ranking.job import Job, Options
from confest._ranking.keys import as_names
from confest._ranking.kinds import Counts, Shapes, Terms
from confest._ranking.scores import Score, chosen_score
from confest._ranking.tables import rank_table
from confest.ratings._counts import Levels, Log
from confest.ratings._levels import with_levels_found
from confest.ratings._priors import prior_source

_Frame = TypeVar("_Frame")


def rank(
    frame: _Frame,
    counts: Sequence[str] | None = None,
    *,
    rating: str | None = None,
    by: str | Sequence[str] | None = None,
    values: Any = None,
    top: int | None = None,
    alpha: float = 0.99,
    score: Score | None = None,
    prior: float | Sequence[float | str] | Literal["fit"] | None = None,
    within: str | Sequence[str] | None = None,
    ascending: bool = False,
    details: bool = False,
    invalid: Literal["raise", "skip"] = "raise",
) -> _Frame:
    """Sort a table by a bound on each item's mean rating, highest first.

    The tables, the result, and ``by``, ``top``, ``within`` and ``invalid`` are as for
    `confest.rank`.

    Parameters
    ----------
    counts : list of str
        The columns that hold how many chose each level.
    rating : str
        In place of ``counts``, the column of a table with one row for each rating. It needs
        ``by``. The result has their number as ``count``, and each level's as ``count_<value>``.
    values : sequence of float, optional
        The levels. With ``counts``, what each column is worth: 1, 2 and so on by default. With
        ``rating``, the whole scale. Its default is the ratings that occur, which takes one more
        pass over a lazy table, and reads a stream into memory.
    alpha : float
        The confidence level of the bounds.
    score : {"lower", "upper", "mean"}, optional
        What to rank by: the lower bound, or the upper bound if ``ascending``, unless one is given.
    prior : float, sequence of float or str, or "fit", optional
        The ratings added to each level, each a number or a column's name; one a level by default.
        "fit" is `DirichletPrior.fit` on the rows that are ranked (the sums, with ``by``).
    ascending : bool
        Low is good: the lowest score comes first.
    details : bool
        Add the posterior's mean rating as ``estimate``, its bounds as ``lower`` and ``upper``, and
        each level's prior count as ``prior_<value>``.

    Examples
    --------
    >>> import pandas as pd
    >>> from confest import ratings
    >>> log = pd.DataFrame({"film": list("abbbbbbb"), "stars": [3, 3, 3, 2, 3, 3, 3, 1]})
    >>> ratings.rank(log, rating="stars", by="film").round(2)
      film  count  count_1  count_2  count_3  score
    0    b      7        1        1        5   1.78
    1    a      1        0        0        1   1.37
    """
    options = Options.checked(
        by=by, top=top, within=within, ascending=ascending, details=details, invalid=invalid
    )
    alpha, score = checked_alpha(alpha), chosen_score(score, options.ascending)
    if (counts is None) == (rating is None):
        raise ValueError(
            "give one of counts=, which names a column for each level, and rating=, which names "
            "the column of a table with one row for each rating"
        )
    reader: Counts
    if rating is None:
        names = as_names(counts)
        check_level_count(len(names), "counts, which names a column for each level (else rating=),")
        reader, values = Levels(names), values_of_columns(values, len(names), names)
    elif not options.by:
        raise ValueError("with rating=, each row is one rating; give by= to say what was rated")
    else:
        if values is None:
            frame, values = with_levels_found(frame, rating)
        values = checked_values(values)
        reader = Log(rating, values)
    job = Job(reader, prior_source(prior, values), _Scoring(values, alpha, score), options)
    return cast(_Frame, rank_table(frame, job))


@dataclass(frozen=True)
class _Scoring:
    values: tuple[float, ...]
    alpha: float
    score: Score

    @property
    def detail_names(self) -> Sequence[str]:
        return *DETAILS[:3], *(f"prior_{level_name(value)}" for value in self.values)

    def scores(self, terms: Terms, shapes: Shapes) -> Floats:
        return self._column(self.score, (terms, shapes))

    def details(self, terms: Terms, shapes: Shapes) -> Sequence[Floats]:
        posterior = (terms, shapes)
        found = [self._column(score, posterior) for score in ("mean", "lower", "upper")]
        return *found, *(np.full(terms[0].size, shape) for shape in shapes)

    def _column(self, score: str, posterior: Any) -> Floats:
        if score == "mean":
            return Ratings(self.values).mean(*posterior)
        return Ratings(self.values).bound(score == "lower", *posterior, SettledAlpha(self.alpha))
