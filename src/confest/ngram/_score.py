"""The name under which the first release's pickles look for the scorer."""

from confest.ngram._native import Scorer

__all__ = ["Scorer"]
