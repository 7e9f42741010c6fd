"""N-gram language models, smoothed by Kneser-Ney or the Maximum Likelihood Set."""

from confest.ngram._model import NgramModel
from confest.ngram._scores import SentenceScores, TokenScore

__all__ = ["NgramModel", "SentenceScores", "TokenScore"]
