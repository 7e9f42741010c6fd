"""What a person reads: tables, notes and progress. Users' text is never markup or control codes."""

import errno
import math
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext

import click
import pyarrow as pa
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

SHOWN_ROWS = 25

# Control codes, and the marks that reverse the direction of the text after them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_CLOSED_PIPE = errno.EINVAL if sys.platform == "win32" else errno.EPIPE
_GAP = 2
_WRAPPED_WIDTH = 12  # text may be folded to this, to make room for another column


def printable(text: str) -> str:
    """The text with its control codes spelled out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def note(message: str) -> None:
    """Tell the user something on standard error, where it stays out of the result."""
    click.echo(f"Note: {printable(message)}.", err=True)


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    """Show each different warning once, without the source line that means nothing to a user."""
    shown = set()

    def show_once(message: Warning | str, *details: object, **more: object) -> None:
        text = " ".join(str(message).split()).removesuffix(".")
        if text not in shown:
            shown.add(text)
            note(text)

    with warnings.catch_warnings(action="always", category=UserWarning):
        warnings.showwarning = show_once
        yield


@contextmanager
def reporting_a_closed_pipe() -> Iterator[None]:
    """Raise BrokenPipeError when the reader of standard output has left, on Windows too."""
    try:
        yield
    except OSError as error:
        if error.errno != _CLOSED_PIPE:
            raise
        raise BrokenPipeError(errno.EPIPE, "Broken pipe") from error


@contextmanager
def progress(stage: str) -> Iterator[Callable[..., None]]:
    """Show that work goes on, if standard error is a terminal.

    Yields a function that takes a new `description`, or the work `completed` of a `total`.
    """
    bar = Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task(stage, total=None)
    with bar if sys.stderr and sys.stderr.isatty() else nullcontext():
        yield lambda **changes: bar.update(task, **changes)


def show(pieces: Iterable[pa.Table], essential: set[str], shown_rows: int | None) -> None:
    """Print the first rows, with as many columns as fit. A number is never cut short."""
    kept = []
    for piece in pieces:
        kept.append(piece)
        if shown_rows is not None and sum(map(len, kept)) > shown_rows:
            break
    table = pa.concat_tables(kept)
    cells = {name: _format(table[name][:shown_rows].to_pylist()) for name in table.column_names}
    numeric = {
        field.name
        for field in table.schema
        if pa.types.is_integer(field.type) or pa.types.is_floating(field.type)
    }
    widths = {}
    for name, column in cells.items():
        width = max(map(cell_len, [printable(name), *column]))
        widths[name] = _GAP + (width if name in numeric else min(width, _WRAPPED_WIDTH))

    console = Console()
    chosen = essential or set(cells)
    needed = sum(widths[name] for name in chosen)
    for name in cells:
        if name not in chosen and needed + widths[name] <= console.width + _GAP:
            chosen, needed = chosen | {name}, needed + widths[name]
    console.size = (max(console.width, needed - _GAP), console.height)

    view = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    names = [name for name in cells if name in chosen]
    for name in names:
        view.add_column(
            Text(printable(name)),
            justify="right" if name in numeric else "left",
            no_wrap=name in numeric,
            overflow="fold",
        )
    for row in zip(*(cells[name] for name in names), strict=True):
        view.add_row(*map(Text, row))
    with reporting_a_closed_pipe():
        console.print(view)

    if shown_rows is not None and len(table) > shown_rows:
        note(f"these are the first {shown_rows:,} rows; --output or a pipe gets them all")
    if hidden := len(cells) - len(names):
        note(f"{hidden} more column(s) do not fit; --output or a pipe gets them all")


def _format(values: list[object]) -> list[str]:
    """A column as text. Its floats share a number of decimals, so that the points line up."""
    sizes = [abs(v) for v in values if isinstance(v, float) and math.isfinite(v) and v]
    decimals = 4 if min(sizes, default=0) >= 1 else 5
    if any(1e-4 <= size < 1e-3 for size in sizes):
        decimals = 6  # three significant digits

    def cell(value: object) -> str:
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return ""
        if isinstance(value, float):
            # Too near 0 or 1 for the decimals to tell it from them.
            if 0 < abs(value) < 1e-4:
                return f"{value:.2e}"
            return f"{value:.12g}" if 0 < 1 - value < 1e-4 else f"{value:.{decimals}f}"
        return printable(", ".join(map(str, value)) if isinstance(value, list) else str(value))

    return list(map(cell, values))
