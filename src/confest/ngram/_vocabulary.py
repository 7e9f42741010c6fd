"""Chooses the vocabulary and numbers it."""

from collections.abc import Iterable

import numpy as np

from confest.ngram._native import encode_sentences
from confest.ngram._trie import MARKERS, MAX_NODES, MAX_TOKENS, START, UNKNOWN, Ints


def token_codes(words: Iterable[str]) -> dict[str, int]:
    """The code of each marker and word."""
    return {token: code for code, token in enumerate((*MARKERS, *words), START)}


def token_limit(order: int) -> int:
    """The most tokens to fit. Each adds at most one node for each order."""
    return min(MAX_TOKENS, MAX_NODES // order)


def learn_words(
    sentences: Iterable[Iterable[str]], split: bool, space: str | None, min_count: int, limit: int
) -> tuple[list[str], Ints]:
    """The words seen `min_count` times, and the text in their `token_codes`.

    The words are sorted, so that the order of the sentences has no effect on the model.
    """
    provisional = token_codes([])
    stream = encode_sentences(sentences, split, space, provisional, True, limit, blank=[])
    occurrences = np.bincount(stream).tolist()
    words = sorted(
        word
        for word, code in provisional.items()
        if code > UNKNOWN and occurrences[code] >= min_count
    )
    final = np.full(START + len(provisional), UNKNOWN, np.int32)
    kept = [provisional[token] for token in (*MARKERS, *words)]
    final[kept] = np.arange(START, START + len(kept))
    # Subclasses, such as NumPy's strings, become plain strings.
    return list(map(str.__str__, words)), final[stream]
