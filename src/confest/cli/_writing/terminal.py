"""Notes and progress, and users' text kept from acting as control codes."""

import errno
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import BinaryIO

import click

SHOWN_ROWS = 25

# Control codes, and the marks that reverse the direction of the text after them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_UNPRINTABLE_IN_LINES = re.compile(rf"(?![\t\n]|\r\n){_UNPRINTABLE.pattern}")
_CLOSED_PIPE = errno.EINVAL if sys.platform == "win32" else errno.EPIPE


def printable(text: str) -> str:
    """The text with its control codes spelled out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def write_text(data: bytes, file: BinaryIO) -> None:
    """Write whole characters of UTF-8. Control codes reach a terminal as JSON's escapes."""
    if file.isatty():
        text = str(data, "utf-8", "backslashreplace")
        data = _UNPRINTABLE_IN_LINES.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode()
    file.write(data)


def note(message: str) -> None:
    """Tell the user something on standard error, where it stays out of the result."""
    click.echo(f"Note: {printable(message)}.", err=True)


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    """Show each different warning once, without the source line that means nothing to a user."""
    note_once = cache(note)

    def show_once(message: Warning | str, *details: object, **more: object) -> None:
        note_once(" ".join(str(message).split()).removesuffix("."))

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
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda **changes: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    parts = "{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    bar = Progress(*parts, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(stage, total=None)
    with bar:
        yield lambda **changes: bar.update(task, **changes)
