"""The scores of tokens and of sentences."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from confest._inputs.numbers import Floats
from confest.ngram._options import checked_flag


class TokenScore(NamedTuple):
    """One entry of `NgramModel.token_scores`; see there for an example.

    Attributes
    ----------
    token : str
        As the sentence spells it, even if it is unknown.
    log_probability : float
        The natural log of its probability after the tokens before it.
    length : int
        That of the longest n-gram of the model that ends here: 1 if no context helped.
    unknown : bool
        Whether it was scored as ``"<unk>"``.
    """

    token: str
    log_probability: float
    length: int
    unknown: bool


class SentenceScores(NamedTuple):
    """Arrays with an entry for each sentence; see `NgramModel.sentence_scores` for an example.

    Attributes
    ----------
    log_likelihood : ndarray of float
        The natural log of the sentence's probability.
    tokens : ndarray of int
        Its words and its ``"</s>"``, or 0 if it was not scored.
    unknown : ndarray of int
        How many of those were scored as ``"<unk>"``.
    known_log_likelihood : ndarray of float
        The other tokens' part of `log_likelihood`.
    """

    log_likelihood: Floats
    tokens: NDArray[np.int64]
    unknown: NDArray[np.int64]
    known_log_likelihood: Floats

    def perplexity(self, *, unknown: bool = True) -> Floats:
        """Return each entry's perplexity per token, or NaN if it has no tokens.

        With ``unknown=False``, unknown words are left out.

        Examples
        --------
        >>> from confest.ngram import NgramModel
        >>> model = NgramModel().fit([["red", "fox"], ["red", "hen"]])
        >>> model.sentence_scores([["red", "owl"]]).perplexity(unknown=False).round(2)
        array([2.36])
        """
        logs, tokens = self.log_likelihood, self.tokens
        with np.errstate(all="ignore"):  # an ARPA file may hold probabilities below 1e-308
            if not checked_flag("unknown", unknown):
                logs, tokens = self.known_log_likelihood, tokens - self.unknown
            return np.exp(-logs / tokens)

    def sum(self, lengths: ArrayLike | None = None) -> "SentenceScores":
        """Return the scores of runs of sentences, such as the lines of each document.

        A sentence with a score of NaN is left out. A run has NaN only if that leaves no tokens.

        Parameters
        ----------
        lengths : array of int, optional
            How many sentences each run has, in order; it may be 0. By default, all are one run.

        Examples
        --------
        >>> from confest.ngram import NgramModel
        >>> model = NgramModel().fit([["red", "fox"], ["red", "hen"]])
        >>> scores = model.sentence_scores(["red fox", "hen", "red owl"], split=True)
        >>> scores.sum([2, 1]).tokens.tolist(), scores.sum().tokens.tolist()
        ([5, 3], [8])
        """
        edges = np.append(0, _checked_lengths(lengths, len(self.tokens)).cumsum())
        scored = np.flatnonzero(self.tokens)
        starts = scored.searchsorted(edges)
        filled = np.diff(starts) > 0
        runs = SentenceScores._make(np.zeros(len(filled), field.dtype) for field in self)
        for field, sums in zip(self, runs, strict=True):
            sums[filled] = np.add.reduceat(field[scored], starts[:-1][filled])
        invalid = np.flatnonzero(np.isnan(self.log_likelihood))
        unscored = ~filled & (np.diff(invalid.searchsorted(edges)) > 0)
        runs.log_likelihood[unscored] = runs.known_log_likelihood[unscored] = np.nan
        return runs


def _checked_lengths(lengths: ArrayLike | None, count: int) -> NDArray[np.intp]:
    sizes = np.asarray([count] if lengths is None else lengths)
    if sizes.ndim != 1 or (sizes.size and sizes.dtype.kind not in "iu"):
        raise TypeError("lengths must be a list of whole numbers: the sentences in each run")
    if ((sizes < 0) | (sizes > count)).any() or sizes.sum() != count:
        raise ValueError(f"lengths must be 0 or more, and sum to the {count:,} sentence(s)")
    return sizes.astype(np.intp)


def with_gaps(scores: SentenceScores, blank: list[int], invalid: list[int]) -> SentenceScores:
    """Put back, at these places, the sentences that were not scored."""
    if not blank and not invalid:
        return scores
    scored = np.ones(len(scores.tokens) + len(blank) + len(invalid), bool)
    scored[blank] = scored[invalid] = False
    spread = SentenceScores._make(np.zeros(len(scored), field.dtype) for field in scores)
    for source, target in zip(scores, spread, strict=True):
        target[scored] = source
    spread.log_likelihood[invalid] = spread.known_log_likelihood[invalid] = np.nan
    return spread
