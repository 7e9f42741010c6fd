"""The arguments that say which text to read, and how."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import click

from confest.cli._commands import options

texts = click.argument(
    "texts",
    nargs=-1,
    metavar="[TEXT]...",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True),
    callback=lambda ctx, param, names: names or ("-",),
)
characters = click.option(
    "--characters",
    is_flag=True,
    help="Take each character as a token, and <space> for the gap between words.",
)


def refuse_to_overwrite(inputs: Iterable[str], output: Path | None) -> None:
    """Stop if the output is one of these files, or the one redirected to standard input."""
    for name in inputs:
        options.refuse_to_overwrite(name, output)
        if name == "-" and output and output.is_file() and sys.stdin:
            with suppress(OSError):  # It need not have a descriptor.
                if os.path.samestat(os.fstat(sys.stdin.fileno()), output.stat()):
                    raise click.UsageError("--output is the input file; choose another name")
