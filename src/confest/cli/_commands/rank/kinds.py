"""Which kind of count the options describe, and in which columns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import click

from confest.cli._commands import options
from confest.cli._reading import counts
from confest.cli._reading.sheet import Sheet

# The options of each kind, in the order in which its reader expects their columns.
_READERS = {
    ("trials", "successes"): counts.read_successes,
    ("failures", "successes"): counts.read_votes,
    ("trials", "rate"): counts.read_rates,
    ("successes",): counts.read_events,
}
_REMEDY = (
    "give --trials with --successes or --rate; or --successes with --failures; "
    "or, for a log with one trial in each row, --successes with --by"
)

kind_options = options.together(
    options.column("--trials", help="The column of trials."),
    options.column(
        "--successes",
        help="The column of successes. Alone with --by, each row is one trial: 1 or 0.",
    ),
    options.column("--failures", help="The column of failures, in place of --trials."),
    options.column("--rate", help="A column such as 0.333 or 33.3%, in place of --successes."),
)


@dataclass(frozen=True)
class Kind:
    """The columns to look for, and how to read a sheet that has them as its first names."""

    columns: list[str]
    outcomes: list[str]
    read: Callable[[Sheet, str | None, bool], counts.Counts]


def choose_kind(given: Mapping[str, str | None], grouped: bool) -> Kind:
    """The kind that takes exactly the options that were given."""
    typed = {
        name: column for kind in _READERS for name in kind if (column := given[name]) is not None
    }
    for names, read in _READERS.items():
        if set(names) == set(typed) and (grouped or read is not counts.read_events):
            outcomes = [typed[name] for name in names if name != "trials"]
            return Kind([typed[name] for name in names], outcomes, read)
    flags = " and ".join(f"--{name}" for name in typed)
    fault = f"cannot rank by {flags}{' alone' * (len(typed) == 1)}" if typed else "name the counts"
    raise click.UsageError(f"{fault}: {_REMEDY}")
