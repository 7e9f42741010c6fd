"""Turns n-gram counts into probabilities."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import Floats
from confest.ngram._native import select_contexts
from confest.ngram._trie import Backoff, Counts, Ints
from confest.pmf import MLS, Zipf

# From the classical law to the steepest that Zipf takes.
_ZIPF_EXPONENTS = (1.0, 20.0)


def kneser_ney(counts: Counts) -> Backoff:
    """Interpolated modified Kneser-Ney, over the uniform distribution."""
    model = _blank(counts)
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


def mls(counts: Counts) -> Backoff:
    """Select every context with the order below as reference, and Zipf's law at the bottom."""
    model = _blank(counts)
    unigrams = slice(*counts.level_starts[:2])
    occurrences = counts.occurrences[unigrams]
    model.prob[unigrams] = MLS(Zipf(_zipf_exponent(occurrences)))(occurrences)
    select_contexts(counts, model, _backed_onto(counts), chained=True)
    return model


def mls_kn(counts: Counts) -> Backoff:
    """Select the longest contexts with their Kneser-Ney distributions as references."""
    model = kneser_ney(counts)
    select_contexts(counts, model, _backed_onto(counts), chained=False)
    return model


SMOOTHINGS: dict[str, Callable[[Counts], Backoff]] = {
    "kneser-ney": kneser_ney,
    "mls": mls,
    "mls-kn": mls_kn,
}


def _blank(counts: Counts) -> Backoff:
    """A model whose contexts all pass the order below through unchanged."""
    contexts = len(counts.first_child) - 1
    prob = np.zeros(len(counts.token))
    return Backoff(counts.first_child, counts.token, prob, np.ones(contexts), np.ones(contexts))


def _backed_onto(counts: Counts) -> NDArray[np.uint8]:
    """Marks the contexts that are the suffix of a longer context."""
    marks = np.zeros(len(counts.first_child) - 1, np.uint8)
    marks[counts.suffix[1 : len(marks)]] = 1
    return marks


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


def _zipf_exponent(occurrences: Ints) -> float:
    """The least-squares fall of log count with log rank, within `_ZIPF_EXPONENTS`.

    Rare words in real text fall off faster than 1/rank, which would round all their counts up.
    """
    log_count = np.log(np.sort(occurrences[occurrences > 0])[::-1])
    if len(log_count) < 2:
        return 1.0
    log_rank = np.log(np.arange(1, len(log_count) + 1))
    return float(np.clip(-np.polyfit(log_rank, log_count, 1)[0], *_ZIPF_EXPONENTS))
