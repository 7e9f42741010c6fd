"""Word n-gram language models, smoothed by Kneser-Ney or the Maximum Likelihood Set."""

from confest.ngram._model import NgramModel

__all__ = ["NgramModel"]
