"""The range of places that each row could truly hold, among the rows of its category."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from confest._families.family import Family, Prior, Statistics, prior_at
from confest._inputs.numbers import Floats
from confest._support.order import best_first
from confest.ranking._native import counts_below, sure_places

RANK_LOW, RANK_HIGH = "rank_low", "rank_high"
_MOST_COMPARED = 100  # rows of a category. With more, the others' distribution is nearly fixed.
_DRAWS_IN_A_TAIL, _MOST_ROUNDS = 10, 20_000
_DRAWS_AT_ONCE = 2**18
_MOST_PAIRS = 32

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
        counts, prior = self.of(np.tile(rows.ravel(), rounds))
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
    known, tail = np.flatnonzero(~np.isnan(family.mean(counts, prior))), (1 - alpha) / 2
    if known.size == categories.size > 0 and not categories.any():
        return _in_categories(posteriors, known[None], tail, ascending)[:, 0]
    known = known[np.argsort(categories[known], kind="stable")]
    starts = np.flatnonzero(np.diff(categories[known], prepend=-1))
    sizes, found = np.diff(starts, append=known.size), np.full((2, categories.size), np.nan)
    for size in np.unique(sizes).tolist():
        members = known[np.add.outer(starts[sizes == size], np.arange(size))]
        step = max(_DRAWS_AT_ONCE // (size * _rounds(tail)), 1) if size <= _MOST_COMPARED else 1
        for rows in np.split(members, range(step, len(members), step)):
            found[:, rows] = _in_categories(posteriors, rows, tail, ascending)
    return found


def _in_categories(posteriors: _Posteriors, rows: _Rows, tail: float, ascending: bool) -> Floats:
    """Each row of `rows` is a category. A large one comes alone."""
    size, rounds = rows.shape[1], _rounds(tail)
    if size > _MOST_COMPARED and tail:
        ends = _by_looking_up(posteriors, rows[0], tail)[:, None]
    elif size > 1 and tail * rounds >= 1:
        ends = sure_places(posteriors.draws(rows, rounds), math.ceil(tail * rounds) - 1)
    else:
        ends = np.array([np.ones(rows.shape), np.full(rows.shape, size)])
    return size + 1 - ends[::-1] if ascending else ends


def _rounds(tail: float) -> int:
    return math.ceil(_DRAWS_IN_A_TAIL / max(tail, _DRAWS_IN_A_TAIL / _MOST_ROUNDS))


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
        bounds = bounds[order]
        if not lower:  # a tie may go either way
            bounds = np.nextafter(bounds, np.inf)
        found = np.empty((rows.size, 2), np.uint32)  # so that both go back to their rows at once
        found[:, 0], found[:, 1] = counts_below(bounds, smaller), counts_below(bounds, larger)
        found.view(np.uint64)[order, 0] = found.view(np.uint64)[:, 0].copy()
        more, fewer = found.T / (2 * pairs)
        above.append(rows.size - more - fewer)
        variances.append((more - fewer) * (1 + 1 / (2 * pairs)))
    half, z = (above[1] - above[0]) / 2, NormalDist().inv_cdf(tail)
    centre, square = above[0] + half, half**2
    # The row's own draws are among those above its lower bound.
    low = np.floor(centre + 1.5 - np.sqrt(square + z**2 * variances[0]))
    high = np.ceil(centre - 0.5 + np.sqrt(square + z**2 * variances[1]))
    return np.array([np.minimum(low, high), np.maximum(low, high)]).clip(1, rows.size)
