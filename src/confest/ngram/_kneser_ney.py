"""Interpolated modified Kneser-Ney, over the uniform distribution."""

import numpy as np
from numpy.typing import NDArray

from confest.ngram._native import interpolate_tallies
from confest.ngram._trie import Backoff, Counts, Tallies


def kneser_ney(counts: Counts) -> Backoff:
    """The model of `counts`, which stay as they are."""
    return kneser_ney_in_place(counts.packed())


def kneser_ney_in_place(
    tallies: Tallies, kept: NDArray[np.bool_] | None = None, vocabulary_pad: int = 0
) -> Backoff:
    """The model of `tallies`, whose cells become its probabilities.

    The nodes that are not `kept` leave their mass to their contexts' back-off, and must then be
    removed. The uniform distribution is over at least `vocabulary_pad` tokens.
    """
    unigrams = slice(*tallies.level_starts[:2])
    size = len(tallies.token[unigrams]) if kept is None else np.count_nonzero(kept[unigrams])
    marks = None if kept is None else kept.view(np.uint8)
    scale = interpolate_tallies(tallies, 1 / max(int(size), vocabulary_pad), marks)
    return Backoff(tallies.first_child, tallies.token, tallies.cells, scale, np.empty(0))
