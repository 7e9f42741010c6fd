"""Ratings, under a Dirichlet prior. The statistics are their number, and then each level's."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._families.binomial import BINOMIAL
from confest._families.family import Family, OnePrior, Prior, Statistics
from confest._families.histogram import NEGLIGIBLE_COUNT, Tally
from confest._families.peaks import highest_peak
from confest._inputs.counts import ASK_FOR_NAN, first_row, invalid_row, unless_missing
from confest._inputs.numbers import MOST_TRIALS, Floats, as_doubles, as_numbers
from confest._inputs.scales import check_level_count, level_name

# Products of two prior counts, and of a gap between levels, must stay in the range of a double.
LEAST_PRIOR = 1e-100
PRIOR_RULE = "each count of a prior must be above 0: from 1e-100 to 2**53"
# With fewer items, a fit is too unsure to replace one count a level.
_FEWEST_TO_FIT = 20
_NO_TRIALS = np.zeros(()), np.zeros(())
_BLOCK = 1 << 13  # the running sums then stay in cache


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
        return self._stretched(BINOMIAL.bound(lower, _NO_TRIALS, self._beta(counts, prior), alpha))

    def tail(self, above: bool, counts: Statistics, prior: Prior, rate: float | Floats) -> Floats:
        lowest, highest = self.span
        share = (rate - lowest) / (highest - lowest)
        return BINOMIAL.tail(above, _NO_TRIALS, self._beta(counts, prior), share)

    def average(self, totals: Floats) -> float:
        return float(totals[1:] / totals[0] @ self.values) if totals[0] else math.nan

    def default_prior(self, totals: Floats, rows: int, ascending: bool) -> OnePrior | None:
        return None if rows >= _FEWEST_TO_FIT else (1.0,) * len(self.values)

    def summary(self, counts: Statistics) -> "RatingsSummary":
        return RatingsSummary([counts[1:]], np.array(self.values))

    def fit(self, summary: "RatingsSummary") -> OnePrior:
        if not summary.pooled.any():
            return (1.0,) * len(self.values)
        return tuple(best_dirichlet(summary).tolist())

    def _beta(self, counts: Statistics, prior: Prior) -> tuple[Floats, Floats]:
        """The beta with the mean and variance of the mean rating, on a scale from 0 to 1."""
        order = np.argsort(self.values).tolist()
        rising = [self.values[level] for level in order]
        shapes = np.empty((2, counts[0].size))
        flat = [column.reshape(-1) for column in counts[1:]]
        for start in range(0, counts[0].size, _BLOCK):
            rows = slice(start, start + _BLOCK)
            added = [p[rows] if isinstance(p, np.ndarray) else p for p in prior]
            shapes[:, rows] = _matched_beta([flat[k][rows] + added[k] for k in order], rising)
        a, b = shapes.reshape(2, *counts[0].shape)
        return a, b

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


def _matched_beta(counts: Sequence[Floats], rising: Sequence[float]) -> tuple[Floats, Floats]:
    """With levels v scaled to [0, 1] and posterior counts c, which sum to A, the shapes are

        r Σ c v  and  r Σ c (1 - v),  where
        r = 1 + (A + 1) Σ c v (1 - v) / Σ_{i<j} c_i c_j (v_i - v_j)².

    No term is negative, so nothing cancels. With two levels r is 1, and the beta is exact.
    """
    lowest, highest = rising[0], rising[-1]
    span = highest - lowest
    # Over the levels passed so far: their counts times 1, their distance below, and its square.
    total = counts[0].copy()
    below, squares, pairs, above, inner = np.zeros((5, total.size))
    for count, previous, value in zip(counts[1:], rising, rising[1:], strict=False):
        gap, height = (value - previous) / span, (value - lowest) / span
        further = below + gap * total
        squares += gap * (below + further)
        below = further
        pairs += count * squares
        total += count
        above += height * count
        inner += height * ((highest - value) / span) * count
    ratio = 1 + (total + 1) * inner / pairs
    return above * ratio, below * ratio


class RatingsSummary:
    """Of parts that each have a column for every level.

    `powers` tallies the sizes of rows by their mean rating to the powers 0, 1 and 2. A mean is on
    the scale `values`, whose zero is a much used level, so that one next to it keeps its digits.
    """

    def __init__(self, parts: Iterable[Sequence[Floats]], values: Floats) -> None:
        self.levels, self.sizes = [Tally() for _ in values], Tally()
        self.pooled = np.zeros(values.size)
        self.powers = Tally(), Tally(), Tally()
        self.values = (values - values.min()) / np.ptp(values)
        for part in parts:
            columns = [np.where(column >= NEGLIGIBLE_COUNT, column, 0) for column in part]
            pooled = np.array([column.sum() for column in columns])
            if not self.pooled.any():
                self.values = self.values - self.values[pooled.argmax()]
            self.pooled += pooled
            for level, column in zip(self.levels, columns, strict=True):
                level.add(column)
            n = sum(columns[1:], columns[0])
            self.sizes.add(n)
            sums = sum((c * v for c, v in zip(columns, self.values, strict=True)), np.zeros(n.size))
            n, sums = n[n > 1], sums[n > 1]  # a single rating says nothing of the spread
            for tally, weights in zip(self.powers, (None, sums / n, (sums / n) ** 2), strict=True):
                tally.add(n, weights)

    def merge(self, other: "RatingsSummary") -> None:
        if not self.pooled.any():
            self.values = other.values
        self.pooled += other.pooled
        for mine, theirs in zip(self.levels, other.levels, strict=True):
            mine.merge(theirs)
        self.sizes.merge(other.sizes)
        shift = self.values[0] - other.values[0]
        rows, first, second = (tally.weights for tally in other.powers)
        moved = rows, first + shift * rows, second + shift * (2 * first + shift * rows)
        for tally, weights in zip(self.powers, moved, strict=True):
            tally.add(other.powers[0].values, weights)


_EXTRA_RATINGS = 0.5
# The peak lies below about k times the number of ratings. Past the limit, rounding hides the slope.
_STRENGTH_PER_RATING = 10
_MAX_STRENGTH = 1e12
_NUDGE = 1e-6
_SETTLED = 1e-7  # the step after one this small would change only the last digits
_MOST_STEPS = 100


def best_dirichlet(rows: RatingsSummary) -> Floats:
    """The prior's counts, for rows that hold some ratings."""
    profile, levels = _Profile(rows), len(rows.levels)
    most = min(_STRENGTH_PER_RATING * levels * (profile.ratings + 1), _MAX_STRENGTH)
    strength = _best_strength(profile.slope, levels, most)
    means = _Means(rows, profile.counts(strength) / strength)
    strength = _best_strength(means.slope, levels, strength)
    shares = profile.counts(strength) / strength
    # The shares are estimates too, so few rows earn only part of any strength above the default's.
    if strength > levels:
        strength = levels + (strength - levels) / (1 + 2 / profile.rows_worth(strength))
    return shares * strength


