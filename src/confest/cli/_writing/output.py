"""Where a result goes: the terminal, a pipe or a file."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from confest._support.files import draft_of
from confest.cli._writing import formats
from confest.cli._writing.terminal import reporting_a_closed_pipe
from confest.cli._writing.values import Table
from confest.cli._writing.view import show

STREAM_FORMATS = ("table", "csv", "json", "jsonl")
JSON_FORMATS = ("json", "jsonl")
FILE_SUFFIXES = tuple(f".{form}" for form in formats.WRITERS)
PLOT_CREATOR = "confest --plot"  # in a picture's metadata, so that a later run may replace it


def emit(
    tables: Iterable[Table],
    output: Path | None,
    stream_format: str | None,
    *,
    essential: Iterable[str] = (),
    shown_rows: int | None = None,
) -> None:
    """Write a table that arrives in one or more parts. The keywords are those of `show`."""
    form = chosen_format(output, stream_format)
    if form == "table":
        show(tables, set(essential), shown_rows)
    else:
        with destination(output) as file:
            formats.WRITERS[form](tables, file)


def chosen_format(output: Path | None, stream_format: str | None, piped: str = "csv") -> str:
    """A file's extension decides, then --format, then whether a person is reading."""
    if output:
        suffix = output.suffix.lower()  # A pipe or a device need not have one.
        return suffix[1:] if suffix in FILE_SUFFIXES else stream_format or piped
    if sys.stdout is None:
        raise OSError("standard output is closed; give --output")
    return stream_format or ("table" if sys.stdout.isatty() else piped)


@contextmanager
def destination(output: Path | None) -> Iterator[BinaryIO]:
    """The file to write, or standard output. Text goes into it by `write_text`."""
    if output:
        with draft_of(output) as file:
            yield file
    else:
        with reporting_a_closed_pipe():
            yield sys.stdout.buffer
            sys.stdout.flush()
