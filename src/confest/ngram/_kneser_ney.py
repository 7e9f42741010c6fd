"""Interpolated modified Kneser-Ney, over the uniform distribution."""

import numpy as np

from confest.ngram._native import interpolate_tallies
from confest.ngram._trie import Backoff, Counts, Tallies


def kneser_ney(counts: Counts) -> Backoff:
    """The model of `counts`, which stay as they are."""
    return kneser_ney_in_place(counts.packed())


def kneser_ney_in_place(tallies: Tallies) -> Backoff:
    """The model of `tallies`, whose cells become its probabilities."""
    scale = interpolate_tallies(tallies)
    return Backoff(tallies.first_child, tallies.token, tallies.cells, scale, np.empty(0))
