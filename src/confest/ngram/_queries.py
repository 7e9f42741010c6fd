"""What a fitted model answers: probabilities, scores and sentences."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from confest._inputs.options import checked_seed, positive_integer, whole_number
from confest._inputs.parameters import check_invalid_option
from confest.ngram._native import Scorer, check_tokens, encode_sentences, encode_token
from confest.ngram._options import Options, checked_flag
from confest.ngram._scores import SentenceScores, TokenScore, with_gaps
from confest.ngram._tokens import NO_SENTENCES, tokens_of
from confest.ngram._trie import MARKERS, MAX_TOKENS, START, UNKNOWN, Ints


class Fitted(NamedTuple):
    vocabulary: tuple[str, ...]
    codes: dict[str, int]
    scorer: Scorer
    space: str | None  # the token for a gap between words, or None unless tokens are characters

    def encode(
        self,
        sentences: Iterable[Iterable[str]],
        split: bool,
        blank: list[int] | None = None,
        invalid: list[int] | None = None,
    ) -> Ints:
        return encode_sentences(
            sentences, split, self.space, self.codes, False, MAX_TOKENS, self.scorer, blank, invalid
        )


class Queries:
    """The half of `NgramModel` that only reads."""

    _options: Options
    _state: Fitted | None = None

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """What can be predicted: ``"</s>"``, ``"<unk>"``, then the words in sorted order."""
        return self._fitted().vocabulary

    def prob(self, word: str, context: Iterable[str] = ()) -> float:
        """Return the probability that `word` comes next.

        Parameters
        ----------
        word : str
            A word outside the vocabulary stands for ``"<unk>"``, here and in the context.
            ``"<s>"`` is never predicted, and has probability 0.
        context : list of str
            The tokens before the word, oldest first; only the last ``order - 1`` matter. Begin it
            with ``"<s>"`` for the start of a sentence: a short context without that gets the
            lower-order distribution that the model backs off to.

        Examples
        --------
        >>> from confest.ngram import NgramModel
        >>> model = NgramModel().fit([["red", "fox"], ["red", "hen"]])
        >>> round(model.prob("red", ["<s>"]), 4), round(model.prob("owl", ["red"]), 4)
        (0.6, 0.05)
        """
        fitted = self._fitted()
        code = encode_token(fitted.codes, word, "word")
        return fitted.scorer.probability(code, self._encode_context(context))

    def distribution(self, context: Iterable[str] = ()) -> NDArray[np.float64]:
        """Return the probability of each entry of `vocabulary` after a context, as in `prob`.

        Examples
        --------
        >>> from confest.ngram import NgramModel
        >>> model = NgramModel().fit([["red", "fox"], ["red", "hen"]])
        >>> model.vocabulary[model.distribution(["<s>"]).argmax()]
        'red'
        """
        return self._fitted().scorer.distribution(self._encode_context(context))

    def log_likelihoods(
        self, sentences: Iterable[Iterable[str]], *, split: bool = False
    ) -> NDArray[np.float64]:
        """Return the natural log of each sentence's probability, its ``"</s>"`` included.

        The arguments are as in `fit`. A blank string has the probability of an empty sentence.

        Examples
        --------
        >>> from confest.ngram import NgramModel
        >>> model = NgramModel().fit([["red", "fox"], ["red", "hen"]])
        >>> model.log_likelihoods([["red", "fox"], ["fox", "red"]]).round(2)
        array([-1.99, -6.5 ])
        """
        fitted = self._fitted()
        return fitted.scorer.log_likelihoods(fitted.encode(sentences, split))

    def perplexity(
        self, sentences: Iterable[Iterable[str]], *, split: bool = False, unknown: bool = True
    ) -> float:
        """Return the perplexity per token, counting each word and each ``"</s>"``.

        Unknown words count as ``"<unk>"``, so compare only models with the same vocabulary.
        With ``unknown=False`` they are left out, as in KenLM's perplexity "excluding OOVs".
        The other arguments are as in `fit`, and blank strings are skipped as they are there.

        Examples
        --------
        >>> from confest.ngram import NgramModel
        >>> model = NgramModel().fit([["red", "fox"], ["red", "hen"]])
        >>> round(model.perplexity([["red", "fox"]]), 2)
        1.94
        """
        fitted = self._fitted()
        stream = fitted.encode(sentences, split, blank=[])
        if not len(stream):
            raise ValueError(f"there are no sentences to score; {NO_SENTENCES}")
        if not checked_flag("unknown", unknown):
            scores = SentenceScores(*fitted.scorer.sentence_scores(stream))
            return float(scores.sum().perplexity(unknown=False)[0])
        by_sentence = fitted.scorer.log_likelihoods(stream)  # quicker, for one call a sentence
        try:
            return math.exp(-by_sentence.sum() / (len(stream) - len(by_sentence)))
        except OverflowError:  # an ARPA file may hold probabilities below 1e-308
            return math.inf

    def sentence_scores(
        self,
        sentences: Iterable[Iterable[str]],
        *,
        split: bool = False,
        invalid: Literal["raise", "nan"] = "raise",
    ) -> SentenceScores:
        """Return each sentence's log-likelihood and tokens, and the part that unknown words have.

        Parameters
        ----------
        sentences, split
            As in `fit`. A blank string keeps its place, with no tokens and a log-likelihood of 0.
        invalid : {"raise", "nan"}
            With "nan", a sentence with ``"<s>"`` or ``"</s>"`` in its middle is no error. It has
            no tokens, and a log-likelihood of NaN.

        Examples
        --------
        >>> from confest.ngram import NgramModel
        >>> model = NgramModel().fit([["red", "fox"], ["red", "hen"]])
        >>> scores = model.sentence_scores(["red fox", "", "red owl"], split=True)
        >>> scores.tokens.tolist(), scores.unknown.tolist()
        ([3, 0, 3], [0, 0, 1])
        >>> scores.perplexity().round(2).tolist()
        [1.94, nan, 4.81]
        """
        check_invalid_option(invalid)
        fitted = self._fitted()
        blank: list[int] = []
        refused: list[int] = []
        stream = fitted.encode(sentences, split, blank, refused if invalid == "nan" else None)
        return with_gaps(SentenceScores(*fitted.scorer.sentence_scores(stream)), blank, refused)

    def token_scores(
        self, sentence: Iterable[str], start: bool = True, end: bool = True, *, split: bool = False
    ) -> list[TokenScore]:
        """Return the score of each token of one sentence, as KenLM's ``full_scores`` does.

        Parameters
        ----------
        sentence : list of str
            Or one string, with `split`, as in `fit`.
        start, end : bool
            Whether to put ``"<s>"`` before the tokens, and to score ``"</s>"`` after them. Turn
            them off for a fragment. A marker that the sentence already has counts either way.

        Examples
        --------
        >>> from confest.ngram import NgramModel
        >>> model = NgramModel().fit([["red", "fox"], ["red", "hen"]])
        >>> for token, log_probability, length, unknown in model.token_scores(["red", "owl"]):
        ...     print(token, round(log_probability, 2), length, unknown)
        red -0.51 2 False
        owl -3.0 1 True
        </s> -1.2 1 False
        """
        fitted = self._fitted()
        tokens = tokens_of(sentence, split, fitted.space)
        codes = fitted.encode([tokens], False)[1:].tolist()
        opening, closing = boundaries = MARKERS[:2]
        context = [START] if checked_flag("start", start) or tokens[:1] == [opening] else []
        scored = [token for token in tokens if token not in boundaries]
        if checked_flag("end", end) or tokens[-1:] == [closing]:
            scored.append(closing)
        scores = fitted.scorer.token_scores(codes[: len(scored)], context)
        return [
            TokenScore(token, *score, code == UNKNOWN)
            for token, score, code in zip(scored, scores, codes, strict=False)
        ]

    def generate(
        self, count: int, seed: "int | np.random.Generator | None" = None, *, max_length: int = 1000
    ) -> list[list[str]]:
        """Draw sentences from the model, each word by its probability after those before it.

        Parameters
        ----------
        count : int
            How many sentences.
        seed : int or numpy.random.Generator, optional
            The same model and seed give the same sentences.
        max_length : int
            A sentence that has not ended after this many words is cut there.

        Returns
        -------
        list of lists of str
            Without ``"<s>"`` and ``"</s>"``. A sentence may be empty, or hold ``"<unk>"``.

        Examples
        --------
        >>> from confest.ngram import NgramModel
        >>> model = NgramModel().fit([["red", "fox"]] * 1000)
        >>> model.generate(2, seed=0)
        [['red', 'fox'], ['red', 'fox']]
        """
        fitted = self._fitted()
        count = whole_number("count", count, 0, MAX_TOKENS)
        max_length = positive_integer("max_length", max_length, most=MAX_TOKENS)
        if not (seed is None or isinstance(seed, np.random.Generator)):
            seed = checked_seed(seed)
        uniform = np.random.default_rng(seed).random
        return fitted.scorer.generate(fitted.vocabulary, count, max_length, uniform)

    def _fitted(self) -> Fitted:
        if self._state is None:
            raise ValueError("the model is not fitted; call fit(sentences) first")
        return self._state

    def _encode_context(self, context: Iterable[str]) -> list[int]:
        if type(context) not in (list, tuple):
            check_tokens(context, "context")
        codes = self._fitted().codes
        order = self._options.order
        recent = list(context)[1 - order :] if order > 1 else []
        return [encode_token(codes, token, "a token of the context") for token in recent]
