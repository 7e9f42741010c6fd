"""A fitted prior model: what it keeps, and the priors that it gives."""

from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from confest._families.binomial import BINOMIAL
from confest._families.family import PairFamily
from confest._families.poisson import POISSON
from confest._frames.label_keys import fitted_places
from confest._frames.labels import NO_ITEM, Codes
from confest._inputs.numbers import Floats
from confest.priors._covariates import Curve, regressors_of, unexplained
from confest.priors._design import Group, Grouping, Indices
from confest.priors._effects import Tally
from confest.priors._mixed import Estimates
from confest.priors._nesting import combination, quadratic
from confest.priors._rows import shapes
from confest.priors._seen import NONE_SEEN, Seen, fingerprints
from confest.priors._terms import Term

LIBRARIES = ("pandas", "polars", "pyarrow")


def family_of(roles: Collection[str]) -> PairFamily:
    return POISSON if "events" in roles else BINOMIAL


class Fitted(NamedTuple):
    estimates: Estimates
    keys: dict[Group, dict[Hashable, int]]  # each group column's keys, numbered in order
    curves: list[Curve]  # one for each covariate
    terms: list[Term]  # in `estimates`, their levels follow those of the group columns
    log_spread_errors: Floats  # NaN where unknown
    library: str  # of the table that was fitted
    counts: dict[str, str]  # the columns that were fitted, by argument
    seen: Seen = NONE_SEEN
    tallies: Sequence[Tally] = ()  # one for each group column, except from format 1
    least_rate: float = 0.0  # that the fitted table could have told from 0

    @property
    def family(self) -> PairFamily:
        return family_of(self.counts)

    def priors(
        self,
        groupings: Sequence[Grouping],
        covariates: Sequence[Floats],
        rows: int,
        counts: tuple[Floats, Floats] | None = None,
    ) -> tuple[Floats, Floats]:
        """The rows' priors. Without `counts`, all are taken for new."""
        places = [
            fitted_places(keys, self.keys[group], group)[codes]
            for (codes, keys), group in zip(groupings, self.keys, strict=True)
        ]
        a, b = self._for_new_rows(places, covariates, rows)
        if counts is not None:
            self.seen.recall(fingerprints([*places, *covariates, *counts], rows), a, b)
        return a, b

    def _for_new_rows(
        self, places: Sequence[Codes], covariates: Sequence[Floats], rows: int
    ) -> tuple[Floats, Floats]:
        estimates = self.estimates
        regressors = regressors_of(self.curves, covariates, rows)
        groups: list[Codes | Indices] = [
            *places,
            *(term.places(places, covariates) for term in self.terms),
        ]
        log_odds = combination(estimates.coefficients, regressors)
        fixed = quadratic(estimates.covariance, regressors)
        doubt = fixed.copy()
        for chain, covariance in zip(estimates.chains, estimates.chain_covariances, strict=True):
            variances, absorbed = np.zeros(rows), np.zeros_like(regressors)
            for column in chain:  # the finest group that is known has the last word
                level, found = estimates.levels[column], groups[column]
                known = found != NO_ITEM
                log_odds += np.where(known, level.effects[found], 0)
                doubt += np.where(known, 0, estimates.spreads[column])
                np.copyto(variances, level.variances[found], where=known)
                np.copyto(absorbed, level.absorbed[:, found], where=known)
            doubt += np.maximum(variances + quadratic(covariance, regressors - absorbed) - fixed, 0)
        return self.shapes(log_odds, doubt, covariates)

    def shapes(
        self, log_odds: Floats, doubt: Floats, covariates: Sequence[Floats]
    ) -> tuple[Floats, Floats]:
        """Add the rows' own spread, and what missing and outlying covariates leave unknown."""
        variance = unexplained(self.curves, self.estimates.coefficients, covariates, len(doubt))
        variance += doubt + self.estimates.spreads[-1]
        return shapes(self.family, log_odds, variance, self.least_rate)
