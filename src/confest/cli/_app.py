"""The group of commands, and how their failures reach the user."""

from collections import UserDict
from importlib import import_module
from typing import Any

import click

from confest import __version__
from confest._frames.columns import imported_types
from confest.cli._commands.repeats import StrictGroup
from confest.cli._writing.terminal import printable, warnings_as_notes

_COMMANDS = ("bound", "compare", "experiment", "table", "rank", "rules", "ngram", "demo")


class _LazyCommands(UserDict[str, Any]):
    """A command's module is imported when it is looked up, so none pays for another's libraries."""

    def __getitem__(self, name: str) -> Any:
        return self.data[name] or getattr(import_module(f"confest.cli._commands.{name}"), name)


class _Commands(StrictGroup):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings_as_notes():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click leaves quietly.
        except KeyboardInterrupt:
            click.echo("Stopped.", err=True)
            ctx.exit(130)
        except MemoryError as error:
            top = "" if ctx.invoked_subcommand == "ngram" else ", or ask for less with --top"
            reason = str(error) or f"out of memory; use a smaller input{top}"
            raise click.ClickException(reason) from error
        except Exception as error:
            arrow_errors = imported_types("pyarrow", "ArrowException")
            if not isinstance(error, (ValueError, OSError, ImportError, *arrow_errors)):
                raise
            raise click.ClickException(printable(str(error))) from error


@click.group(
    cls=_Commands,
    commands=_LazyCommands(dict.fromkeys(_COMMANDS)),
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__)
def app() -> None:
    """Conservative probabilities from sparse counts.

    A terminal gets a readable table, and a pipe gets CSV.
    """
