"""Ratings, under a Dirichlet prior. The statistics are their number, and then each level's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.polynomial.legendre import leggauss
from numpy.typing import NDArray

from confest._families import _native
from confest._families.binomial import BINOMIAL
from confest._families.draws import Positions
from confest._families.family import Family, OnePrior, Prior, Statistics
from confest._families.histogram import Histogram, Histograms
from confest._families.multinomial import DirichletMultinomial, weak_strength
from confest._families.strength import MAX_STRENGTH, Profile, averaged, weakest
from confest._inputs.counts import ASK_FOR_NAN, first_row, invalid_row, unless_missing
from confest._inputs.numbers import MOST_TRIALS, Floats, as_doubles, as_numbers
from confest._inputs.scales import check_level_count, level_name

# Products of two prior counts, and of a gap between levels, must stay in the range of a double.
LEAST_PRIOR = 1e-100
PRIOR_RULE = "each count of a prior must be above 0: from 1e-100 to 2**53"
# With fewer items, a fit is too unsure to replace one count a level.
_FEWEST_TO_FIT = 20
_NO_TRIALS = np.zeros(()), np.zeros(())
# With less than this at an end of the scale, the saddlepoint fails for items with few ratings.
_WEAK_PRIOR = 0.2
_BLOCK = 1 << 12  # rows, which then stay in cache
_MEMO = 1 << 20  # doubles that remember solved rows


@dataclass(frozen=True)
class Ratings(Family):
    values: tuple[float, ...]
    name = "Dirichlet"

    @property
    def prior_names(self) -> Sequence[str]:
        return [f"prior_{level_name(value)}" for value in self.values]

    @property
    def span(self) -> tuple[float, float]:
        return min(self.values), max(self.values)

    def checked_prior(self, prior: Any) -> OnePrior:
        return checked_prior_counts(prior, len(self.values))

    def check_prior_column(self, place: int, values: Floats, name: str) -> None:
        if (strays := values[is_invalid_prior(values)]).size:
            raise ValueError(f"column {name!r} of the prior holds {strays[0]:g}; {PRIOR_RULE}")

    def mean(self, counts: Statistics, prior: Prior) -> Floats:
        a, b = self._beta(counts, prior)
        return self._stretched(a / (a + b))

    def bound(self, lower: bool, counts: Statistics, prior: Prior, alpha: float) -> Floats:
        if len(self.values) == 2 or alpha == 1:
            beta = self._beta(counts, prior)
            return self._stretched(BINOMIAL.bound(lower, _NO_TRIALS, beta, alpha))
        lower = lower or alpha == 0.5  # one median, so that rounding cannot cross the bounds
        logits = self._solved(True, lower, counts, prior, NormalDist().inv_cdf(alpha))
        return self._stretched(1 / (1 + np.exp(-logits if lower else logits)))

    def tail(self, above: bool, counts: Statistics, prior: Prior, rate: float | Floats) -> Floats:
        lowest, highest = self.span
        rate = np.clip(rate, lowest, highest)
        if len(self.values) == 2:
            share = (rate - lowest) / (highest - lowest)
            return BINOMIAL.tail(above, _NO_TRIALS, self._beta(counts, prior), share)
        with np.errstate(divide="ignore", over="ignore"):
            logit = np.log((rate - lowest) / (highest - rate))
        return self._solved(False, not above, counts, prior, -logit if above else logit)

    def draw(self, counts: Statistics, prior: Prior, key: int, positions: Positions) -> Floats:
        """Under a Dirichlet, each level's share of itself and those before is a separate beta."""
        total, mean = counts[1] + prior[0], np.full(counts[0].shape, float(self.values[0]))
        for level in range(1, len(self.values)):
            shape = counts[level + 1] + prior[level]
            share = BINOMIAL.draw((np.zeros(()),) * 2, (shape, total), key ^ level, positions)
            total, mean = total + shape, (1 - share) * mean + share * self.values[level]
        found: Floats = np.clip(mean, *self.span)
        return found

    def average(self, totals: Floats) -> float:
        return float(totals[1:] / totals[0] @ self.values) if totals[0] else math.nan

    def moments(self, counts: Statistics) -> tuple[Floats, Floats, Floats]:
        size, levels, heights = counts[0], np.array(counts[1:]), np.c_[self._heights()]
        sums = (heights * levels).sum(axis=0)
        with np.errstate(invalid="ignore"):
            variance = ((heights - sums / size) ** 2 * levels).sum(axis=0) / size
        return size, sums, np.where(np.count_nonzero(levels, axis=0) > 1, variance, 0)

    def default_prior(self, totals: Floats, rows: int, ascending: bool) -> OnePrior | None:
        return None if rows >= _FEWEST_TO_FIT else (1.0,) * len(self.values)

    def summary(self, counts: Statistics) -> Histograms:
        sizes, *levels = counts
        sums = np.zeros(sizes.size)
        for level, height in zip(levels, self._heights(), strict=True):
            sums += height * level
        by_size = Histogram.of(sizes, sums), Histogram.of(sizes, sums**2)
        return Histograms(*by_size, *map(Histogram.of, counts))

    def fit(self, summary: Histograms) -> OnePrior:
        """Real items differ more in their mean rating than in other features of their histograms.

        One strength for all features would make bounds on the mean too tight, so it is lowered to
        the one that the spread of the means supports.
        """
        sums, squares, sizes, *levels = summary.for_fit()
        if not sizes.values.size:
            return (1.0,) * len(levels)
        likelihood = DirichletMultinomial(sizes, *levels)
        multiple, shares = likelihood.posterior()
        of_means = _multiple_of_means(
            (sizes, sums, squares), shares, self._heights(), likelihood.strongest
        )
        strength = min(multiple, of_means) * weak_strength(shares)
        shares = likelihood.shares(np.array([strength]))[:, 0]
        return likelihood.prior(float(strength / weak_strength(shares)), shares)

    def _heights(self) -> Floats:
        """The levels, from 0 to under 1. Scaling by a power of two keeps whole sums exact."""
        lowest, highest = self.span
        return np.ldexp(np.subtract(self.values, lowest), -math.frexp(highest - lowest)[1])

    def _scale(self) -> tuple[Floats, Floats]:
        """Each level's distance from the lowest and from the highest, as shares of the span."""
        (lowest, highest), values = self.span, np.array(self.values, float)
        return (values - lowest) / (highest - lowest), (highest - values) / (highest - lowest)

    def _beta(self, counts: Statistics, prior: Prior) -> tuple[Floats, Floats]:
        """A beta with the posterior's mean, from 0 to 1. With two levels it is the posterior."""
        a, b = np.zeros((2, *counts[0].shape))
        heights, depths = self._scale()
        for k in np.argsort(self.values):
            shape = counts[1 + k] + prior[k]
            a += heights[k] * shape
            b += depths[k] * shape
        return a, b

    def _solved(
        self, quantiles: bool, lower: bool, counts: Statistics, prior: Prior, at: float | Floats
    ) -> Floats:
        """See `_native.solve`. The upper side is the lower side of the reversed scale."""
        way = 1 if lower else -1
        order = np.argsort(self.values)[::way]
        heights, depths = (distances[order] for distances in self._scale()[::way])
        weak = np.minimum(prior[order[0]], prior[order[-1]]) < _WEAK_PRIOR
        shape, found = counts[0].shape, np.empty(counts[0].size)
        levels = [counts[1 + k].reshape(-1) for k in order]
        added = [
            np.broadcast_to(column, shape).reshape(-1)
            for column in (*(prior[k] for k in order), weak, at)
        ]
        memo = np.zeros(min(2 * found.size, _MEMO // (len(added) + 1)) * (len(added) + 1))
        for start in range(0, found.size, _BLOCK):
            block = slice(start, start + _BLOCK)
            rows = np.stack([column[block] for column in added], axis=1, dtype=float)
            for k, level in enumerate(levels):
                rows[:, k] += level[block]
            _native.solve(quantiles, rows.ravel(), heights, depths, *_rule(), memo, found[block])
        return found.reshape(shape)

    def _stretched(self, share: Floats) -> Floats:
        lowest, highest = self.span
        found: Floats = np.minimum(lowest + (highest - lowest) * share, highest)
        return found


def is_invalid_prior(counts: Floats) -> NDArray[np.bool_]:
    return (counts < LEAST_PRIOR) | (counts > MOST_TRIALS)


def checked_prior_counts(prior: Any, levels: int | None = None) -> tuple[float, ...]:
    """A count for each level. If the levels are known, one number stands for all, and None is 1."""
    if isinstance(prior, str) or hasattr(prior, "_fields"):  # a beta's pair runs the other way
        raise ValueError(
            f"prior is {prior!r:.60}; give a count for each level, or DirichletPrior.fit(counts)"
        )
    array = as_doubles(as_numbers(1 if prior is None else prior, "prior"))
    if levels and not array.ndim:
        array = np.full(levels, array)
    if array.ndim != 1 or array.size != (levels or array.size):
        each = f"of the {levels} levels" if levels else "level"
        raise ValueError(f"prior is {prior!r:.60}; give one count for each {each}")
    check_level_count(array.size, "prior")
    if (is_invalid_prior(array) | np.isnan(array)).any():
        raise ValueError(f"prior is {prior!r:.60}; {PRIOR_RULE}")
    return tuple(array.tolist())


def are_invalid_counts(*columns: Floats) -> NDArray[np.bool_]:
    """Which rows are impossible. One with a missing count is missing, not invalid."""
    found, room = np.zeros(columns[0].shape, bool), np.full(columns[0].shape, float(MOST_TRIALS))
    with np.errstate(invalid="ignore", over="ignore"):
        for counts in columns:  # a sum could round back down to the limit
            found |= (counts < 0) | (counts > room)
            room -= counts
    return unless_missing(found, *columns)


def usable_levels(
    columns: Sequence[Any], *, strict: bool, way_out: str = ASK_FOR_NAN
) -> list[Floats]:
    """Counts as doubles of one shape. An invalid row is an error if `strict`, else NaN."""
    arrays = list(np.broadcast_arrays(*(as_doubles(as_numbers(c, "counts")) for c in columns)))
    safe = MOST_TRIALS / (2 * len(arrays))
    if not arrays[0].size or all(a.min() >= 0 and a.max() <= safe for a in arrays):
        return arrays
    if strict and (found := first_row(are_invalid_counts, True, *arrays)):
        position, row = found
        cause = "counts cannot be negative" if min(row) < 0 else "the limit on their sum is 2**53"
        shown = ", ".join(f"{count:.16g}" for count in row)
        raise invalid_row("counts", position, f"{shown}; {cause}", way_out)
    unusable = are_invalid_counts(*arrays)
    for array in arrays:
        unusable = unusable | np.isnan(array)
    return [np.where(unusable, np.nan, array) for array in arrays]


@cache
def _rule() -> tuple[Floats, Floats]:
    """Gauss-Legendre nodes and weights on [0, 1]."""
    nodes, weights = leggauss(8)
    return (nodes + 1) / 2, weights / 2


def _multiple_of_means(
    powers: Sequence[Histogram], shares: Floats, heights: Floats, strongest: float
) -> float:
    """The multiple of the weak strength that the rows' mean ratings support, taken as normal.

    The mean of n ratings has (n + s) / (n (s + 1)) times the variance of a single one. `powers`
    are the rows' sizes, weighted by the sum of their ratings to the powers 0, 1 and 2.
    """
    mean = float(shares @ heights)
    variance = float(shares @ (heights - mean) ** 2)
    # One rating or less says nothing of the spread.
    sizes, sums, squares = (Histogram(n[n > 1], weights[n > 1]) for n, weights in powers)

    def profile(log_strength: Floats) -> Profile:
        s = np.exp(log_strength)

        def moment(rows: Histogram, power: int) -> Floats:
            n = rows.values
            return rows.sum(n ** (1 - power) * (n - 1) / (n + s[:, None]) ** 2)

        expected = sizes.sum((sizes.values - 1) / (sizes.values + s[:, None])) / (s + 1)
        found = moment(squares, 2) - 2 * mean * moment(sums, 1) + mean**2 * moment(sizes, 0)
        slope = s * (expected - found / variance) / 2
        return Profile(
            log_strength, slope, np.log(s / weak_strength(shares)), np.empty((0, s.size))
        )

    # Rounding in `found` hides the slope sooner where nearly all ratings are the same.
    strongest = min(strongest, 1 + MAX_STRENGTH * variance / (variance + mean**2))
    return averaged(profile, math.log(weakest(powers[0])), math.log(strongest))[0]
