"""Opening the user's file. Its name is always a local path, or - for standard input."""

import io
import sys
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class FileOptions:
    """What the user says of a file's form."""

    encoding: str = "utf-8"
    separator: str | None = None
    sheet: str | None = None


class Source:
    """A file that can be read more than once. Its `kind` is text, parquet or workbook."""

    def __init__(self, name: str, options: FileOptions) -> None:
        self._file, self._encoding = open_source(name), options.encoding
        self.kind = "parquet" if is_parquet(self._file) else "text"

    def text(self) -> str:
        """All of a text file, with every kind of line end turned into a newline."""
        self._file.seek(0)
        return read_text(pa.BufferReader(self._file.read_buffer()), self._encoding)


def open_source(name: str) -> pa.NativeFile:
    """A seekable stream of the file's bytes."""
    if name == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise ValueError("nothing is piped to standard input; give a file in place of -")
        return pa.BufferReader(sys.stdin.buffer.read())
    return pa.BufferReader(Path(name).read_bytes())


def is_parquet(source: pa.NativeFile) -> bool:
    """Whether the stream starts as Parquet does: its magic word, then a binary header."""
    start: bytes = source.read_at(min(5, source.size()), 0)
    return start.startswith(b"PAR1") and not start[4:].decode("latin-1").isprintable()


def read_text(source: pa.NativeFile, encoding: str) -> str:
    """The stream as text, with every kind of line end turned into a newline."""
    remedy = (
        "name its encoding with --encoding (often cp1252 or utf-16), "
        "or save it as CSV if it is a workbook or an archive"
    )
    try:
        text = io.TextIOWrapper(source, encoding=encoding).read()
    except LookupError:
        raise ValueError(f"--encoding {encoding!r} is not a known text encoding") from None
    except UnicodeError:
        raise ValueError(f"the file is not {encoding} text; {remedy}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(f"line {line} holds a NUL character; remove it, or {remedy}")
    text = text.removeprefix("\ufeff")
    if text.startswith("```"):  # pasted from Markdown; an empty line keeps the rows' numbers
        text = "\n" + text.partition("\n")[2].rstrip().removesuffix("```")
    return text
