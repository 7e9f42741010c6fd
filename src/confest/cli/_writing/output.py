"""Where a result goes: the terminal, a pipe or a file."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from confest._support.files import draft_of
from confest.cli._writing.small_table import show_numbers, write_numbers
from confest.cli._writing.terminal import harmless, reporting_a_closed_pipe

if TYPE_CHECKING:
    import pyarrow as pa

STREAM_FORMATS = ("table", "csv", "json")
FILE_SUFFIXES = (".csv", ".json", ".parquet")
PLOT_CREATOR = "confest --plot"  # in a picture's metadata, so that a later run may replace it


def emit(
    tables: Iterable["pa.Table"],
    output: Path | None,
    stream_format: str | None,
    *,
    essential: Iterable[str] = (),
    shown_rows: int | None = None,
) -> None:
    """Write a table that arrives in one or more batches.

    A readable table stops after `shown_rows`, and drops columns that don't fit unless `essential`.
    """
    form = chosen_format(output, stream_format)
    if form == "table":
        from confest.cli._writing.view import show

        show(tables, set(essential), shown_rows)
    else:
        from confest.cli._writing.formats import write

        with destination(output) as file:
            write(tables, form, file)


def emit_numbers(
    columns: Mapping[str, list[float]], output: Path | None, stream_format: str | None
) -> None:
    """Write a few numbers as `emit` would, in less time than Arrow and Rich take to load."""
    form = chosen_format(output, stream_format)
    if form == "table":
        show_numbers(columns)
    elif form == "parquet":
        import pyarrow as pa

        emit([pa.table(columns)], output, stream_format)
    else:
        with destination(output) as file:
            write_numbers(columns, form, file)


def chosen_format(output: Path | None, stream_format: str | None) -> str:
    """A file's extension decides, then --format, then whether a person is reading."""
    if output:
        suffix = output.suffix.lower()  # A pipe or a device need not have one.
        return suffix[1:] if suffix in FILE_SUFFIXES else stream_format or "csv"
    if sys.stdout is None:
        raise OSError("standard output is closed; give --output")
    return stream_format or ("table" if sys.stdout.isatty() else "csv")


@contextmanager
def destination(output: Path | None) -> Iterator[BinaryIO]:
    """The file to write, or standard output."""
    if output:
        with draft_of(output) as file:
            yield harmless(file)
    else:
        with reporting_a_closed_pipe():
            yield harmless(sys.stdout.buffer)
            sys.stdout.flush()
