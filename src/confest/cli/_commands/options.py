"""Options that several commands share."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from confest._inputs.numbers import MOST_TRIALS
from confest._inputs.parameters import checked_alpha
from confest._support.extras import require
from confest._support.files import is_stream
from confest.cli._reading.marks import AMBIGUOUS
from confest.cli._writing.output import FILE_SUFFIXES, STREAM_FORMATS
from confest.cli._writing.reports import REPORT_SUFFIX, is_report_name

Command = TypeVar("Command", bound=Callable[..., Any])

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


def float_or_nan(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


@contextmanager
def as_bad_parameter(flag: str) -> Iterator[None]:
    """Report a ValueError as a fault in what was typed for this option."""
    try:
        yield
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint=repr(flag)) from None


def parsed_by(parse: Callable[[Any], object]) -> Callable[..., object]:
    """A callback for an option that may be left out. A ValueError is a fault in what was typed."""

    def callback(ctx: click.Context, param: click.Parameter, text: Any) -> object:
        with as_bad_parameter(param.opts[0]):
            return None if text is None else parse(text)

    return callback


def split_names(text: str) -> list[str]:
    """Columns typed as a row of CSV."""
    from confest.cli._reading.delimited import split_rows  # which loads Arrow

    try:
        return next(split_rows(text, ","), [""])
    except ValueError:
        raise click.BadParameter('a quote (") is not closed; close it or remove it') from None


def split_numbers(text: str) -> list[float]:
    """Numbers typed with commas between them."""
    numbers = list(map(float_or_nan, text.split(",")))
    if any(map(math.isnan, numbers)):
        raise ValueError(f"{text!r} is not numbers with commas between them, such as 0.5,1")
    return numbers


def parse_count(ctx: click.Context, param: click.Parameter, text: str) -> float:
    """A count typed as an argument, as an int when it is whole."""
    if re.match(AMBIGUOUS, text):
        whole, fraction = re.split("[.,]", text)
        raise click.BadParameter(
            f"{text!r} is ambiguous; write {whole}{fraction} or {whole}.{fraction}0"
        )
    count = int(text) if text.isdecimal() else float_or_nan(text)
    if not 0 <= count <= MOST_TRIALS:
        raise click.BadParameter(f"{text!r} is not a count; give a number from 0 to 2**53")
    return int(count) if count == int(count) else count


def _parse_alpha(text: str) -> float:
    level = float_or_nan(text)
    if not 0 <= level <= 1:
        raise click.BadParameter(f"{text!r} is not a level from 0.5 to 1; write 95% as 0.95")
    return checked_alpha(level)


def beta_shapes(text: str) -> tuple[float, float]:
    """The shapes of a beta prior typed as A,B."""
    shapes = [float_or_nan(shape) for shape in text.split(",")]
    if len(shapes) != 2 or not all(0 < shape < math.inf for shape in shapes):
        raise ValueError(f"{text!r} is not two positive shapes, such as 0.5,0.5")
    return shapes[0], shapes[1]


def _parse_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, UnicodeError):
        raise ValueError(f"{name!r} is not a known text encoding") from None
    return name


def _parse_separator(text: str) -> str:
    separator = _NAMED_SEPARATORS.get(text.lower(), text)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise click.BadParameter(f"{text!r} is not 'tab', 'space' or one character such as ';'")
    return separator


def _destination(*names: str, suffixes: tuple[str, ...], help: str) -> Callable[[Command], Command]:
    """An option for a file to write, checked before any work is done."""

    def check(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
        if path is None:
            return None
        if path.suffix.lower() not in suffixes:
            if suffixes != _PLOT_SUFFIXES and is_stream(path):
                if ctx.params.get("stream_format") == "table":
                    raise click.BadParameter("only standard output takes --format table")
                return path
            raise click.BadParameter(f"{str(path)!r} must end in one of {', '.join(suffixes)}")
        if not path.parent.is_dir():
            raise click.BadParameter(f"the folder {str(path.parent)!r} does not exist")
        if suffixes == _PLOT_SUFFIXES:
            require("matplotlib", extra="plot")
        elif ctx.params.get("stream_format") not in (None, path.suffix[1:].lower()):
            raise click.BadParameter("the extension decides the format; leave out --format")
        elif path.suffix.lower() == ".xlsx":
            require("xlsxwriter", extra="cli")
        elif is_report_name(path):
            require("jinja2", "matplotlib", extra="report")
        return path

    kind = click.Path(dir_okay=False, readable=False, writable=True, path_type=Path)
    return click.option(*names, type=kind, callback=check, help=f"{help} ({', '.join(suffixes)}).")


def together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several options as one decorator, listed by --help in this order."""
    return lambda command: reduce(lambda inner, add: add(inner), reversed(decorators), command)


