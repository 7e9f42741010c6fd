"""Which pairs a call asks for, and their scores."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from confest._frames.labels import Codes, Counts
from confest._inputs.estimator import scores_of
from confest._inputs.numbers import Floats
from confest._support.order import best_first_within
from confest.estimators import LowerBound
from confest.rules._cooccurrence import Pairs
from confest.rules._items import chosen_items
from confest.ufuncs import betainccinv

_LONGEST_TABULATED = 1024
_LONGEST_TABULATED_BY_LIFT = 64  # Its table has a column for each count of a consequent.


class Request(NamedTuple):
    """The checked arguments of `pairs`."""

    estimator: Any
    by: Literal["confidence", "lift", "mutual"]
    antecedents: Sequence[Hashable] | None
    consequents: Sequence[Hashable] | None
    per_antecedent: int | None
    top: int | None
    max_pairs: int


class Totals(NamedTuple):
    labels: tuple[Hashable, ...]
    counts: Counts
    n_baskets: int


class PairScorer:
    """A request, applied to the items of one set of baskets."""

    def __init__(self, request: Request, totals: Totals) -> None:
        self.request, self.totals = request, totals
        self.antecedents = chosen_items("antecedent", request.antecedents, totals.labels)
        self.consequents = chosen_items("consequent", request.consequents, totals.labels)
        if request.by == "lift":
            self.consequents &= totals.counts < totals.n_baskets

    def scored(
        self, antecedent: Codes, consequent: Codes, x: Counts, cutoff: float | None = None
    ) -> Pairs:
        """Score all the pairs of some antecedents, given in label order, and keep those that count.

        Equal scores stay in label order.
        """
        found = Pairs(antecedent, consequent, x, self._scores(antecedent, consequent, x))
        kept = ~np.isnan(found.score) if cutoff is None else found.score > cutoff
        if not kept.all():
            found = found.take(kept)
        if (most := self.request.per_antecedent) is None:
            return found
        return found.take(best_first_within(found.score, found.antecedent.astype(np.int64), most))

    def _scores(self, antecedent: Codes, consequent: Codes, x: Counts) -> Floats:
        counts, estimator = self.totals.counts, self.request.estimator
        if self.request.by == "lift":
            return self._lift(counts[antecedent], x, counts[consequent])
        score = scores_of(estimator, counts[antecedent], x)
        if self.request.by == "mutual":
            return np.minimum(score, scores_of(estimator, counts[consequent], x))
        return score

    def _lift(self, n: Counts, x: Counts, holders: Counts) -> Floats:
        """The operations of `_search/scores.pxd`, so that `mine` gives the same bits."""
        n_baskets, alpha = self.totals.n_baskets, self.request.estimator.alpha
        bound: Floats = betainccinv(x + 1.0, (n - x) + (n_baskets - holders) / holders, alpha)
        return bound / (holders / n_baskets)

    def score_range(self) -> tuple[Floats, NDArray[np.bool_]]:
        """For each antecedent, the best score it could get, and whether its pairs all get one.

        Only rare items have a finite best; they are the ones that fill enormous baskets. The best
        is NaN where no pair can have a score.
        """
        counts, by = self.totals.counts, self.request.by
        best = np.full(len(counts), np.inf)
        always_scored = np.full(len(counts), type(self.request.estimator) is LowerBound)
        rare = counts <= (_LONGEST_TABULATED_BY_LIFT if by == "lift" else _LONGEST_TABULATED)
        distinct, which = np.unique(counts[rare], return_inverse=True)
        if by == "lift":
            n, holders = distinct[:, None], np.unique(counts[self.consequents])
            table = self._lift(n, np.minimum(n, holders), holders)
            best[rare] = table.max(axis=1, initial=0)[which]
        elif rare.any():
            # Nothing is assumed of the estimator, so it is tried at every x.
            starts = np.cumsum(distinct) - distinct
            x = np.arange(1, distinct.sum() + 1) - np.repeat(starts, distinct)
            table = scores_of(self.request.estimator, np.repeat(distinct, distinct), x)
            best[rare] = np.fmax.reduceat(table, starts)[which]
            if by == "confidence":  # The other direction may decline a mutual pair.
                always_scored[rare] = ~np.isnan(np.maximum.reduceat(table, starts))[which]
        best[~self.antecedents] = np.nan
        return best, always_scored & self.antecedents
