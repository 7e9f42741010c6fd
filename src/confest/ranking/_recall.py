"""How early a ranking finds the right answers."""

from typing import Any

import numpy as np

from confest._frames.pairing import paired
from confest._inputs.numbers import Floats, as_numbers
from confest._support.order import best_first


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
