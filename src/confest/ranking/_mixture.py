"""A mixture around each row's fitted prior, so that q-values hold where that has the wrong shape.

Outliers, or a second population, widen one fitted prior, which then overrates the ordinary rows.
Here narrower, wider and shifted copies of it are weighed by EM. Scores don't use the mixture.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from confest._families.family import PairFamily, Prior, Statistics
from confest._families.truncation import STRAY_ZEROS
from confest._inputs.numbers import Floats

# Each component's shift in the prior's own deviations, and its share of the prior's variance.
# The last nine find a narrow core that far outliers hide.
_SHIFTS = np.array([0, 0, 0, 0, *np.linspace(-3, 3, 13), *np.linspace(-1, 1, 9)])
_VARIANCES = np.array([1, 1 / 16, 1 / 4, 4, *[1 / 9] * 13, *[1 / 64] * 9])
_PSEUDO_ROWS = 10  # on the prior itself
_STEPS = 400
_LEAST_WEIGHT = 1e-9
_UNIT = 2**30  # likelihoods are summed as integers, so that the order of the rows can't matter
_CHUNK = 2**12
_PLAINLY_MISSING = 10  # rows with no outcome that are expected, where there is none


class Evidence(NamedTuple):
    """The rows' likelihoods under each component, summed over cells of rows that are much alike."""

    cells: NDArray[np.int64]
    sums: NDArray[np.int64]  # components by cells; each row adds _UNIT in all
    zeros: int
    expected_zeros: float


def evidence(family: PairFamily, counts: Statistics, prior: Prior) -> Evidence:
    def of_chunk(counts: Statistics, prior: Prior) -> Evidence:
        n, x = counts
        shares = _posterior_weights(family, counts, prior, np.ones(_SHIFTS.size))
        used = (n > 0) & ~np.isnan(shares[0])
        shares = shares[:, used]
        shift, square = ((shares * _SHIFTS[:, None] ** power).sum(axis=0) for power in (1, 2))
        cells = np.zeros(shift.size, np.int64)
        for measure in shift, square - shift**2 - _SHIFTS.var(), shares[3] - shares[1]:
            cells = cells * 256 + np.rint(4 * np.arcsinh(30 * measure)).astype(np.int64)
        with np.errstate(all="ignore"):
            none = np.exp(family.log_zero(n, prior))[used].sum()
        sums = np.rint(shares * _UNIT).astype(np.int64)
        return Evidence(cells, sums, int(np.count_nonzero(x[used] == 0)), float(none))

    return merged(of_chunk(chunk, own) for _, chunk, own in _chunks(counts, prior))


def merged(batches: Iterable[Evidence]) -> Evidence:
    whole = Evidence(np.empty(0, np.int64), np.empty((_SHIFTS.size, 0), np.int64), 0, 0.0)
    for batch in batches:
        cells, places = np.unique(np.append(whole.cells, batch.cells), return_inverse=True)
        sums = np.zeros((_SHIFTS.size, cells.size), np.int64)
        for total, *added in zip(sums, whole.sums, batch.sums, strict=True):
            np.add.at(total, places, np.concatenate(added))
        expected = whole.expected_zeros + batch.expected_zeros
        whole = Evidence(cells, sums, whole.zeros + batch.zeros, expected)
    return whole


def fitted_weights(found: Evidence) -> Floats | None:
    """None if there is nothing to fit, or the table lacks its zero rows, which would mislead EM."""
    expected = found.expected_zeros
    if not found.cells.size or expected > max(_PLAINLY_MISSING, found.zeros / STRAY_ZEROS):
        return None
    sums = found.sums / _UNIT
    rows, weights = sums.sum(axis=0), np.append(_SHIFTS.size, np.ones(_SHIFTS.size - 1))
    for _ in range(_STEPS):
        weights *= np.einsum("kc,c->k", sums, rows / np.einsum("k,kc->c", weights, sums))
        weights[0] += _PSEUDO_ROWS
        weights /= weights.sum()
    return np.where(weights < _LEAST_WEIGHT, 0, weights)


def tail(
    family: PairFamily, above: bool, counts: Statistics, prior: Prior, rate: float, weights: Floats
) -> Floats:
    """The posterior probability on one side of a rate."""
    found = np.zeros(counts[0].size)
    for rows, chunk, own in _chunks(counts, prior):
        shares = _posterior_weights(family, chunk, own, weights)
        for k in np.flatnonzero(weights):
            moved = family.moved(own, _SHIFTS[k], _VARIANCES[k])
            found[rows] += shares[k] * family.tail(above, chunk, moved, rate)
    return np.minimum(found, 1)


def _posterior_weights(
    family: PairFamily, counts: Statistics, prior: Prior, weights: Floats
) -> Floats:
    logs = np.full((weights.size, counts[0].size), -np.inf)
    with np.errstate(all="ignore"):  # from missing rows
        for k in np.flatnonzero(weights):
            moved = family.moved(prior, _SHIFTS[k], _VARIANCES[k])
            logs[k] = family.log_evidence(counts, moved) + math.log(weights[k])
        shares: Floats = np.exp(logs - logs.max(axis=0))
        shares /= sum(shares[1:], shares[0])
    return shares


def _chunks(counts: Statistics, prior: Prior) -> Iterator[tuple[slice, Statistics, Prior]]:
    for start in range(0, counts[0].size, _CHUNK):
        rows = slice(start, start + _CHUNK)
        own = tuple(part[rows] if isinstance(part, np.ndarray) else part for part in prior)
        yield rows, (counts[0][rows], counts[1][rows]), own
