"""The group of commands, and how their failures reach the user."""

from typing import Any

import click
import pyarrow as pa

from confest import __version__
from confest.cli._commands.bound import bound
from confest.cli._commands.compare import compare
from confest.cli._commands.demo import demo
from confest.cli._commands.rank import rank
from confest.cli._commands.rules import rules
from confest.cli._commands.table import table
from confest.cli._writing.terminal import printable, warnings_as_notes


class _Commands(click.Group):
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
            reason = str(error) or "out of memory; use a smaller input, or ask for less with --top"
            raise click.ClickException(reason) from error
        except (ValueError, OSError, ImportError, pa.ArrowException) as error:
            raise click.ClickException(printable(str(error))) from error


@click.group(
    cls=_Commands,
    commands=[bound, compare, table, rank, rules, demo],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__)
def app() -> None:
    """Conservative probabilities from sparse counts.

    A terminal gets a readable table, and a pipe gets CSV.
    """
