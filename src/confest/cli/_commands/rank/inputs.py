"""The options that say how to read files of counts, and the scan that follows them."""

from collections.abc import Callable, Mapping
from typing import Any

import click

from confest.cli._commands import options
from confest.cli._commands.overwriting import refuse_sibling
from confest.cli._commands.rank.kinds import Kind
from confest.cli._commands.rank.roles import Roles
from confest.cli._commands.rank.scan import Scan
from confest.cli._reading.reader import open_table
from confest.cli._reading.source import FileOptions

input_options = options.together(
    click.option(
        "--invalid",
        type=click.Choice(["raise", "skip"], case_sensitive=False),
        default="raise",
        help="Stop at rows with impossible counts, or leave them out.",
    ),
    options.separator,
    options.quoting,
    options.decimal,
    options.encoding,
    options.sheet,
    options.totals,
    options.missing,
    click.option(
        "--unit",
        type=click.Choice(["count", "fraction", "percent"], case_sensitive=False),
        help="What --rate holds, or count for weighted --successes that look like rates.",
    ),
    click.option(
        "--empty",
        type=click.Choice(["zero", "missing"], case_sensitive=False),
        help="Whether a log's empty outcome is a failure. With missing, most labels may be empty "
        "too.",
    ),
)


def open_scan(
    given: Mapping[str, Any], kind: Kind, roles: Roles, update: Callable[..., None]
) -> Scan:
    """A scan of the files, whose roles are spelled as the files spell them."""
    unit, empty = given["unit"], given["empty"]
    if unit and not (given["trials"] and given["successes" if unit == "count" else "rate"]):
        raise click.UsageError(
            f"--unit {unit} is for --trials with --{'successes' if unit == 'count' else 'rate'}"
        )
    if empty == "zero" and kind.columns != [given["successes"]]:
        raise click.UsageError(
            f"--empty zero is for a log of events: --successes with {roles.by_option}"
        )
    wanted = [*kind.columns, *roles.by]
    form = ("encoding", "separator", "sheet", "totals", "missing", "quoting", "unit", "empty")
    reader = open_table(
        given["files"],
        wanted,
        FileOptions(**{name: given[name] for name in form}),
        also=roles.others,
        keep_others=not roles.by,
        counts=[*kind.replaced, *roles.covariates],
    )
    refuse_sibling(given["output"], reader.every_column)
    spelling = dict(zip([*wanted, *roles.others], reader.names, strict=True))
    roles = roles.renamed(spelling)
    roles.refuse_outcomes([spelling[name] for name in kind.outcomes])
    roles.check_adjusting([spelling[name] for name in kind.columns])
    counts = kind.reader(reader, given["decimal"], given["invalid"] == "skip")
    return Scan(reader, counts, roles, update)
