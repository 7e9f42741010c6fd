"""Turns n-gram counts into probabilities."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from confest.ngram._kneser_ney import kneser_ney
from confest.ngram._native import select_contexts
from confest.ngram._trie import Backoff, Counts, Ints

# From the classical law to the steepest that Zipf takes.
_ZIPF_EXPONENTS = (1.0, 20.0)


def mls(counts: Counts) -> Backoff:
    """Select every context with the order below as reference, and Zipf's law at the bottom."""
    from confest.pmf import MLS, Zipf

    model = _blank(counts)
    unigrams = slice(*counts.level_starts[:2])
    occurrences = counts.occurrences[unigrams]
    model.prob[unigrams] = MLS(Zipf(_zipf_exponent(occurrences)))(occurrences)
    select_contexts(counts, model, _backed_onto(counts), chained=True)
    return model


def mls_kn(counts: Counts) -> Backoff:
    """Select the longest contexts with their Kneser-Ney distributions as references."""
    model = _cappable(kneser_ney(counts))
    select_contexts(counts, model, _backed_onto(counts), chained=False)
    return model


def mls_discounted(counts: Counts) -> Backoff:
    """Select every context from the set of Kneser-Ney's counts less one.

    The reference is the context's Kneser-Ney distribution over the selected order below.
    """
    from confest.pmf import MaximumLikelihoodSet

    model = _cappable(kneser_ney(counts))
    _remove_interpolation(counts, model)
    counts = counts._replace(occurrences=np.maximum(_adjusted(counts) - 1, 0))
    unigrams = slice(*counts.level_starts[:2])
    members = MaximumLikelihoodSet(counts.occurrences[unigrams])
    model.prob[unigrams] = members.select(model.prob[unigrams])
    select_contexts(counts, model, _backed_onto(counts), chained=True)
    return model


SMOOTHINGS: dict[str, Callable[[Counts], Backoff]] = {
    "kneser-ney": kneser_ney,
    "mls": mls,
    "mls-kn": mls_kn,
    "mls-discounted": mls_discounted,
}


def _blank(counts: Counts) -> Backoff:
    """A model whose contexts all pass the order below through unchanged."""
    contexts = len(counts.first_child) - 1
    prob = np.zeros(len(counts.token))
    return Backoff(counts.first_child, counts.token, prob, np.ones(contexts), np.ones(contexts))


def _cappable(model: Backoff) -> Backoff:
    """The same model, with ceilings for a selection to lower."""
    return model._replace(ceiling=np.ones_like(model.scale))


def _remove_interpolation(counts: Counts, model: Backoff) -> None:
    """Take from each n-gram above the unigrams what it has from the order below."""
    longer = slice(counts.level_starts[1], None)
    shares = model.scale[1:].repeat(np.diff(counts.first_child[1:]))
    shares *= model.prob[counts.suffix[longer]]
    model.prob[longer] -= shares


def _adjusted(counts: Counts) -> Ints:
    """Kneser-Ney's counts: of the distinct tokens before an n-gram, or else of its occurrences."""
    before = np.bincount(counts.suffix[counts.level_starts[1] :], minlength=len(counts.suffix))
    return np.where(before, before.astype(np.int32), counts.occurrences)


def _backed_onto(counts: Counts) -> NDArray[np.uint8]:
    """Marks the contexts that are the suffix of a longer context."""
    marks = np.zeros(len(counts.first_child) - 1, np.uint8)
    marks[counts.suffix[1 : len(marks)]] = 1
    return marks


def _zipf_exponent(occurrences: Ints) -> float:
    """The least-squares fall of log count with log rank, within `_ZIPF_EXPONENTS`.

    Rare words in real text fall off faster than 1/rank, which would round all their counts up.
    """
    log_count = np.log(np.sort(occurrences[occurrences > 0])[::-1])
    if len(log_count) < 2:
        return 1.0
    log_rank = np.log(np.arange(1, len(log_count) + 1))
    return float(np.clip(-np.polyfit(log_rank, log_count, 1)[0], *_ZIPF_EXPONENTS))
