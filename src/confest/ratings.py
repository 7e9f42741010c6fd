"""Mean ratings, such as stars, from how many people chose each level."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, TypeVar, cast

import narwhals.stable.v2 as nw
import numpy as np

from confest._families.ratings import Ratings, checked_prior_counts, usable_levels
from confest._frames.containers import evaluate
from confest._frames.levels import level_columns
from confest._frames.overloads import Invalid
from confest._frames.series import column_doubles
from confest._frames.tables import as_names, like
from confest._inputs.parameters import check_invalid_option, checked_alpha
from confest._inputs.scales import (
    check_level_count,
    checked_values,
    values_of_columns,
    values_of_log,
)
from confest.priors import DirichletPrior
from confest.ranking._count_columns import CountColumns, Levels, RatingLog
from confest.ranking._job import Score
from confest.ranking._options import Rate, Skip, checked_job
from confest.ranking._routes import distinct_values, opened, rank_source

__all__ = ["DirichletPrior", "lower_bound", "rank", "upper_bound"]

_Frame = TypeVar("_Frame")


def lower_bound(
    counts: Any,
    alpha: float = 0.99,
    *,
    values: Any = None,
    prior: Any = None,
    invalid: Invalid = "raise",
) -> Any:
    """The rating that the true mean rating exceeds with probability about `alpha`.

    It is a quantile of the mean rating under the Dirichlet posterior: exact for two levels, and a
    close approximation for more. Raising one of the ratings never lowers it.

    Parameters
    ----------
    counts : array, table, or list of columns
        How many chose each level: the last axis of an array, or the columns of a pandas, Polars,
        Arrow or Dask table. Counts may be fractional. A missing one gives a missing result.
    alpha : float
        The confidence level, from 0.5 to 1.
    values : sequence of float, optional
        What each column's level is worth, in the columns' order. The default is 1, 2, and so on.
    prior : float or sequence of float, optional
        The ratings added to each level, such as a `DirichletPrior`. The default is one a level.
    invalid : {"raise", "nan"}
        What to do with a negative count, or a row that sums to more than ``2**53``.

    Returns
    -------
    A float64 value for each row, on the scale of `values`. A table gives its own kind of column.

    Examples
    --------
    >>> from confest import ratings
    >>> ratings.lower_bound([[0, 0, 0, 0, 2], [3, 2, 10, 45, 140]]).round(2)
    array([2.25, 4.4 ])
    """
    return _bound(True, counts, alpha, values, prior, invalid)


def upper_bound(
    counts: Any,
    alpha: float = 0.99,
    *,
    values: Any = None,
    prior: Any = None,
    invalid: Invalid = "raise",
) -> Any:
    """The rating that the true mean rating stays below with probability about `alpha`.

    The arguments are those of `lower_bound`.

    Examples
    --------
    >>> from confest import ratings
    >>> print(f"{ratings.upper_bound([30, 8, 2], values=[-1, 0, 1]):.2f}")
    -0.41
    """
    return _bound(False, counts, alpha, values, prior, invalid)


def rank(
    frame: _Frame,
    counts: Sequence[str] | None = None,
    *,
    rating: str | None = None,
    by: str | Sequence[str] | None = None,
    values: Any = None,
    top: int | None = None,
    score: Score | None = None,
    alpha: float = 0.99,
    above: Rate | None = None,
    below: Rate | None = None,
    ranks: bool = False,
    seed: int | np.random.Generator | None = None,
    cluster: str | Sequence[str] | None = None,
    prior: float | Sequence[float | str] | Literal["fit"] | None = None,
    within: str | Sequence[str] | None = None,
    ascending: bool = False,
    details: bool = False,
    invalid: Skip = "raise",
) -> _Frame:
    """Sort a table by a bound on each item's mean rating, highest first.

    The tables, the result and the other options are those of `confest.rank`, with mean ratings in
    place of rates.

    Parameters
    ----------
    counts : list of str
        The columns that hold how many chose each level.
    rating : str
        In place of ``counts``, the column of a table with one row for each rating. It needs
        ``by``. The result has their number as ``count``, and each level's as ``count_<value>``.
    values : sequence of float, optional
        The levels. With ``counts``, what each column is worth: by default the numbers in their
        names, or else 1, 2 and so on. With ``rating``, the whole scale. Its default is found from
        the ratings that occur, which takes one more reading of a lazy table.
    prior : float, sequence of float or str, or "fit", optional
        The ratings added to each level, each a number or a column's name. By default it is fitted
        to 20 items or more, and is one a level for fewer. ``details`` shows each level's as
        ``prior_<value>``.

    Examples
    --------
    >>> import pandas as pd
    >>> from confest import ratings
    >>> log = pd.DataFrame({"film": list("abbbbbbb"), "stars": [3, 3, 3, 2, 3, 3, 3, 1]})
    >>> ratings.rank(log, rating="stars", by="film").round(2)
      film  count  count_1  count_2  count_3  score
    0    b      7        1        1        5   1.77
    1    a      1        0        0        1   1.34
    """
    if (counts is None) == (rating is None):
        raise ValueError(
            "give one of counts=, which names a column for each level, and rating=, which names "
            "the column of a table with one row for each rating"
        )
    if rating is not None and not as_names(by):
        raise ValueError("with rating=, each row is one rating; give by= to say what was rated")
    with opened(frame) as source:
        columns: CountColumns
        if rating is None:
            names = as_names(counts)
            holder = "counts, which names a column for each level (else rating=),"
            check_level_count(len(names), holder)
            columns, values = Levels(names), values_of_columns(values, len(names), names)
        else:
            values = _scale_of(source, rating) if values is None else checked_values(values)
            columns = RatingLog(rating, values)
        job = checked_job(
            Ratings(values),
            columns,
            by=by,
            top=top,
            score=score,
            alpha=alpha,
            above=above,
            below=below,
            ranks=ranks,
            seed=seed,
            cluster=cluster,
            prior=prior,
            within=within,
            ascending=ascending,
            details=details,
            invalid=invalid,
        )
        return cast(_Frame, like(frame, rank_source(source, job)))


def _scale_of(source: Any, rating: str) -> tuple[float, ...]:
    seen = distinct_values(source, rating, "rating")
    digits = 7 if seen.get_column(rating).dtype == nw.Float32 else 15
    return values_of_log(column_doubles(seen, rating), rating, digits)


def _bound(lower: bool, counts: Any, alpha: Any, values: Any, prior: Any, invalid: str) -> Any:
    check_invalid_option(invalid)
    columns, names = level_columns(counts)
    values = values_of_columns(values, len(columns), names)
    prior = checked_prior_counts(prior, len(columns))
    function = partial(_on_arrays, lower, checked_alpha(alpha), values, prior, invalid)
    found = evaluate(function, *columns)
    # A column's name would say that these are that level's counts.
    return found.alias("") if names and hasattr(type(found), "alias") else found


def _on_arrays(
    lower: bool,
    alpha: float,
    values: tuple[float, ...],
    prior: tuple[float, ...],
    invalid: str,
    *columns: Any,
) -> Any:
    counts = usable_levels(columns, strict=invalid == "raise")
    return Ratings(values).bound(lower, (counts[0], *counts), prior, alpha)[()]
