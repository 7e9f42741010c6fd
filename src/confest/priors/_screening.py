"""Which bins and pairs of columns the additive fit's residuals call for, by a score test.

If a grouping matters, the scores of two rows in one of its groups tend to agree. The test sums
their products. Leaving out each row's own square makes it blind to the spread between rows.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from confest._inputs.numbers import Floats
from confest.priors._design import Grouping, Indices
from confest.priors._mixed import Fit
from confest.priors._terms import DENSE, Factor, joined

_LEAST_Z = 1.0  # low, since a needless term is shrunk to nearly nothing
_FREE_TESTS = 3
_LEAST_GAIN = 1e-4  # z² a row: a term that gains less is not worth a large table's second fit
_LEAST_SPREAD = 0.02**2  # in a large table, the test finds effects too small to matter
_LIKELY_SPREAD = 0.1**2  # the one that the test is best at finding
_MOST_PAIRS = 10
_MOST_CELLS_A_ROW = 0.7  # with more, a pair nearly names the row


class _Margin(NamedTuple):
    """A factor, and for each of its groups what a main effect takes from the rows' scores."""

    factor: Factor
    codes: Indices
    groups: int
    variances: Floats  # of the effect
    unfitted: Floats  # the effect, where the additive fit lacks it


class Screen:
    def __init__(self, fit: Fit, rows: int) -> None:
        """`rows` counts those that have trials."""
        self._scores, self._weights, self._spreads = fit.scores, fit.weights, fit.estimates.spreads
        self._rows = rows

    def finds_shape(self, values: Floats, levels: Sequence[Floats], covariates: int) -> bool:
        """Whether any of a covariate's nested levels of bins, given by their edges, matters."""
        if not levels:
            return False
        codes = Factor(0, levels[-1]).codes([], [values])
        members = np.append(levels[-1], [np.inf, np.nan])  # a value from each of the finest bins
        sums = self._sums(codes, len(members))
        for edges in levels:
            parents = Factor(0, edges).codes([], [members])
            coarse = [np.bincount(parents, each).astype(float) for each in sums]
            if _strength(coarse, 1 / sums[1].sum()) > self._bar(covariates * len(levels)):
                return True
        return False

    def pairs(
        self, groupings: Sequence[Grouping], covariates: Sequence[Floats], bins: Sequence[Factor]
    ) -> list[tuple[Factor, ...]]:
        """The pairs that matter most, among the group columns and the covariates' `bins`."""
        margins = [
            self._margin(Factor(at), codes, self._spreads[at])
            for at, (codes, _) in enumerate(groupings)
        ]
        margins += [self._margin(each, each.codes([], covariates), None) for each in bins]
        least = self._bar(math.comb(len(margins), 2))
        found = [
            (strength, (first.factor, second.factor))
            for first, second in combinations(margins, 2)
            if (strength := self._pair_strength(first, second)) > least
        ]
        return [pair for _, pair in sorted(found, key=lambda each: -each[0])[:_MOST_PAIRS]]

    def _bar(self, tests: int) -> float:
        """The z to beat. It rises with the tests, since z has a chi-square's exponential tail."""
        by_chance = math.log(max(tests / _FREE_TESTS, 1))
        return max(_LEAST_Z, by_chance, math.sqrt(_LEAST_GAIN * self._rows))

    def _margin(self, factor: Factor, codes: Indices, spread: float | None) -> _Margin:
        weights = np.bincount(codes, self._weights)
        variances = 1 / (weights + 1 / (spread or 1))
        unfitted = variances * (0 if spread else np.bincount(codes, self._scores))
        return _Margin(factor, codes, int(np.count_nonzero(weights)), variances, unfitted)

    def _pair_strength(self, first: _Margin, second: _Margin) -> float:
        codes, width = joined([first.codes, second.codes])
        most, size = _MOST_CELLS_A_ROW * self._rows, len(first.variances) * width
        if size > DENSE * len(codes):
            if np.count_nonzero(np.diff(np.sort(codes[self._weights > 0]))) >= most:
                return 0.0
            cells, codes = np.unique(codes, return_inverse=True)
        else:
            cells = np.arange(size)
        sums = self._sums(codes, len(cells))
        used = np.flatnonzero(sums[1])
        if not max(first.groups, second.groups) < len(used) <= most:  # nested, or too fine
            return 0.0
        shared = used[sums[1][used] ** 2 > sums[3][used]]
        scores, weights, squares, square_weights = (each[shared] for each in sums)
        one, other = np.divmod(cells[shared], width)
        # A covariate's own shape is no interaction, so it leaves each row's score first.
        shift = first.unfitted[one] + second.unfitted[other]
        scores -= shift * weights
        squares -= shift * square_weights * (shift + 2 * scores / weights)
        u, v = first.variances[one], second.variances[other]
        return _strength([scores, weights, squares, square_weights], u + v - weights * u * v)

    def _sums(self, codes: Indices, size: int) -> list[Floats]:
        """Each group's sums of the scores, the weights, and the squares of both."""
        plain = self._scores, self._weights
        sums = [np.bincount(codes, each, size) for each in plain]
        sums += [np.bincount(codes, each**2, size) for each in plain]
        return [np.asarray(each, np.float64) for each in sums]


def _strength(sums: Sequence[Floats], fitted: Floats | float) -> float:
    """The test's z, or 0 if the spread that it shows is too small to matter.

    `fitted` is the variance of what was already fitted to each group, which makes scores disagree.
    """
    scores, weights, squares, square_weights = sums
    pairs = np.maximum(weights**2 - square_weights, 0)
    share = (1 + _LIKELY_SPREAD * weights) ** -2  # or one huge group would drown the rest
    agreement = float((share * (scores**2 - squares + pairs * fitted)).sum())
    pairs *= share
    if not pairs.any() or agreement < _LEAST_SPREAD * pairs.sum():
        return 0.0
    return agreement / math.sqrt(2 * (share * pairs).sum())
