"""Rank the rows of a table, or groups of them, by an estimate of their rate."""

from collections.abc import Sequence
from typing import Any, Literal, TypeVar, cast

import numpy as np

from confest._frames.pairing import paired
from confest._inputs.numbers import Floats, as_numbers
from confest._ranking.job import Job, Options
from confest._ranking.tables import rank_table
from confest._support.order import best_first
from confest.estimators import Estimator, LowerBound
from confest.priors import PriorModel
from confest.ranking._counts import counts_in
from confest.ranking._priors import prior_source
from confest.ranking._scores import Rates

__all__ = ["rank", "recall_by_rank"]

_Frame = TypeVar("_Frame")
# Known by identity: `ascending` turns this default round, but not a LowerBound that is given.
_DEFAULT = LowerBound()


def rank(
    frame: _Frame,
    trials: str | None = None,
    successes: str | None = None,
    by: str | Sequence[str] | None = None,
    estimator: Estimator | None = _DEFAULT,
    top: int | None = None,
    *,
    failures: str | None = None,
    prior: tuple[float | str, float | str] | Literal["fit"] | PriorModel | None = None,
    within: str | Sequence[str] | None = None,
    ascending: bool = False,
    details: bool = False,
    invalid: Literal["raise", "skip"] = "raise",
) -> _Frame:
    """Sort a table of counts by an estimate of each row's rate, best first.

    Parameters
    ----------
    frame : table
        A pandas or Polars DataFrame or an Arrow table; a Polars LazyFrame or a Dask DataFrame,
        which stay lazy; or anything with Arrow's stream interface, such as a DuckDB relation.
        It is not changed.
    trials, successes : str
        The columns that hold the counts. With neither ``trials`` nor ``failures``, the table is an
        event log: each row is one trial, ``successes`` is 0/1 or boolean, and ``by`` counts each
        group's rows in a new column ``trials``.
    by : str or sequence of str, optional
        Sum the counts for each value of these columns first. The columns that ``within`` or
        ``prior`` names are keys too, and the others are dropped. A row with either count missing
        adds to neither sum. Missing keys form a group of their own.
    estimator : Estimator, optional
        What to rank by: `LowerBound`, or `UpperBound` if ``ascending``, unless one is given. It is
        called with two float64 arrays, NaN where a count is missing.
    top : int, optional
        Keep only this many rows, or this many of each category.
    failures : str, optional
        In place of ``trials``, as with down votes.
    prior : pair of float or str, "fit" or PriorModel, optional
        Replaces the prior of a `LowerBound`, `UpperBound` or `PosteriorMean`. A pair gives each
        shape as a number or a column's name. "fit" is `BetaPrior.fit` on the rows that are ranked
        (the sums, with ``by``), or ``PriorModel()`` where that has no answer. A `PriorModel` is
        fitted to those rows, in place, unless it is fitted already. One that you fitted yourself
        must not have seen these counts, or they count twice.
    within : str or sequence of str, optional
        Rank inside each value of these columns. The categories come in the order in which they
        first appear.
    ascending : bool
        Low is good, as with defects: the lowest score comes first.
    details : bool
        Add the posterior's mean as ``estimate``, its one-sided bounds as ``lower`` and ``upper``,
        and the prior as ``prior_a`` and ``prior_b``. The level is the estimator's, or 0.99.
    invalid : {"raise", "skip"}
        "skip" leaves out rows with impossible counts, and warns how many.

    Returns
    -------
    table
        Of the same kind as ``frame``, or an Arrow table for a stream, with a ``score`` column
        added. Ties keep the order in which they first appear, and missing scores come last.

    Raises
    ------
    ValueError
        If a column is missing, is given twice or clashes with one that is added, a row's counts
        are invalid, or the estimator takes no prior and one is given. A lazy table reports invalid
        counts when it is computed.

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
    options = Options.checked(
        by=by, top=top, within=within, ascending=ascending, details=details, invalid=invalid
    )
    if successes is None:
        raise TypeError(
            "rank needs successes=, a column's name; for an event log, with one trial a row, "
            "write rank(frame, successes=..., by=...)"
        )
    counts = counts_in(trials, successes, failures)
    rates = Rates.checked(None if estimator is _DEFAULT else estimator, prior, options.ascending)
    source = prior_source(rates.own_prior if prior is None else prior, successes, failures)
    return cast(_Frame, rank_table(frame, Job(counts, source, rates, options)))


def recall_by_rank(scores: Any, relevant: Any) -> Floats:
    """The share of the right answers that lies among the best 1, 2, 3, ... candidates.

    Tied candidates are averaged over all their orders, so the order of the input never matters.
    A candidate with a missing score is never retrieved.

    Parameters
    ----------
    scores : array_like
        A score for each candidate; higher is better.
    relevant : array_like of bool
        Whether each candidate is a right answer. Labelled inputs are paired by label.

    Returns
    -------
    ndarray
        Element ``k - 1`` is the recall at rank ``k``.

    Examples
    --------
    >>> from confest.ranking import recall_by_rank
    >>> recall_by_rank([0.9, 0.5, 0.5, 0.1], [True, True, False, False])
    array([0.5 , 0.75, 1.  , 1.  ])
    """
    scores, relevant = paired(_candidates, scores, relevant)
    if not np.isin(relevant, (0, 1)).all():
        raise ValueError("relevant must be True or False (or 1 or 0) for every candidate")
    if not relevant.any():
        raise ValueError("no candidate is relevant, so recall is undefined")
    order = best_first(scores, top=int(np.count_nonzero(~np.isnan(scores))))
    ranked, found = scores[order], np.append(0, np.cumsum(relevant[order]))
    # Within a tie, the expected number found grows in a straight line.
    tie_ends = np.flatnonzero(np.r_[True, ranked[1:] != ranked[:-1], ranked.size > 0])
    recall: Floats = np.interp(np.arange(1, scores.size + 1), tie_ends, found[tie_ends])
    return recall / float(relevant.sum())


def _candidates(scores: Any, relevant: Any) -> tuple[Floats, Floats]:
    scores, relevant = as_numbers(scores, "scores"), as_numbers(relevant, "relevant")
    if scores.size != relevant.size:
        raise ValueError(
            f"there are {scores.size} scores and {relevant.size} entries in relevant; "
            "give one of each for every candidate"
        )
    return np.asarray(scores, np.float64), np.asarray(relevant, np.float64)
