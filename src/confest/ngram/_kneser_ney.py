"""Interpolated modified Kneser-Ney."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import Floats
from confest.ngram._trie import Backoff, Counts


def kneser_ney(counts: Counts) -> Backoff:
    """Interpolated modified Kneser-Ney, over the uniform distribution."""
    prob, scale = np.zeros(len(counts.token)), np.ones(len(counts.first_child) - 1)
    model = Backoff(counts.first_child, counts.token, prob, scale, np.empty(0))
    starts = counts.level_starts
    # An n-gram counts once for each token seen before it. The longest ones, and those that begin
    # a sentence, have no such token and keep their occurrences.
    adjusted = np.bincount(counts.suffix[starts[1] :], minlength=starts[-1])
    np.copyto(adjusted, counts.occurrences, where=adjusted == 0)

    child_counts = np.diff(counts.first_child)
    seen_contexts = np.flatnonzero(child_counts)
    level_cuts = np.searchsorted(counts.first_child[seen_contexts], starts[1:-1])
    for (begin, end), seen in zip(
        pairwise(starts), np.split(seen_contexts, level_cuts), strict=True
    ):
        offsets, children = counts.first_child[seen] - begin, child_counts[seen]
        count = adjusted[begin:end]
        discount = _discounts(count).take(count, mode="clip")
        total = np.add.reduceat(count, offsets)
        reserved = np.add.reduceat(discount, offsets)
        lower = model.prob[counts.suffix[begin:end]] if begin > starts[0] else 1 / (end - begin)
        weight = count - discount + reserved.repeat(children) * lower
        model.prob[begin:end] = weight / total.repeat(children)
        model.scale[seen] = reserved / total
    return model


def _discounts(count: NDArray[np.intp]) -> Floats:
    """Chen and Goodman's discounts for the counts 0, 1, 2, and 3 or more."""
    with_count = np.bincount(np.minimum(count, 5), minlength=5)[1:5]
    k = np.arange(1, 4)
    if with_count.all():
        y = with_count[0] / (with_count[0] + 2 * with_count[1])
        estimated = k - (k + 1) * y * with_count[1:] / with_count[:-1]
        # A discount that is zero but for rounding would leave nothing for unseen words.
        if estimated.min() > 1e-9:
            return np.append(0.0, estimated)
    # Too little text, or too repetitive a text, to estimate from.
    return np.append(0.0, k / 2)
