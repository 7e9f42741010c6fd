"""The public face of the n-gram models."""

import math
import os
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from confest._inputs.options import checked_seed, positive_integer, whole_number
from confest.ngram import _storage
from confest.ngram._arpa_reader import read_arpa
from confest.ngram._arpa_writer import write_arpa
from confest.ngram._kneser_ney import kneser_ney_in_place
from confest.ngram._native import Scorer, check_tokens, count_ngrams, encode_sentences, encode_token
from confest.ngram._smoothing import SMOOTHINGS
from confest.ngram._trie import ARPA, MARKERS, MAX_ORDER, MAX_TOKENS, START, Backoff
from confest.ngram._vocabulary import learn_words, token_codes, token_limit


class _Fitted(NamedTuple):
    vocabulary: tuple[str, ...]
    codes: dict[str, int]
    scorer: Scorer


class NgramModel:
    """A smoothed n-gram language model.

    Parameters
    ----------
    order : int
        From 1 to 10. A word depends on the ``order - 1`` tokens before it.
    smoothing : {"kneser-ney", "mls", "mls-kn", "mls-discounted"}
        "kneser-ney" is interpolated modified Kneser-Ney. "mls" selects each context's
        distribution from its Maximum Likelihood Set, with the order below as reference and Zipf's
        law, with a fitted exponent, at the bottom. "mls-kn" selects the top order alone, with its
        Kneser-Ney distribution as reference. "mls-discounted" selects every order from the set of
        Kneser-Ney's counts less one, with Kneser-Ney over the selected order below as reference;
        its perplexity is about 1% below Kneser-Ney's on words, and no lower on characters.
    min_count : int
        Words seen fewer times than this in training become ``"<unk>"``.

    Examples
    --------
    >>> from confest.ngram import NgramModel
    >>> model = NgramModel(order=2).fit([["red", "fox"], ["red", "hen"]])
    >>> model.vocabulary
    ('</s>', '<unk>', 'fox', 'hen', 'red')
    >>> round(model.prob("fox", ["red"]), 4)
    0.35
    """

    def __init__(self, order: int = 2, smoothing: str = "kneser-ney", min_count: int = 1) -> None:
        order = positive_integer("order", order, most=MAX_ORDER)
        min_count = positive_integer("min_count", min_count)
        if smoothing not in list(SMOOTHINGS):
            raise ValueError(f"smoothing is {smoothing!r}; give one of {list(SMOOTHINGS)}")
        self._order, self._smoothing, self._min_count = order, smoothing, min_count
        self._state: _Fitted | None = None

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}(order={self.order}, smoothing={self.smoothing!r}, "
            f"min_count={self.min_count})"
        )

    @property
    def order(self) -> int:
        """The length of the longest n-grams."""
        return self._order

    @property
    def smoothing(self) -> str:
        """The name of the smoothing method."""
        return self._smoothing

    @property
    def min_count(self) -> int:
        """How often a word must occur in training to enter the vocabulary."""
        return self._min_count

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """What can be predicted: ``"</s>"``, ``"<unk>"``, then the words in sorted order."""
        return self._fitted().vocabulary

    def fit(self, sentences: Iterable[Iterable[str]], *, split: bool = False) -> Self:
        """Estimate the model from a text, replacing any earlier fit.

        Parameters
        ----------
        sentences : iterable of lists of str
            Read once, so a generator will do. The model adds ``"<s>"`` and ``"</s>"`` to each
            sentence that lacks them.
        split : bool
            Each sentence is one string, to be split at white space. The result is that of
            ``map(str.split, sentences)``, and comes sooner.

        Returns
        -------
        NgramModel
            This model.

        Examples
        --------
        >>> lines = ["the cat sat", "the dog sat"]
        >>> NgramModel(min_count=2).fit(lines, split=True).vocabulary
        ('</s>', '<unk>', 'sat', 'the')
        """
        if self.smoothing == ARPA:
            raise ValueError(
                "a model that was read from an ARPA file has no smoothing to fit with; "
                f"make a new one, with NgramModel(order={self.order})"
            )
        words, stream = learn_words(sentences, split, self.min_count, token_limit(self.order))
        if not len(stream):
            raise ValueError("there are no sentences to fit; was a generator already used up?")
        tallies = count_ngrams(stream, START + len(MARKERS) + len(words), self.order)
        del stream  # each step frees what it has used, to lower the peak
        if self.smoothing == "kneser-ney":
            return self._adopt(words, kneser_ney_in_place(tallies))
        counts = tallies.unpacked()
        del tallies
        return self._adopt(words, SMOOTHINGS[self.smoothing](counts))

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
        >>> model = NgramModel().fit([["red", "fox"], ["red", "hen"]])
        >>> model.vocabulary[model.distribution(["<s>"]).argmax()]
        'red'
        """
        return self._fitted().scorer.distribution(self._encode_context(context))

    def log_likelihoods(
        self, sentences: Iterable[Iterable[str]], *, split: bool = False
    ) -> NDArray[np.float64]:
        """Return the natural log of each sentence's probability, its ``"</s>"`` included.

        The arguments are as in `fit`.

        Examples
        --------
        >>> model = NgramModel().fit([["red", "fox"], ["red", "hen"]])
        >>> model.log_likelihoods([["red", "fox"], ["fox", "red"]]).round(2)
        array([-1.99, -6.5 ])
        """
        fitted = self._fitted()
        stream = encode_sentences(sentences, split, fitted.codes, False, MAX_TOKENS, fitted.scorer)
        return fitted.scorer.log_likelihoods(stream)

    def perplexity(self, sentences: Iterable[Iterable[str]], *, split: bool = False) -> float:
        """Return the perplexity per token, counting each word and each ``"</s>"``.

        Unknown words count as ``"<unk>"``, so compare only models with the same vocabulary.
        The arguments are as in `fit`.

        Examples
        --------
        >>> model = NgramModel().fit([["red", "fox"], ["red", "hen"]])
        >>> round(model.perplexity([["red", "fox"]]), 2)
        1.94
        """
        fitted = self._fitted()
        stream = encode_sentences(sentences, split, fitted.codes, False, MAX_TOKENS, fitted.scorer)
        if not len(stream):
            raise ValueError("there are no sentences to score; was a generator already used up?")
        by_sentence = fitted.scorer.log_likelihoods(stream)
        try:
            return math.exp(-by_sentence.sum() / (len(stream) - len(by_sentence)))
        except OverflowError:  # an ARPA file may hold probabilities below 1e-308
            return math.inf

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

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a file, which is replaced only on success.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "foxes.ngram")
        ...     NgramModel(order=3).fit([["red", "fox"]]).save(path)
        ...     NgramModel.load(path)
        NgramModel(order=3, smoothing='kneser-ney', min_count=1)
        """
        fitted = self._fitted()
        words = list(fitted.codes)[len(MARKERS) :]
        stored = _storage.Stored(
            self.order, self.smoothing, self.min_count, words, fitted.scorer.model
        )
        _storage.write(path, stored)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a model that `save` wrote; see there for an example. No code in the file is run.

        Raises
        ------
        ValueError
            If the file is damaged, is not a model, or has a later version of the format.
        """
        stored = _storage.read(path)
        try:
            if stored.smoothing == ARPA:
                model = cls(stored.order, min_count=stored.min_count)
                model._smoothing = ARPA
            else:
                model = cls(stored.order, stored.smoothing, stored.min_count)
        except (TypeError, ValueError) as error:
            raise _storage.damaged(path, str(error)) from error
        return model._adopt(stored.words, stored.model)

    def to_arpa(self, path: str | os.PathLike[str]) -> None:
        """Write the model as an ARPA file, for KenLM, SRILM and speech decoders.

        A name that ends in ``.gz`` is gzipped. The file is replaced only on success.

        Raises
        ------
        ValueError
            If the smoothing is not "kneser-ney" or "arpa", or the format can't hold a word,
            such as one with a space in it.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "foxes.arpa")
        ...     NgramModel().fit([["red", "fox"]]).to_arpa(path)
        ...     path.read_text().splitlines()[1:3]
        ['ngram 1=5', 'ngram 2=3']
        """
        fitted = self._fitted()
        write_arpa(path, self.order, self.smoothing, list(fitted.codes), fitted.scorer.model)

    @classmethod
    def from_arpa(cls, path: str | os.PathLike[str]) -> Self:
        """Read an ARPA file, compressed or not, such as KenLM and SRILM write.

        The model's `smoothing` is ``"arpa"``. It does all that a fitted model does, except `fit`.

        Raises
        ------
        ValueError
            If the file is damaged, with the number of the line, or is in another format.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "foxes.arpa.gz")
        ...     NgramModel().fit([["red", "fox"], ["red", "hen"]]).to_arpa(path)
        ...     model = NgramModel.from_arpa(path)
        >>> model.smoothing, round(model.prob("fox", ["red"]), 4)
        ('arpa', 0.35)
        """
        stored = read_arpa(path)
        model = cls(stored.order)
        model._smoothing = ARPA
        return model._adopt(stored.words, stored.model)

    def _adopt(self, words: list[str], model: Backoff) -> Self:
        codes = token_codes(words)
        self._state = _Fitted(tuple(codes)[1:], codes, Scorer(model))
        return self

    def _fitted(self) -> _Fitted:
        if self._state is None:
            raise ValueError("the model is not fitted; call fit(sentences) first")
        return self._state

    def _encode_context(self, context: Iterable[str]) -> list[int]:
        if type(context) not in (list, tuple):
            check_tokens(context, "context")
        codes = self._fitted().codes
        recent = list(context)[1 - self._order :] if self._order > 1 else []
        return [encode_token(codes, token, "a token of the context") for token in recent]
