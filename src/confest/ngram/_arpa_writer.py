"""Writes a model as an ARPA file, which docs/arpa.md describes."""

import gzip
import os
import re
from collections.abc import Iterator
from itertools import pairwise

from confest._support.files import draft_of
from confest.ngram._arpa_words import spelled
from confest.ngram._native import format_arpa_lines
from confest.ngram._tokens import ARPA_COMMENTS, space_token
from confest.ngram._trie import ARPA, MARKERS, START, Backoff

# What ends a word for KenLM or SRILM, and what UTF-8 can't encode.
_UNWRITABLE = re.compile("[ \t\n\r\0\ud800-\udfff]")
# Level 6 takes four times as long, for a file that is a seventh smaller.
_GZIP_LEVEL = 1
# An ARPA file's rounding can take a probability that was left to back-off just past 1.
_MOST_PROBABLE = 1.001


def write_arpa(
    path: str | os.PathLike[str],
    order: int,
    smoothing: str,
    tokens: list[str],
    model: Backoff,
    characters: bool | None,
) -> None:
    """`tokens` are the markers and the words, in the order of their codes."""
    _check_model(smoothing, model)
    _check_words(tokens)
    pieces = _pieces(order, tokens, model, characters)
    with draft_of(path) as file:
        if os.fspath(path).lower().endswith(".gz"):
            # With no name or time in its header, the same model gives the same bytes.
            with gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0) as packed:
                packed.writelines(pieces)
        else:
            file.writelines(pieces)


def _check_model(smoothing: str, model: Backoff) -> None:
    if smoothing not in ("kneser-ney", ARPA):
        raise ValueError(
            f"smoothing={smoothing!r} caps the probabilities of unseen words, which an ARPA "
            "file's back-off weights can't express; fit with smoothing='kneser-ney' to export, "
            "or keep this model in confest's own format"
        )
    if smoothing == ARPA and model.prob.max() > _MOST_PROBABLE:
        raise ValueError(
            "the back-off weights of the file that this model came from give an n-gram a "
            "probability above 1, which an ARPA file can't list; use that file, or save()"
        )


def _check_words(tokens: list[str]) -> None:
    if "<UNK>" in tokens:
        raise ValueError(
            "the vocabulary has the word '<UNK>', which KenLM would confuse with '<unk>'; "
            "replace it with '<unk>' in the text, and fit again"
        )
    if all(tokens) and not _UNWRITABLE.search("".join(tokens)):
        return
    word = next(word for word in tokens if not word or _UNWRITABLE.search(word))
    raise ValueError(
        f"an ARPA file can't hold the word {word!r:.60}: its words are UTF-8 text, not empty, "
        "with no space, tab, line break or NUL; replace such tokens in the text (a space with "
        "'_', say), and fit again"
    )


def _pieces(
    order: int, tokens: list[str], model: Backoff, characters: bool | None
) -> Iterator[bytes | memoryview]:
    """The text of the file. A piece is valid only until the next is asked for."""
    level_starts = [START]
    for _ in range(order):
        start = level_starts[-1]
        is_context = start < len(model.scale)
        level_starts.append(int(model.first_child[start]) if is_context else len(model.prob))
    if order == 1:  # KenLM loads no model without a section of bigrams.
        level_starts.append(level_starts[-1])
    spellings, starts = spelled(tokens)

    words = tokens[len(MARKERS) :]
    if characters is not None and space_token(characters, words) != space_token(None, words):
        yield ARPA_COMMENTS[characters] + b"\n"
    yield b"\\data\\\n"
    for length, (begin, end) in enumerate(pairwise(level_starts), 1):
        yield b"ngram %d=%d\n" % (length, end - begin)
    for length in range(1, len(level_starts)):
        yield b"\n\\%d-grams:\n" % length
        yield from format_arpa_lines(model, spellings, starts, level_starts[: length + 1])
    yield b"\n\\end\\\n"
