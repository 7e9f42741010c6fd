"""The public face of the n-gram models: how one is made, and kept in a file."""

import os
from collections.abc import Iterable
from typing import Self

from confest.ngram import _storage
from confest.ngram._arpa_reader import read_arpa
from confest.ngram._arpa_writer import write_arpa
from confest.ngram._fitting import fitted_model
from confest.ngram._native import Scorer
from confest.ngram._options import Options, checked_flag, checked_options
from confest.ngram._queries import Fitted, Queries
from confest.ngram._tokens import space_token
from confest.ngram._trie import ARPA, MARKERS, Backoff
from confest.ngram._vocabulary import token_codes


class NgramModel(Queries):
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
        Words seen fewer times than this in training become ``"<unk>"``. That makes unknown words
        probable, so to filter text use `prune` or `vocabulary` instead.
    characters : bool
        ``split=True`` takes each character as a token, and ``"<space>"`` for a gap between words.
    prune : sequence of int, optional
        Drop the n-grams of each length, from 1 up, that occur this many times or fewer. The
        thresholds must not fall, and the last holds for longer n-grams too. A dropped n-gram's
        mass goes to its context's back-off. This is ``lmplz --prune``.
    vocabulary : int or iterable of str, optional
        Keep only this many of the most frequent words, or those of these words that occur, and
        prune every n-gram that has another. This is ``lmplz --limit_vocab_file``.
    vocabulary_pad : int, optional
        Give an unknown word the probability it would have in a vocabulary of at least this size,
        so that models of different texts can be compared. Distributions then sum to less than 1.
        This is ``lmplz --vocab_pad``. Like the two above, it needs "kneser-ney".

    Examples
    --------
    >>> from confest.ngram import NgramModel
    >>> model = NgramModel(order=2).fit([["red", "fox"], ["red", "hen"]])
    >>> model.vocabulary
    ('</s>', '<unk>', 'fox', 'hen', 'red')
    >>> round(model.prob("fox", ["red"]), 4)
    0.35
    """

    def __init__(
        self,
        order: int = 2,
        smoothing: str = "kneser-ney",
        min_count: int = 1,
        *,
        characters: bool = False,
        prune: Iterable[int] | None = None,
        vocabulary: Iterable[str] | int | None = None,
        vocabulary_pad: int | None = None,
    ) -> None:
        self._options = checked_options(
            order, smoothing, min_count, characters, prune, vocabulary, vocabulary_pad
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._options._replace(characters=self.characters)})"

    @property
    def order(self) -> int:
        """The length of the longest n-grams."""
        return self._options.order

    @property
    def smoothing(self) -> str:
        """The name of the smoothing method."""
        return self._options.smoothing

    @property
    def min_count(self) -> int:
        """How often a word must occur in training to enter the vocabulary."""
        return self._options.min_count

    @property
    def characters(self) -> bool | None:
        """Whether ``split=True`` gives characters. With None, a file didn't say: it gives words."""
        if self._state is not None and self._state.space is not None:
            return True
        return self._options.characters

    @property
    def prune(self) -> tuple[int, ...] | None:
        """The thresholds of pruning, as given."""
        return self._options.prune

    @property
    def vocabulary_pad(self) -> int | None:
        """The size to which the vocabulary is padded."""
        return self._options.vocabulary_pad

    def fit(self, sentences: Iterable[Iterable[str]], *, split: bool = False) -> Self:
        """Estimate the model from a text, replacing any earlier fit.

        Parameters
        ----------
        sentences : iterable of lists of str
            Read once, so a generator will do. The model adds ``"<s>"`` and ``"</s>"`` to each
            sentence that lacks them.
        split : bool
            Each sentence is one string, to be split at ASCII white space, as in KenLM, or else
            into `characters`. Blank strings are skipped.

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
        options = self._options._replace(characters=bool(self.characters))
        words, model = fitted_model(sentences, split, options)
        self._options = options
        return self._adopt(words, model)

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
        stored = _storage.Stored(words=words, model=fitted.scorer.model, **self._options._asdict())
        _storage.write(path, stored)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, characters: bool | None = None) -> Self:
        """Read a model that `save` wrote; see there for an example. No code in the file is run.

        `characters` is as in `from_arpa`, for a file of an earlier format, which doesn't say.

        Raises
        ------
        ValueError
            If the file is damaged, is not a model, or has a later version of the format, or if it
            contradicts `characters`.
        """
        return cls._restored(path, _storage.read(path), characters)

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
        tokens, model = list(fitted.codes), fitted.scorer.model
        write_arpa(path, self.order, self.smoothing, tokens, model, self._options.characters)

    @classmethod
    def from_arpa(cls, path: str | os.PathLike[str], *, characters: bool | None = None) -> Self:
        """Read an ARPA file, compressed or not, such as KenLM and SRILM write.

        The model's `smoothing` is ``"arpa"``. It does all that a fitted model does, except `fit`.

        Parameters
        ----------
        path : str or path
        characters : bool, optional
            Whether ``split=True`` gives characters. By default it does if the words are
            ``"<space>"`` and single characters, or if `to_arpa` wrote a model of characters.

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
        return cls._restored(path, read_arpa(path), characters)

    @classmethod
    def _restored(
        cls, path: str | os.PathLike[str], stored: _storage.Stored, characters: bool | None
    ) -> Self:
        options = {name: getattr(stored, name) for name in Options._fields}
        if stored.smoothing == ARPA:
            del options["smoothing"]
        if stored.characters is None:
            del options["characters"]
        try:
            model = cls(**options)
        except (TypeError, ValueError) as error:
            raise _storage.damaged(path, str(error)) from error
        characters = (
            stored.characters if characters is None else checked_flag("characters", characters)
        )
        if stored.characters not in (None, characters):
            raise ValueError(
                f"{os.fspath(path)!r} is a model of {'words' if characters else 'characters'}; "
                f"leave out characters={characters}, or fit another model with it"
            )
        model._options = model._options._replace(smoothing=stored.smoothing, characters=characters)
        return model._adopt(stored.words, stored.model)

    def _adopt(self, words: list[str], model: Backoff) -> Self:
        codes = token_codes(words)
        space = space_token(self._options.characters, words)
        self._state = Fitted(tuple(codes)[1:], codes, Scorer(model), space)
        return self
