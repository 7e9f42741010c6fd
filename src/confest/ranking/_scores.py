"""Scores and details of rates, under one beta prior or one for each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from confest._frames.tables import DETAILS
from confest._inputs.estimator import check_estimator, scores_of
from confest._inputs.numbers import Floats
from confest._inputs.parameters import SettledAlpha
from confest._ranking.kinds import Shapes, Terms
from confest.bounds import lower_bound, upper_bound
from confest.estimators import (
    ClopperPearson,
    Estimator,
    LowerBound,
    PosteriorMean,
    UpperBound,
    Wald,
    Wilson,
)

_WITH_PRIOR = (LowerBound, UpperBound, PosteriorMean)
_WITH_LEVEL = (LowerBound, UpperBound, ClopperPearson, Wald, Wilson)


@dataclass(frozen=True)
class Rates:
    estimator: Estimator
    replaces_prior: bool

    @classmethod
    def checked(cls, estimator: Estimator | None, prior: object, ascending: bool) -> "Rates":
        if estimator is None:
            estimator = UpperBound() if ascending else LowerBound()
        check_estimator(estimator)
        if prior is not None and not isinstance(estimator, _WITH_PRIOR):
            raise ValueError(
                f"prior= is given, but the estimator {estimator!r:.60} has no prior; leave one of "
                "them out, or rank by LowerBound, UpperBound or PosteriorMean"
            )
        return cls(estimator, prior is not None)

    @property
    def own_prior(self) -> tuple[float, float]:
        return self.estimator.prior if isinstance(self.estimator, _WITH_PRIOR) else (1, 1)

    @property
    def detail_names(self) -> Sequence[str]:
        return DETAILS

    def scores(self, terms: Terms, shapes: Shapes) -> Floats:
        if not self.replaces_prior:
            return scores_of(self.estimator, *terms[:2])
        if isinstance(self.estimator, PosteriorMean):
            return _mean(terms, shapes)
        upper = isinstance(self.estimator, UpperBound)
        return self._bound(upper_bound if upper else lower_bound, terms, shapes)

    def details(self, terms: Terms, shapes: Shapes) -> Sequence[Floats]:
        bounds = [self._bound(bound, terms, shapes) for bound in (lower_bound, upper_bound)]
        return _mean(terms, shapes), *bounds, *(np.full(terms[0].size, s) for s in shapes)

    def _bound(self, bound: Any, terms: Terms, shapes: Shapes) -> Floats:
        leveled = self.estimator if isinstance(self.estimator, _WITH_LEVEL) else LowerBound()
        found: Floats = bound(*terms[:2], SettledAlpha(leveled.alpha), prior=shapes)
        return found


def _mean(terms: Terms, shapes: Shapes) -> Floats:
    (n, x), (a, b) = terms[:2], shapes
    return (x + a) / (n + a + b)
