"""Text with one sentence a line, read once and a block at a time."""

import codecs
import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from typing import BinaryIO, NamedTuple

from confest.cli._reading.decoding import NotTextError, check_encoding, text_blocks
from confest.cli._reading.source import HOLDS_NUL, standard_input

# An ARPA file has spaces between tokens. No character can be mistaken for this one.
SPACE = "<space>"

_START, _END = "<s>", "</s>"
_BLOCK_BYTES = 1 << 18


class Lines(NamedTuple):
    """Consecutive lines of one file. `marked` is whether any may hold <s> or </s>."""

    file: str
    first: int
    texts: list[str]
    marked: bool

    def tokens(self, characters: bool) -> Iterator[list[str] | None]:
        """The tokens of each line, without markers, or None for a blank line."""
        for number, words in enumerate(map(str.split, self.texts), self.first):
            if not words:
                yield None
            elif characters:
                yield [SPACE if letter == " " else letter for letter in " ".join(words)]
            else:
                yield self._without_markers(words, number) if self.marked else words

    def _without_markers(self, words: list[str], number: int) -> list[str]:
        inner = words[words[0] == _START : len(words) - (words[-1] == _END)]
        for marker in (_START, _END):
            if marker in inner:
                raise ValueError(
                    f"{_place(self.file, number)} has {marker!r} inside its sentence; that token "
                    "marks a boundary, so split the line there or rename the token"
                )
        return inner


def read_lines(files: Sequence[str], encoding: str, update: Callable[..., None]) -> Iterator[Lines]:
    """Every line of the files, in order. `update` is that of a progress bar."""
    check_encoding(encoding)
    sized = all(name != "-" and os.path.isfile(name) for name in files)
    total = sum(map(os.path.getsize, files)) if sized else None
    bytes_before = lines_read = 0
    for name in files:
        with nullcontext(standard_input()) if name == "-" else open(name, "rb") as file:
            for lines in _lines_of(name, file, encoding):
                yield lines
                lines_read += len(lines.texts)
                done = bytes_before + file.tell() if sized else 0
                update(description=f"Read {lines_read:,} lines", completed=done, total=total)
            bytes_before += file.tell() if sized else 0


def _lines_of(name: str, file: BinaryIO, encoding: str) -> Iterator[Lines]:
    utf8 = codecs.getincrementaldecoder("utf-8")("replace")
    decoder = io.IncrementalNewlineDecoder(utf8, translate=True)
    blocks = text_blocks(file, encoding, _BLOCK_BYTES)
    number = 1
    unfinished: list[str] = []
    while True:
        try:
            block = next(blocks, b"")
        except NotTextError as error:
            number += decoder.decode(error.before, final=True).count("\n")
            raise ValueError(f"{_place(name, number)}: {error}") from None
        except ValueError as error:
            raise ValueError(f"{_shown(name)}: {error}") from None
        text = decoder.decode(block, final=not block)
        if "\0" in text:
            number += text.count("\n", 0, text.index("\0"))
            raise ValueError(f"{_place(name, number)} {HOLDS_NUL}")
        ended, newline, rest = text.rpartition("\n")
        if newline:
            lines = _split(name, number, [*unfinished, ended])
            yield lines
            number += len(lines.texts)
            unfinished.clear()
        unfinished.append(rest)
        if not block:
            break
    if any(unfinished):
        yield _split(name, number, unfinished)


def _split(name: str, first: int, parts: Iterable[str]) -> Lines:
    # Files that were joined with cat keep their byte order marks.
    text = "".join(parts).removeprefix("\ufeff").replace("\n\ufeff", "\n")
    return Lines(name, first, text.split("\n"), ">" in text)


def _place(name: str, line: int) -> str:
    return f"{_shown(name)}, line {line}"


def _shown(name: str) -> str:
    return "standard input" if name == "-" else repr(name)
