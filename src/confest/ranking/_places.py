"""The range of places that each row could truly hold, among the rows of its category."""

import math
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from confest._families.family import Family, Prior, Statistics, prior_at
from confest._inputs.numbers import Floats
from confest._support.order import best_first

RANK_LOW, RANK_HIGH = "rank_low", "rank_high"
_MOST_SORTED = 100  # rows of a category. With more, the others' distribution is nearly fixed.
_DRAWS_IN_A_TAIL, _MOST_ROUNDS = 10, 20_000
_DRAWS_AT_ONCE = 2**18
_MOST_PAIRS = 32
_SIDES: tuple[Literal["right"], Literal["left"]] = "right", "left"  # a tie may go either way

_Rows = NDArray[np.intp]


class _Posteriors(NamedTuple):
    family: Family
    counts: Statistics
    prior: Prior
    key: int

    def of(self, rows: _Rows) -> tuple[Statistics, Prior]:
        return tuple(count[rows] for count in self.counts), prior_at(self.prior, rows)

    def draws(self, rows: _Rows, rounds: int) -> Floats:
        """With one more axis in front, for the rounds."""
        positions = np.add.outer(np.arange(rounds) * self.counts[0].size, rows)
        counts, prior = self.of(np.broadcast_to(rows, positions.shape).ravel())
        return self.family.draw(counts, prior, self.key, positions.ravel()).reshape(positions.shape)


def places(
    family: Family,
    counts: Statistics,
    prior: Prior,
    categories: NDArray[np.int64],
    alpha: float,
    key: int,
    ascending: bool,
) -> Floats:
    """The first and the last place of each row. One with no posterior has none, and takes none."""
    posteriors = _Posteriors(family, counts, prior, key)
    found = np.full((2, categories.size), np.nan)
    known = np.flatnonzero(~np.isnan(family.mean(counts, prior)))
    starts = np.zeros(min(known.size, 1), np.intp)
    if categories.any():
        known = known[np.argsort(categories[known], kind="stable")]
        starts = np.flatnonzero(np.diff(categories[known], prepend=-1))
    sizes, tail = np.diff(starts, append=known.size), (1 - alpha) / 2
    rounds = math.ceil(_DRAWS_IN_A_TAIL / max(tail, _DRAWS_IN_A_TAIL / _MOST_ROUNDS))
    for size in np.unique(sizes).tolist():
        members = known[np.add.outer(starts[sizes == size], np.arange(size))]
        step = max(_DRAWS_AT_ONCE // (size * rounds), 1) if size <= _MOST_SORTED else 1
        for rows in np.split(members, range(step, len(members), step)):
            if size == 1 or (tail * rounds < 1 and size <= _MOST_SORTED) or not tail:
                low, high = np.ones(rows.shape), np.full(rows.shape, float(size))
            elif size <= _MOST_SORTED:
                low, high = _by_sorting(posteriors, rows, tail, rounds)
            else:
                low, high = _by_looking_up(posteriors, rows[0], tail)
            found[0][rows], found[1][rows] = (
                (size + 1 - high, size + 1 - low) if ascending else (low, high)
            )
    return found


def _by_sorting(posteriors: _Posteriors, rows: _Rows, tail: float, rounds: int) -> Floats:
    """Draw the rates of each category, a row of `rows`, and sort them, again and again."""
    drawn = posteriors.draws(rows, rounds)
    # Rates that round to one number are tied, and such a row could take any of their places.
    beyond = math.ceil(tail * rounds) - 1
    ahead, behind = (np.partition(_fewer(d), beyond, axis=0)[beyond] for d in (-drawn, drawn))
    return np.array([1.0 + ahead, rows.shape[-1] - behind])


def _fewer(values: Floats) -> _Rows:
    """How many along the last axis are below each."""
    order = np.argsort(values)
    rises = np.diff(np.take_along_axis(values, order, -1), prepend=-np.inf) > 0
    found = np.empty_like(order)
    below = np.maximum.accumulate(rises * np.arange(values.shape[-1]), axis=-1)
    np.put_along_axis(found, order, below, -1)
    return found


def _by_looking_up(posteriors: _Posteriors, rows: _Rows, tail: float) -> Floats:
    """Count the rates above each of a row's bounds, and allow for the noise of that count.

    Its variance is half the number of rows whose two draws fall on opposite sides of the bound.
    """
    pairs = min(max(_DRAWS_AT_ONCE // rows.size, 1), _MOST_PAIRS)
    family, everyone = posteriors.family, posteriors.counts[0].size
    counts, prior = (
        (posteriors.counts, posteriors.prior) if rows.size == everyone else posteriors.of(rows)
    )
    first, second = (
        np.concatenate(
            [family.draw(counts, prior, posteriors.key, rows + k * everyone) for k in ks]
        )
        for ks in (range(pairs), range(pairs, 2 * pairs))
    )
    smaller, larger = np.minimum(first, second), np.maximum(first, second, out=first)
    smaller.sort()
    larger.sort()
    above, variances = [], []
    for lower in False, True:
        bounds = family.bound(lower, counts, prior, 1 - tail)
        order = best_first(-bounds)  # sorted look-ups stay in cache
        bounds, side = bounds[order], _SIDES[lower]
        more, fewer = smaller.searchsorted(bounds, side), larger.searchsorted(bounds, side)
        found = np.empty(rows.size, np.complex128)  # so that both go back to their rows at once
        found.real, found.imag = more + fewer, more - fewer
        found[order] = found.copy()
        above.append(rows.size - found.real / (2 * pairs))
        variances.append(found.imag * ((2 * pairs + 1) / (2 * pairs) ** 2))
    half, z = (above[1] - above[0]) / 2, NormalDist().inv_cdf(tail)
    centre, square = above[0] + half, half**2
    # The row's own draws are among those above its lower bound.
    low = np.floor(centre + 1.5 - np.sqrt(square + z**2 * variances[0]))
    high = np.ceil(centre - 0.5 + np.sqrt(square + z**2 * variances[1]))
    return np.array([np.minimum(low, high), np.maximum(low, high)]).clip(1, rows.size)
