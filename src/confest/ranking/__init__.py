"""Rank the rows of a table, or groups of them, by an estimate of their rate."""

from collections.abc import Sequence
from typing import Any, Literal, TypeVar, cast

import numpy as np

from confest._families.binomial import BINOMIAL, UNIFORM
from confest._inputs.estimator import check_estimator
from confest.estimators import (
    MLE,
    ClopperPearson,
    Estimator,
    LowerBound,
    PosteriorMean,
    UpperBound,
    Wald,
    Wilson,
)
from confest.priors import PriorModel
from confest.ranking._count_columns import rate_columns
from confest.ranking._experiment import experiment
from confest.ranking._job import Score
from confest.ranking._options import Rate, Skip, checked_job
from confest.ranking._recall import recall_by_rank
from confest.ranking._routes import rank_table

__all__ = ["experiment", "rank", "recall_by_rank"]

_Frame = TypeVar("_Frame")
_SCORES: dict[type, Score] = {LowerBound: "lower", UpperBound: "upper", PosteriorMean: "mean"}
_BUILT_IN = (*_SCORES, ClopperPearson, MLE, Wald, Wilson)


def rank(
    frame: _Frame,
    trials: str | None = None,
    successes: str | None = None,
    by: str | Sequence[str] | None = None,
    estimator: Estimator | None = None,
    top: int | None = None,
    *,
    failures: str | None = None,
    score: Score | None = None,
    alpha: float | None = None,
    above: Rate | None = None,
    below: Rate | None = None,
    ranks: bool = False,
    seed: int | np.random.Generator | None = None,
    cluster: str | Sequence[str] | None = None,
    prior: tuple[float | str, float | str] | Literal["fit"] | PriorModel | None = None,
    within: str | Sequence[str] | None = None,
    adjust: str | Sequence[str] | None = None,
    ascending: bool = False,
    details: bool = False,
    invalid: Skip = "raise",
) -> _Frame:
    """Sort a table of counts by an estimate of each row's rate, best first.

    Parameters
    ----------
    frame : table
        A pandas or Polars DataFrame or an Arrow table; a Polars LazyFrame or a Dask DataFrame,
        which stay lazy; a Spark or Ibis table; or anything with Arrow's stream interface, such as
        a DuckDB relation. No argument is changed.
    trials, successes : str
        The columns that hold the counts. With neither ``trials`` nor ``failures``, the table is an
        event log: each row is one trial, ``successes`` is 0/1 or boolean, and ``by`` counts each
        group's rows in a new column ``trials``.
    by : str or sequence of str, optional
        Sum the counts for each value of these columns first. The columns that ``within`` or
        ``prior`` names are kept, and the others are dropped. A row with either count missing adds
        to neither sum. Missing keys form a group of their own.
    estimator : Estimator, optional
        Any other score, in place of ``score`` and ``alpha``. It is called with two float64 arrays,
        NaN where a count is missing.
    top : int, optional
        Keep only this many rows, or this many of each category.
    failures : str, optional
        In place of ``trials``, as with down votes.
    score : {"lower", "upper", "mean", "draw"}, optional
        What to rank by: the posterior's lower bound, its upper bound, its mean, or a random draw
        from it, which is Thompson sampling. The default is the lower bound, or the upper bound if
        ``ascending``.
    alpha : float, optional
        The confidence level of the bounds, 0.99 by default.
    above, below : float or "average", optional
        Add the ``probability`` that each row's rate is on this side of a rate, and its
        ``q_value``: the share of wrong calls if this row and all surer ones are called so.
    ranks : bool
        Add ``rank_low`` and ``rank_high``. The row's true place is between them with probability
        ``alpha``, counting from 1, and inside its category with ``within``.
    seed : int or numpy.random.Generator, optional
        For the random draws of ``score="draw"`` and ``ranks``. Without one, a score is drawn
        afresh in each call, and the places are the same.
    cluster : str or sequence of str, optional
        With ``by``, the column whose rows are not independent, such as a question or a user. Each
        group's counts are scaled down to what they are worth. The result shows the plain sums.
    prior : pair of float or str, "fit" or PriorModel, optional
        A pair gives each shape as a number or a column's name. "fit" fits one prior to the rows
        that are ranked (the sums, with ``by``). A `PriorModel` that is not fitted is fitted afresh
        to those rows. By default the prior is uniform, but it is fitted where the good outcome is
        rarer than 2%, and for the mean, draws, ``ranks``, ``above`` and ``below``.
    within : str or sequence of str, optional
        Rank inside each value of these columns. The categories come in the order in which they
        first appear.
    adjust : str or sequence of str, optional
        With ``by``, rank by the rate that each group would have on the whole table's mix of these
        columns, which hold numbers or categories. Adds ``expected``, the successes that an average
        group would have had on its rows. The prior is fitted by default.
    ascending : bool
        Low is good, as with defects: the lowest score comes first.
    details : bool
        Add the posterior's mean as ``estimate``, its one-sided bounds as ``lower`` and ``upper``,
        and the prior as ``prior_a`` and ``prior_b``.
    invalid : {"raise", "skip"}
        "skip" leaves out rows with impossible counts, and warns how many.

    Returns
    -------
    table
        Of the same kind as ``frame``, or an Arrow table for a stream, Spark or Ibis, with a
        ``score`` column added. Ties keep their first order, and missing scores come last.

    Raises
    ------
    ValueError
        If a column is missing, is given twice or clashes with one that is added, a row's counts
        are invalid, or options contradict each other. A lazy table reports invalid counts when
        it is computed.

    Examples
    --------
    >>> import confest, pandas as pd
    >>> ads = pd.DataFrame({"ad": ["a", "b", "b"], "views": [1, 60, 40], "clicks": [1, 50, 40]})
    >>> confest.rank(ads, trials="views", successes="clicks", by="ad").round(4)
      ad  views  clicks   score
    0  b    100      90  0.8105
    1  a      1       1  0.1000
    >>> log = pd.DataFrame({"line": list("aabbb"), "faulty": [True, False, False, False, False]})
    >>> confest.rank(log, successes="faulty", by="line", ascending=True).round(4)
      line  trials  faulty   score
    0    b       3       0  0.6838
    1    a       2       1  0.9411
    """
    counts = rate_columns(trials, successes, failures)
    if estimator is not None:
        _check_beside(estimator, score=score, alpha=alpha)
        score = next((name for kind, name in _SCORES.items() if isinstance(estimator, kind)), None)
        alpha = getattr(estimator, "alpha", None) if isinstance(estimator, _BUILT_IN) else None
        if prior is None:
            _check_beside(estimator, above=above, below=below, ranks=ranks or None)
            prior = cast(Any, estimator).prior if score else UNIFORM
        elif score:
            estimator = None
        else:
            raise ValueError(
                f"prior= is given, but the estimator {estimator!r:.60} has no prior; leave one of "
                "them out"
            )
    job = checked_job(
        BINOMIAL,
        counts,
        by=by,
        top=top,
        score=score,
        alpha=0.99 if alpha is None else alpha,
        above=above,
        below=below,
        ranks=ranks,
        seed=seed,
        cluster=cluster,
        prior=prior,
        within=within,
        adjust=adjust,
        ascending=ascending,
        details=details,
        invalid=invalid,
        estimator=estimator,
    )
    return cast(_Frame, rank_table(frame, job))


def _check_beside(estimator: Estimator, **options: object) -> None:
    check_estimator(estimator)
    for name, value in options.items():
        if value is not None:
            raise ValueError(
                f"estimator= and {name}= are both given; leave out estimator=, and choose with "
                "score=, alpha= and prior="
            )
