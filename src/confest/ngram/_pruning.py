"""Drops rare n-grams and unwanted words, as KenLM's lmplz does.

Discounts and counts of continuations are those of the whole text. An n-gram occurs no more often
than its parts and the thresholds never fall, so each that is kept keeps its prefix and its suffix.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from confest.ngram._trie import FIRST_WORD, START, Backoff, Ints, Tallies


def kept_nodes(
    tallies: Tallies,
    words: list[str],
    thresholds: Sequence[int] | None,
    vocabulary: Sequence[str] | int | None,
) -> NDArray[np.bool_] | None:
    """Marks the nodes that stay. None if nothing is to be pruned."""
    thresholds = thresholds or [0]
    if vocabulary is None and not any(thresholds):
        return None
    occurrences = tallies.cells.view(np.int32)[::2]
    kept = np.ones(len(occurrences), bool)
    unigrams = slice(FIRST_WORD, FIRST_WORD + len(words))
    kept[unigrams] = occurrences[unigrams] > thresholds[0]
    if vocabulary is not None:
        kept[unigrams] &= _chosen_words(words, occurrences[unigrams], vocabulary)
    if words and not kept[unigrams].any():
        raise ValueError(
            "no word of the text would be kept; lower the first threshold of prune, or give a "
            "vocabulary that is spelled as the text is, with no line ends"
        )
    contexts = slice(START, unigrams.stop)
    for shorter, (begin, end) in enumerate(pairwise(tallies.level_starts[1:]), 1):
        level = slice(begin, end)
        kept[level] = occurrences[level] > thresholds[min(shorter, len(thresholds) - 1)]
        if vocabulary is not None:
            children = np.diff(tallies.first_child[contexts.start : contexts.stop + 1])
            kept[level] &= kept[contexts].repeat(children) & kept[tallies.token[level]]
        contexts = level
    return kept


def _chosen_words(
    words: list[str], occurrences: Ints, vocabulary: Sequence[str] | int
) -> NDArray[np.bool_]:
    if not isinstance(vocabulary, int):
        return np.fromiter(map(set(vocabulary).__contains__, words), bool, len(words))
    chosen = np.zeros(len(words), bool)
    chosen[np.argsort(-occurrences, kind="stable")[:vocabulary]] = True  # ties go by spelling
    return chosen


def pruned(model: Backoff, kept: NDArray[np.bool_]) -> Backoff:
    """The model with only the `kept` nodes, numbered afresh."""
    kept_before = np.zeros(len(kept) + 1, np.int32)
    kept_before[1:] = kept
    kept_before.cumsum(dtype=np.int32, out=kept_before)  # in place, since a cast would take a copy
    contexts = kept[: len(model.scale)]
    first_child = kept_before[model.first_child[np.append(contexts, True)]]
    token = kept_before[model.token[kept]]
    del kept_before
    scale = model.scale[contexts]
    scale[first_child[:-1] == first_child[1:]] = 1  # as it is already, but for rounding
    return Backoff(first_child, token, model.prob[kept], scale, model.ceiling)
