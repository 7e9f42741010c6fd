"""Text with one sentence a line, read once and a block at a time."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from typing import BinaryIO, NamedTuple

from confest._support.unpacking import DamagedError
from confest.cli._reading.decoding import HOLDS_NUL, NotTextError, text_blocks
from confest.cli._reading.source import standard_input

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
    number, unfinished = 1, bytearray()
    try:
        for block in text_blocks(file, encoding, _BLOCK_BYTES):
            ended, newline, rest = block.rpartition(b"\n")
            if newline:
                yield (lines := _split(name, number, unfinished + ended))
                number += len(lines.texts)
                unfinished.clear()
            unfinished += rest
    except NotTextError as error:
        raise ValueError(f"{_place(name, number + error.lines)}: {error}") from None
    except DamagedError as error:
        raise ValueError(f"{_shown(name)}: {error}") from None
    if unfinished:
        yield _split(name, number, unfinished)


def _split(name: str, first: int, lines: bytearray) -> Lines:
    if 0 in lines:
        first += lines.count(b"\n", 0, lines.index(0))
        raise ValueError(f"{_place(name, first)} {HOLDS_NUL}")
    # Files that were joined with cat keep their byte order marks.
    text = lines.decode().removeprefix("\ufeff").replace("\n\ufeff", "\n")
    return Lines(name, first, text.split("\n"), ">" in text)


def _place(name: str, line: int) -> str:
    return f"{_shown(name)}, line {line}"


def _shown(name: str) -> str:
    return "standard input" if name == "-" else repr(name)
