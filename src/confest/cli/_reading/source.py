"""The user's file as bytes. Its name is always a local path, or - for standard input."""

import io
import os
import re
import shutil
import stat
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO

from confest._support.unpacking import Counted
from confest.cli._reading.decoding import HOLDS_NUL, text_blocks

if TYPE_CHECKING:
    import pyarrow as pa

SEPARATORS = ",;\t|"
_COMMENTS = rb"(\s*(#|//).*\n)*"  # JSON has none, and its parser says so
_JSON = _COMMENTS + rb'\s*(\[\s*)?(\{\s*\}[\s,]*)*\{\s*"(\\.|[^"\\])*"\s*:'  # to the first name

TELLING_BYTES = 1 << 20  # enough to unpack the first block of bzip2

_KINDS = {
    "parquet": rb"PAR1[^ -~]",
    "feather": rb"ARROW1\0\0",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
}


@dataclass(frozen=True)
class FileOptions:
    """What the user says of a file's form. `totals` is keep or drop.

    `verbatim` is for documents, whose text is not tidied as a label is, and holds no margins.
    """

    encoding: str = "utf-8"
    separator: str | None = None
    sheet: str | None = None
    totals: str | None = None
    missing: tuple[str, ...] = ()  # more ways to write a missing value
    quoting: str | None = None  # csv or none
    unit: str | None = None
    empty: str | None = None
    verbatim: bool = False
    keep_types: bool = False  # for rows that go back into Parquet, with their metadata


def standard_input() -> BinaryIO:
    if sys.stdin is None or sys.stdin.isatty():
        raise ValueError("nothing is piped to standard input; give a file in place of -")
    return sys.stdin.buffer


def kind_of(head: bytes, encoding: str) -> str:
    """The form of a file that begins so: text, json, parquet, feather or workbook."""
    for kind, start in _KINDS.items():
        if re.match(start, head):
            return kind
    return "json" if re.match(_JSON, first_text(head, encoding) or b"") else "text"


def first_text(head: bytes, encoding: str) -> bytes | None:
    with suppress(ValueError):  # the reader of text reports it, with its place
        return next(text_blocks(io.BytesIO(head), encoding, 1 << 12), b"")
    return None


class Source:
    """A file that can be read more than once. `opened` is the file, if its reading has begun."""

    def __init__(self, name: str, options: FileOptions, opened: Counted | None = None) -> None:
        self.name, self.encoding = name, options.encoding
        self._copy: pa.NativeFile | None = None
        if name == "-":
            self._keep_copy(opened or standard_input())
        elif not stat.S_ISREG(os.stat(name).st_mode):
            with opened or open(name, "rb") as pipe:
                self._keep_copy(pipe)
        with self.open() as file:
            self.size: int = file.size()  # a log may grow between two readings
            self.kind = kind_of(file.read_at(min(TELLING_BYTES, self.size), 0), self.encoding)
        self.typed = self.kind not in ("text", "workbook")
        if options.sheet is not None and self.kind != "workbook":
            raise ValueError("--sheet is for a workbook, and this file is not one; leave it out")

    def _keep_copy(self, pipe: BinaryIO | Counted) -> None:
        import pyarrow as pa

        copy = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as this object)
        weakref.finalize(self, copy.close)
        shutil.copyfileobj(pipe, copy)
        self._copy = pa.PythonFile(copy, "r")

    @contextmanager
    def open(self) -> Iterator["pa.NativeFile"]:
        """The stored bytes, to be read by position."""
        import pyarrow as pa

        with ExitStack() as stack:
            yield self._copy or stack.enter_context(pa.OSFile(os.fsencode(self.name)))

    def blocks(self, size: int) -> Iterator[tuple[bytes, int]]:
        """The text in UTF-8, `size` bytes at a time, and how much of the file has been read."""
        with self.open() as file:
            stored = Counted(file.get_stream(0, self.size))  # with a position of its own
            for block in text_blocks(stored, self.encoding, size):
                yield block, stored.done

    def text(self) -> str:
        """All of a text file, with every kind of line end turned into a newline."""
        text = b"".join(block for block, _ in self.blocks(1 << 22)).decode()
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise ValueError(f"line {line} {HOLDS_NUL}")
        if text.startswith("```"):
            raise ValueError("line 1 opens a Markdown fence; delete it, and the line that ends it")
        return text
