"""Rank the rows of a table, or groups of them, by an estimate of their rate."""

from collections.abc import Sequence
from typing import Any, TypeVar, cast

import narwhals.stable.v2 as nw
import numpy as np

from confest._inputs.numbers import Floats, as_numbers
from confest._inputs.options import checked_top
from confest._inputs.pairing import paired
from confest._inputs.scoring import check_estimator
from confest._inputs.tables import as_table, is_dask_table, like, maybe_table
from confest._support.order import best_first
from confest.estimators import Estimator, LowerBound
from confest.ranking._job import Job
from confest.ranking._partitioned import rank_partitions

__all__ = ["rank", "recall_by_rank"]

_Frame = TypeVar("_Frame")


def rank(
    frame: _Frame,
    trials: str,
    successes: str,
    by: str | Sequence[str] | None = None,
    estimator: Estimator = LowerBound(),  # noqa: B008 (it is immutable)
    top: int | None = None,
) -> _Frame:
    """Sort a table of counts by an estimate of each row's rate, best first.

    Parameters
    ----------
    frame : table
        A pandas or Polars DataFrame or an Arrow table; or a Polars LazyFrame or a Dask DataFrame,
        which stay lazy. It is not changed.
    trials, successes : str
        The columns that hold the counts.
    by : str or sequence of str, optional
        Sum the counts for each value of these columns first, and drop the other columns. A row
        with either count missing adds to neither sum. Missing keys form a group of their own.
    estimator : Estimator
        What to rank by. It is called with two float64 arrays, NaN where a count is missing.
    top : int, optional
        Keep only this many rows.

    Returns
    -------
    table
        Of the same kind as ``frame``, with a ``score`` column added. Ties keep the order in which
        they first appear, and missing scores come last.

    Raises
    ------
    ValueError
        If a column is missing, is given twice or clashes with ``score``, or a row's counts are
        invalid. A lazy table reports invalid counts when it is computed.

    Examples
    --------
    >>> import confest, pandas as pd
    >>> ads = pd.DataFrame({"ad": ["a", "b", "b"], "views": [1, 60, 40], "clicks": [1, 50, 40]})
    >>> confest.rank(ads, trials="views", successes="clicks", by="ad").round(4)
      ad  views  clicks   score
    0  b    100      90  0.8105
    1  a      1       1  0.1000
    """
    check_estimator(estimator)
    job = Job(trials, successes, _keys(by), estimator, checked_top(top))
    if is_dask_table(frame):
        return cast(_Frame, rank_partitions(frame, job))
    table = maybe_table(frame)
    if isinstance(table, nw.DataFrame):
        job.check_columns(table.columns)
        return cast(_Frame, like(frame, job.run(table).to_native()))
    if isinstance(table, nw.LazyFrame) and table.implementation.is_polars():
        job.check_columns(table.collect_schema().names())
        query = _rank_polars_query(table.to_native(), job)
        return cast(_Frame, like(frame, query))
    raise TypeError(
        f"rank takes a pandas, Polars, Arrow or Dask table, not a {type(frame).__name__}; "
        "convert it first, or score arrays with confest.lower_bound(n, x)"
    )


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


def _keys(by: str | Sequence[str] | None) -> tuple[str, ...]:
    if by is None:
        return ()
    return tuple(by) if isinstance(by, Sequence) and not isinstance(by, str) else (by,)


def _rank_polars_query(query: Any, job: Job) -> Any:
    def run(frame: Any) -> Any:
        return job.run(as_table(frame)).to_native()

    if job.by:
        query = query.select(*job.by, job.trials, job.successes)
    # A later filter or slice must not move ahead of the ranking.
    return query.map_batches(
        run,
        schema=run(query.clear().collect()).schema,
        predicate_pushdown=False,
        projection_pushdown=False,
        slice_pushdown=False,
    )
