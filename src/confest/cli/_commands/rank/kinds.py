"""Which kind of count the options describe, and in which columns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import click

from confest._inputs.scales import check_level_count, checked_values
from confest.cli._commands import options
from confest.cli._commands.rank.subjects import EXPOSURES, RATES, RATINGS, Subject
from confest.cli._reading import rates, ratings, trials
from confest.cli._reading.count_reader import CountReader
from confest.cli._reading.reader import TableReader

# The options of each kind, in the order in which its reader expects their columns.
_READERS: dict[tuple[str, ...], tuple[Subject, Callable[..., CountReader]]] = {
    ("trials", "successes"): (RATES, trials.Successes),
    ("failures", "successes"): (RATES, trials.Votes),
    ("trials", "rate"): (RATES, rates.Rates),
    ("successes",): (RATES, trials.Events),
    ("exposure", "events"): (EXPOSURES, trials.Exposures),
    ("ratings",): (RATINGS, ratings.Levels),
    ("rating",): (RATINGS, ratings.Log),
}
_LOGS = [("successes",), ("rating",)]
_DENOMINATORS = ("trials", "exposure")
_REMEDY = (
    "give --trials with --successes or --rate; --successes with --failures; --exposure with "
    "--events; --ratings; or, for a log with one trial or rating in each row, --successes with "
    "--by or --rating with --by"
)
_RATES_REMEDY = (
    "give --trials with --successes or --rate; --successes with --failures; or, for a log with one "
    "trial in each row, --successes alone"
)


def _parse_levels(text: str) -> list[str]:
    names = options.split_names(text)
    if len(names) < 2:
        raise click.BadParameter(
            "name a column for each level, as in one,two,three; "
            "for one rating in each row, give --rating with --by"
        )
    check_level_count(len(names), "it")
    return names


rate_options = options.together(
    options.column("--trials", help="The column of trials."),
    options.column(
        "--successes",
        help="The column of successes. Alone, it is a log with one trial in each row: 1 or 0.",
    ),
    options.column("--failures", help="The column of failures, in place of --trials."),
    options.column("--rate", help="A column such as 0.333 or 33.3%, in place of --successes."),
)
kind_options = options.together(
    rate_options,
    options.column("--exposure", help="The column of exposure, such as hours or expected deaths."),
    options.column("--events", help="The column of events, which may exceed --exposure."),
    options.column("--rating", help="With --by, the column that has one rating in each row."),
    click.option(
        "--ratings",
        metavar="COLUMN,COLUMN,...",
        callback=options.parsed_by(_parse_levels),
        help="The columns that count each level of a rating, lowest first.",
    ),
    click.option(
        "--values",
        metavar="V,V,...",
        callback=options.parsed_by(lambda text: checked_values(options.split_numbers(text))),
        help="What each column of --ratings is worth, or the whole scale of --rating.",
    ),
)


@dataclass(frozen=True)
class Kind:
    """The columns to look for, and how to read a table that has them as its first names.

    The text of those in `replaced` gives way to numbers in the result.
    """

    subject: Subject
    columns: list[str]
    outcomes: list[str]
    replaced: list[str]
    reader: Callable[[TableReader, str | None, bool], CountReader]


def choose_rates(given: Mapping[str, Any]) -> Kind:
    """The kind for a command that has only `rate_options`, and always sums its rows."""
    return choose_kind(given, True, "compare", _RATES_REMEDY)


def choose_kind(
    given: Mapping[str, Any], grouped: bool, verb: str = "rank", remedy: str = _REMEDY
) -> Kind:
    """The kind that takes exactly the options that were given."""
    typed = {
        name: column
        for kind in _READERS
        for name in kind
        if (column := given.get(name)) is not None
    }
    for names, (subject, read) in _READERS.items():
        if set(names) == set(typed) and (grouped or names not in _LOGS):
            subject.refuse_foreign_options()
            if levels := typed.get("ratings"):
                values = ratings.values_of_levels(levels, given["values"])
                return Kind(subject, levels, levels, levels, partial(read, values=values))
            outcomes = [typed[name] for name in names if name not in _DENOMINATORS]
            scale = {"values": given["values"]} if subject is RATINGS else {}
            columns = [typed[name] for name in names]
            replaced = [typed[name] for name in names if name != "rate"]
            return Kind(subject, columns, outcomes, replaced, partial(read, **scale))
    flags = " and ".join(f"--{name}" for name in typed)
    fault = (
        f"cannot {verb} by {flags}{' alone' * (len(typed) == 1)}" if typed else "name the counts"
    )
    raise click.UsageError(f"{fault}: {remedy}")
