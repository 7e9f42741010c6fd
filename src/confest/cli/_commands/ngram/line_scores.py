"""The scores of lines of text, and their running totals."""

import math

import click
import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from confest._inputs.numbers import Floats
from confest.cli._commands.ngram.models import is_of_characters
from confest.cli._reading.sentences import Lines
from confest.cli._writing.terminal import note
from confest.ngram import NgramModel

_MEASURES = [
    ("log10_prob", pa.float64()),
    ("tokens", pa.int64()),
    ("unknown", pa.int64()),
    ("perplexity", pa.float64()),
]
ROWS = pa.schema([("file", pa.string()), ("line", pa.int64()), *_MEASURES, ("text", pa.string())])
_SUMMARY = pa.schema([("sentences", pa.int64()), *_MEASURES])


class Scores:
    """As in the library's perplexity, the end of a sentence is a token. A blank line has none."""

    def __init__(self, model: NgramModel, characters: bool) -> None:
        self._model, self._characters = model, characters
        self._known = frozenset(model.vocabulary) - {"<unk>"}
        self._sentences = self._tokens = self._unknown = self._impossible = 0
        self._log10_prob = 0.0

    def add(self, lines: Lines) -> pa.Table:
        """Count these lines in the totals, and return a row for each."""
        by_line = list(lines.tokens(self._characters))
        sentences = [tokens for tokens in by_line if tokens is not None]
        blank = np.array([tokens is None for tokens in by_line])
        log10_prob = np.zeros(len(blank))
        tokens, unknown = np.zeros((2, len(blank)), np.int64)
        log10_prob[~blank] = self._model.log_likelihoods(sentences) / math.log(10)
        tokens[~blank] = [len(words) + 1 for words in sentences]
        is_known = self._known.__contains__
        unknown[~blank] = [len(words) - sum(map(is_known, words)) for words in sentences]

        if sentences:
            self._note_other_tokens(any_unknown=bool(unknown.any()))
        self._sentences += len(sentences)
        self._tokens += int(tokens.sum())
        self._unknown += int(unknown.sum())
        self._impossible += int(np.isneginf(log10_prob).sum())
        self._log10_prob += float(log10_prob.sum())
        name = "<stdin>" if lines.file == "-" else click.format_filename(lines.file)
        columns = [
            pa.repeat(name, len(blank)),
            np.arange(lines.first, lines.first + len(blank)),
            pa.array(log10_prob, mask=blank),
            tokens,
            unknown,
            pa.array(_perplexity(log10_prob, tokens), mask=blank),
            lines.texts,
        ]
        return pa.table(columns, schema=ROWS)

    def summary(self) -> pa.Table:
        """The totals, as one row."""
        perplexity = float(_perplexity(self._log10_prob, self._tokens)) if self._tokens else None
        row = (self._sentences, self._log10_prob, self._tokens, self._unknown, perplexity)
        return pa.table([[cell] for cell in row], schema=_SUMMARY)

    def note_perplexity(self) -> None:
        if self._tokens:
            note(
                f"the perplexity is {_perplexity(self._log10_prob, self._tokens):.7g}, over "
                f"{self._sentences:,} sentence(s) and {self._tokens:,} token(s), "
                f"{self._unknown:,} of them unknown"
            )

    def note_missing_numbers(self) -> None:
        if not self._tokens:
            note("the text is empty or blank, so it has no perplexity")
        if self._impossible:
            note(
                f"the model gives {self._impossible:,} sentence(s) a probability of 0, so their "
                "log10_prob is -inf, or null in JSON"
            )

    def _note_other_tokens(self, any_unknown: bool) -> None:
        """Once, and early, since the reader of a pipe may not wait for the end."""
        if self._characters:
            if not self._sentences and not is_of_characters(self._model):
                note("this seems to be a model of words; if so, leave out --characters")
        elif any_unknown and not self._unknown and is_of_characters(self._model):
            note("this seems to be a model of characters; if so, give --characters")


def _perplexity(log10_prob: ArrayLike, tokens: ArrayLike) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):
        perplexity: Floats = 10.0 ** -np.divide(log10_prob, tokens)
    return perplexity