def column(*names: str, help: str, multiple: bool = False) -> Callable[[Command], Command]:
    """An option that names a column."""
    help += " May be repeated." if multiple else ""
    return click.option(*names, metavar="COLUMN", multiple=multiple, help=help)


def whole_number(
    name: str, *, help: str, default: int | None = None, least: int = 1, metavar: str = "N"
) -> Callable[[Command], Command]:
    kind = click.IntRange(min=least)
    return click.option(name, type=kind, default=default, metavar=metavar, help=help)


def level(meaning: str) -> Callable[[Command], Command]:
    """The --alpha option."""
    help = f"Confidence level: {meaning}."
    return click.option(
        "--alpha", default="0.99", metavar="LEVEL", callback=parsed_by(_parse_alpha), help=help
    )


def refuse_swapped(n: float, x: float, first: str = "N", second: str = "X") -> None:
    """Stop at more successes than trials, typed as the arguments with these names."""
    if x > n:
        raise click.UsageError(
            f"{x} successes in {n} trials: are {first} and {second} swapped? {first} comes first"
        )


def is_given(name: str) -> bool:
    """Whether the user typed this option, even with its default value."""
    source = click.get_current_context().get_parameter_source(name)
    return source not in (None, ParameterSource.DEFAULT)


files = click.argument(
    "files",
    nargs=-1,
    required=True,
    metavar="FILE...",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True),
)
totals = click.option(
    "--totals",
    type=click.Choice(["keep", "drop"], case_sensitive=False),
    help="Keep the rows that may be totals, or leave them out.",
)
missing = click.option(
    "--missing", metavar="TEXT", multiple=True, help="A cell that means no value, such as Unknown."
)
sheet = click.option(
    "--sheet", metavar="NAME", help="The sheet of a workbook, if several could hold the table."
)
alpha = level("the probability that the rate is above its lower bound")
prior = click.option(
    "--prior",
    default="1,1",
    metavar="A,B",
    callback=parsed_by(beta_shapes),
    help="Shapes of the beta prior.",
)
encoding = click.option(
    "--encoding",
    default="utf-8",
    metavar="NAME",
    callback=parsed_by(_parse_encoding),
    help="Encoding of a text file, such as cp1252.",
)
quoting = click.option(
    "--quoting",
    type=click.Choice(["csv", "none"]),
    help='Whether quotes (") in a text file enclose cells, as in CSV, or are text like any other.',
)
separator = click.option(
    "--separator",
    metavar="CHAR",
    callback=parsed_by(_parse_separator),
    help="What separates cells: a character, 'tab' or 'space'. Found from the file if not given.",
)
decimal = click.option(
    "--decimal",
    type=click.Choice([".", ","]),
    help="The file's decimal mark. Needed for numbers such as 1,200 or 1.200.",
)
stream_format = click.option(
    "--format",
    "stream_format",
    type=click.Choice(STREAM_FORMATS, case_sensitive=False),
    is_eager=True,  # so that --output can check it
    help="Format of standard output. A terminal gets a table, and a pipe gets CSV.",
)
output = _destination("--output", "-o", suffixes=FILE_SUFFIXES, help="Write the result to a file")
output_or_report = _destination(
    "--output",
    "-o",
    suffixes=(*FILE_SUFFIXES, REPORT_SUFFIX),
    help="Write the result to a file, or a report for a browser",
)
plot = _destination("--plot", suffixes=_PLOT_SUFFIXES, help="Draw the best rows with intervals")
