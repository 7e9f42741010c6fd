"""Stored bytes as UTF-8, in one pass. Only a compressed file loads Arrow."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, cast

_SIGNATURES = {
    "parquet": rb"PAR1[^ -~]",
    "feather": rb"ARROW1\0\0",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](?:1AY&SY|\x17rE8)",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "archive": rb"\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar[\0 ][0 ]",
}
SIGNATURE_BYTES = 264
ENCODING_REMEDY = "name its encoding with --encoding (often cp1252 or utf-16)"


class NotTextError(ValueError):
    """`before` is the text between the last block that was given and the fault, in UTF-8."""

    def __init__(self, encoding: str, before: bytes) -> None:
        super().__init__(f"the file is not {encoding} text; {ENCODING_REMEDY}")
        self.before = before


def form_of(start: bytes) -> str:
    """What a file is, by its first `SIGNATURE_BYTES`."""
    return next((form for form, magic in _SIGNATURES.items() if re.match(magic, start)), "text")


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, UnicodeError):
        raise ValueError(f"--encoding {encoding!r} is not a known text encoding") from None


def text_blocks(stored: BinaryIO, encoding: str, size: int) -> Iterator[bytes]:
    """The text, unpacked and without a byte order mark, `size` bytes at a time."""
    check_encoding(encoding)
    try:
        form, stream = _identified(stored)
        if form in ("gzip", "bz2", "zstd"):
            import pyarrow as pa

            form, stream = _identified(pa.CompressedInputStream(pa.PythonFile(stream, "r"), form))
        if form != "text":
            raise ValueError("the file is an archive, or is packed twice; unpack it first")
        blocks = _transcoded(stream, encoding, size)
        if first := next(blocks, b"").removeprefix(codecs.BOM_UTF8):
            yield first
        yield from blocks
    except OSError as error:
        raise ValueError(f"the file is damaged or cut short: {error}") from None


def _transcoded(stream: BinaryIO, encoding: str, size: int) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    held = b""
    while True:
        block, state = stream.read(size), decoder.getstate()
        try:
            if not (is_utf8 and block.isascii() and not state[0]):
                text = decoder.decode(block, final=not block)
            held += block if is_utf8 else text.encode()
        except UnicodeDecodeError as error:
            decoder.setstate(state)
            sound = block[: max(0, len(block) - len(error.object) + error.start)]
            with suppress(UnicodeError):
                held += decoder.decode(sound).encode()
            raise NotTextError(encoding, held) from None
        except UnicodeError:
            raise NotTextError(encoding, held) from None
        while len(held) >= size or (held and not block):
            yield held[:size]
            held = held[size:]
        if not block:
            return


def _identified(stream: BinaryIO) -> tuple[str, BinaryIO]:
    """The form of a stream that need not be seekable, and the same bytes from their start."""
    start = stream.read(SIGNATURE_BYTES)
    return form_of(start), cast(BinaryIO, _Resumed(start, stream))


class _Resumed(io.RawIOBase):
    def __init__(self, start: bytes, rest: BinaryIO) -> None:
        self._start, self._rest = start, rest

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        start, self._start = self._start[:size], self._start[size:]
        return start + self._rest.read(size - len(start))
