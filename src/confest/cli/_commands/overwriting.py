"""Which existing files a command may replace: never an input, and by default only its own kind."""

import csv
import json
import os
import re
import stat
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import wraps
from pathlib import Path
from typing import IO, Any

import click

from confest._support.files import is_stream
from confest.cli._commands.termination import unwinding_on_termination
from confest.cli._writing.output import PLOT_CREATOR
from confest.cli._writing.reports import is_report, is_report_name
from confest.cli._writing.workbook import AUTHOR

# Whether a file is an earlier result of the command.
IsResult = Callable[[Path], bool]

_AFTER_SCORE = re.compile("estimate|lower|upper|prior_.+|probability|q_value|rank_low|rank_high")


def replaces(is_result: IsResult) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add --force to a command, and check --output and --plot before it does any work."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def checked(force: bool, **given: Any) -> None:
            inputs = _inputs(click.get_current_context())
            read = [_regular(source) for source in inputs]
            if not given["output"] and _is_among(sys.stdout, read):
                raise click.UsageError("standard output is an input file; choose another")
            is_output = is_report if is_report_name(given["output"]) else is_result
            for option, is_own in ("output", is_output), ("plot", _is_plot):
                if (path := given.get(option)) is None:
                    continue
                if _is_among(path, read):
                    raise click.UsageError(f"--{option} is the input file; choose another name")
                if not force and _holds_data(path) and not is_own(path):
                    raise _not_a_result(option, path)
            writes = given["output"] or given.get("plot")
            with unwinding_on_termination() if writes else nullcontext():
                command(**given)

        help = "Replace a file even if it is not an earlier result of this command."
        return click.option("--force", is_flag=True, help=help)(checked)

    return decorate


def table_with(*names: str) -> IsResult:
    """A result is known by these columns."""
    return lambda path: set(names) <= set(_header(path))


def is_ranking(path: Path) -> bool:
    return [name for name in _header(path) if not _AFTER_SCORE.fullmatch(name)][-1:] == ["score"]


def refuse_sibling(output: Path | None, input_columns: Callable[[], Sequence[str]]) -> None:
    """Data may end in a score, as a ranking does, but then it has the columns of the input."""
    force = click.get_current_context().params["force"]
    if output and not force and _holds_data(output) and {*_header(output)} == {*input_columns()}:
        raise _not_a_result("output", output)


def _not_a_result(option: str, path: Path) -> click.UsageError:
    return click.UsageError(
        f"--{option} would replace {str(path)!r}, which does not look like a result of this "
        "command; choose another name, or give --force"
    )


def _header(path: Path) -> list[str]:
    """The header of a file in one of the forms that --output writes, or else nothing."""
    suffix = path.suffix.lower()
    with suppress(OSError, ValueError, csv.Error):
        if suffix == ".xlsx":
            return _workbook_header(path)
        if suffix == ".parquet":
            import pyarrow.parquet as pq

            with path.open("rb") as stored:
                return list(pq.read_schema(stored).names)
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            if suffix == ".csv":
                return next(csv.reader(file), [])
            if suffix == ".json" and file.read(3) == "[\n{":
                return list(json.loads("{" + file.readline().rstrip(",\n")))
            if suffix == ".jsonl" and file.read(1) == "{":
                return list(json.loads("{" + file.readline()))
    return []


def _workbook_header(path: Path) -> list[str]:
    """Nothing once another program has saved the workbook, since it may then hold a user's work."""
    from html import unescape
    from zipfile import BadZipFile, ZipFile
    from zlib import error as zlib_error

    with suppress(BadZipFile, KeyError, RuntimeError, zlib_error), ZipFile(path) as book:
        about = book.open("docProps/core.xml").read(1 << 12).decode()
        if f"{AUTHOR}</dc:creator><cp:lastModifiedBy>{AUTHOR}<" in about:
            start = book.open("xl/worksheets/sheet1.xml").read(1 << 22).partition(b"</row>")[0]
            return list(map(unescape, re.findall("<is><t[^>]*>([^<]*)", start.decode())))
    return []


def is_output_a_file() -> bool:
    return _regular(sys.stdout) is not None


def _is_plot(path: Path) -> bool:
    return PLOT_CREATOR.encode() in path.read_bytes()


def _inputs(ctx: click.Context) -> list[Path | IO[str]]:
    """The value of every argument or option that names a file to read."""
    found: list[Path | IO[str]] = []
    for param in ctx.command.params:
        kind, value = param.type, ctx.params.get(str(param.name))
        if isinstance(kind, click.Path) and kind.exists and value:
            names = value if isinstance(value, tuple) else [value]
            found += [sys.stdin if kind.allow_dash and n == "-" else Path(n) for n in names]
    return found


def _regular(file: Path | IO[str] | None) -> os.stat_result | None:
    """What lies behind a name, a link or a redirection, unless it is a pipe or a terminal."""
    with suppress(OSError):  # It need not exist, or have a descriptor.
        if file is not None:
            status = os.stat(file if isinstance(file, Path) else file.fileno())
            return status if stat.S_ISREG(status.st_mode) else None
    return None


def _is_among(file: Path | IO[str], others: Sequence[os.stat_result | None]) -> bool:
    status = _regular(file)
    return bool(status and any(other and os.path.samestat(status, other) for other in others))


def _holds_data(path: Path) -> bool:
    """An empty file has nothing to lose, and neither has JSON of no rows."""
    if not path.is_file() or is_stream(path):
        return False
    with path.open("rb") as file:
        return file.read(4) not in (b"", b"[]\n")