def _best_strength(slope: Callable[[float], float], levels: int, most: float) -> float:
    """`slope` is that of a log-likelihood in log strength, as a function of the strength."""

    def penalised(log_strength: float) -> float:
        strength = math.exp(log_strength)
        return slope(strength) + 0.5 - strength / (strength + levels)

    least = min(0.1, most / 10)
    while penalised(math.log(least)) <= 0:
        least /= 100
    return math.exp(highest_peak(penalised, math.log(least), math.log(most)))


class _Means:
    """The rows' mean ratings, taken as normal.

    The mean of n ratings has (n + s) / (n (s + 1)) times the variance of a single one.
    """

    def __init__(self, rows: RatingsSummary, shares: Floats) -> None:
        mean = shares @ rows.values
        variance = shares @ (rows.values - mean) ** 2
        self._rows, first, second = (tally.histogram() for tally in rows.powers)
        squares = second.weights - 2 * mean * first.weights + mean**2 * self._rows.weights
        self._squares = squares / variance

    def slope(self, strength: float) -> float:
        n = self._rows.values
        expected = self._rows.weights @ ((n - 1) / (n + strength)) / (strength + 1)
        found = self._squares @ (n * (n - 1) / (n + strength) ** 2)
        return strength * float(expected - found) / 2


class _Profile:
    """The Dirichlet-multinomial likelihood along the strength, with the shares at their best."""

    def __init__(self, rows: RatingsSummary) -> None:
        self._levels = [level.histogram() for level in rows.levels]
        self._rows = rows.sizes.histogram()
        pooled = rows.pooled
        self.ratings = float(pooled.sum())
        self._pooled_shares: Floats = (pooled + _EXTRA_RATINGS) / (pooled + _EXTRA_RATINGS).sum()

    def rows_worth(self, strength: float) -> float:
        """How many rows with unlimited ratings would say as much about the shares."""
        rows = self._rows
        return float(rows.weights @ (rows.values / (strength + rows.values)))

    def counts(self, strength: float) -> Floats:
        """At their best, all levels have one slope. Its inverse is nearly linear, for Newton."""
        counts = strength * self._pooled_shares
        for _ in range(_MOST_STEPS):
            inverse = self._inverse_slopes(counts)
            run = counts * _NUDGE / (self._inverse_slopes(counts * (1 + _NUDGE)) - inverse)
            step = (np.average(inverse, weights=run) - inverse) * run
            counts = np.maximum(counts + step, counts / 10)
            counts *= strength / counts.sum()
            if (np.abs(step) <= _SETTLED * counts).all():
                break
        return counts

    def slope(self, strength: float) -> float:
        gain = float(self._gains(self.counts(strength)).sum())
        return gain - strength * self._rows.slope(strength)

    def _gains(self, counts: Floats) -> Floats:
        pairs = zip(self._levels, counts.tolist(), strict=True)
        return np.array([count * level.slope(count) for level, count in pairs])

    def _inverse_slopes(self, counts: Floats) -> Floats:
        return counts / (self._gains(counts) + _EXTRA_RATINGS)
