"""Stored bytes as UTF-8, and that as lines, in one pass."""

import codecs
import io
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import BinaryIO

import webencodings

from confest._support.unpacking import Counted, unpacked

LONGEST_ROW = 1 << 24
TOO_LONG = f"is past the limit of {LONGEST_ROW >> 20} MB"

_REMEDY = (
    "name its encoding with --encoding (often cp1252 or utf-16-le), or save it as UTF-8. "
    "If it is an archive, unpack it first"
)
HOLDS_NUL = f"holds a NUL character; remove it or, if the file is not UTF-8, {_REMEDY}"


class NotTextError(ValueError):
    """`lines` end between the last block that was given and the fault."""

    def __init__(self, encoding: str, lines: int) -> None:
        super().__init__(f"the file is not {encoding} text; {_REMEDY}")
        self.lines = lines


def text_blocks(stored: BinaryIO | Counted, encoding: str, size: int) -> Iterator[bytes]:
    """Whole characters with newlines for line ends. A byte order mark overrules `encoding`."""
    named = webencodings.Encoding(encoding, codecs.lookup(encoding))
    decoder = webencodings.IncrementalDecoder(named, "strict")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    verbatim = False  # whether the file is UTF-8, and neither decoder holds anything back
    for block in chain(_ending_in_ascii(unpacked(stored, size)), [b""]):
        ends_clean = block[-1:].isascii() and not block.endswith(b"\r")
        try:
            plain = verbatim and ends_clean and b"\r" not in block
            text = "" if plain and block.isascii() else decoder.decode(block, not block)
            if not plain:
                block = newlines.decode(text, not block).encode()
        except UnicodeError as error:
            sound = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            text = newlines.decode(sound.decode(decoder.encoding.name, "ignore"), final=True)
            raise NotTextError(decoder.encoding.name, text.count("\n")) from None
        verbatim = bool(block) and ends_clean and decoder.encoding.codec_info.name == "utf-8"
        if block:
            yield block


def whole_lines(blocks: Iterable[bytes], remedy: str) -> Iterator[tuple[int, list[str]]]:
    """The number of a block's first line, and its lines. `remedy` is for one that is too long."""
    number, unfinished = 1, bytearray()
    try:
        for block in blocks:
            end = block.find(b"\n")
            if len(unfinished) + (len(block) if end < 0 else end) > LONGEST_ROW:
                raise ValueError(f"line {number} {TOO_LONG}; {remedy}")
            ended, newline, rest = block.rpartition(b"\n")
            if newline:
                yield number, (lines := _split(number, unfinished + ended))
                number += len(lines)
                unfinished.clear()
            unfinished += rest
    except NotTextError as error:
        raise ValueError(f"line {number + error.lines}: {error}") from None
    if unfinished:
        yield number, _split(number, unfinished)


def _split(first: int, lines: bytearray) -> list[str]:
    if 0 in lines:
        first += lines.count(b"\n", 0, lines.index(0))
        raise ValueError(f"line {first} {HOLDS_NUL}")
    # Files that were joined with cat keep their byte order marks.
    return lines.decode().removeprefix("\ufeff").replace("\n\ufeff", "\n").split("\n")


def _ending_in_ascii(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """The same bytes, cut where UTF-8 can pass without being encoded again."""
    held = b""
    for block in blocks:
        end = len(block.rstrip(bytes(range(128, 256)))) or len(block)
        yield b"".join((held, memoryview(block)[:end])) if held else block[:end]
        held = block[end:]
    if held:
        yield held
