"""The options of confest rank, and its steps in order."""

from pathlib import Path
from typing import Any

import click

from confest.cli._commands import options
from confest.cli._commands.overwriting import is_ranking, refuse_sibling, replaces
from confest.cli._commands.rank.kinds import choose_kind, kind_options
from confest.cli._commands.rank.ranked import rank_rows
from confest.cli._commands.rank.results import write_results
from confest.cli._commands.rank.roles import Roles
from confest.cli._commands.rank.scan import Scan
from confest.cli._commands.rank.scoring import choose_scoring, scoring_options
from confest.cli._reading.reader import open_table
from confest.cli._reading.source import FileOptions
from confest.cli._writing.terminal import progress


@click.command()
@options.files
@kind_options
@options.column("--by", multiple=True, help="Sum the counts for each value of this column first.")
@options.column("--within", multiple=True, help="Rank, and keep --top, inside each of its values.")
@options.column(
    "--adjust",
    multiple=True,
    help="With --by, rank by the rate adjusted for this column. In a text file, a column of "
    "numbers is a covariate, and any other holds categories.",
)
@options.column(
    "--cluster", help="With --by, the column whose rows are not independent, such as a user."
)
@click.option(
    "--invalid",
    type=click.Choice(["raise", "skip"], case_sensitive=False),
    default="raise",
    help="Stop at rows with impossible counts, or leave them out.",
)
@scoring_options
@options.whole_number("--top", metavar="K", help="Keep the best K rows.")
@click.option("--details", is_flag=True, help="Add the estimate, both bounds and the prior.")
@options.column("--label", multiple=True, help="What names a row, in a terminal and in --plot.")
@options.output
@replaces(is_ranking)
@options.stream_format
@options.plot
@options.separator
@options.quoting
@options.decimal
@options.encoding
@options.sheet
@options.totals
@options.missing
@click.option(
    "--unit",
    type=click.Choice(["count", "fraction", "percent"], case_sensitive=False),
    help="What --rate holds, or count for weighted --successes that look like rates.",
)
@click.option(
    "--empty",
    type=click.Choice(["zero", "missing"], case_sensitive=False),
    help="Whether a log's empty outcome is a failure. With missing, most labels may be empty too.",
)
def rank(
    files: tuple[str, ...],
    by: tuple[str, ...],
    within: tuple[str, ...],
    invalid: str,
    top: int | None,
    details: bool,
    label: tuple[str, ...],
    output: Path | None,
    stream_format: str | None,
    plot: Path | None,
    separator: str | None,
    quoting: str | None,
    decimal: str | None,
    encoding: str,
    sheet: str | None,
    totals: str | None,
    missing: tuple[str, ...],
    unit: str | None,
    empty: str | None,
    **given: Any,
) -> None:
    """Rank the rows of a table by a bound on their rate, or on their mean rating.

    FILE is CSV, TSV, JSON, Parquet, Feather or a workbook, or - for standard input. Several are
    read as one table.
    """
    kind = choose_kind(given, grouped=bool(by))
    if unit and not (given["trials"] and given["successes" if unit == "count" else "rate"]):
        raise click.UsageError(
            f"--unit {unit} is for --trials with --{'successes' if unit == 'count' else 'rate'}"
        )
    if empty == "zero" and kind.columns != [given["successes"]]:
        raise click.UsageError("--empty zero is for a log of events: --successes with --by")
    scoring = choose_scoring(given, kind.subject)
    roles = Roles(
        by,
        within,
        given["prior_group"],
        given["prior_covariate"],
        label,
        given["adjust"],
        [given["cluster"]] if given["cluster"] else [],
    )

    with progress("Reading") as update:
        wanted = [*kind.columns, *by]
        reader = open_table(
            files,
            wanted,
            FileOptions(encoding, separator, sheet, totals, missing, quoting, unit, empty),
            also=roles.others,
            keep_others=not by,
            counts=[*kind.replaced, *roles.covariates],
        )
        refuse_sibling(output, reader.every_column)
        spelling = dict(zip([*wanted, *roles.others], reader.names, strict=True))
        roles = roles.renamed(spelling)
        roles.refuse_outcomes([spelling[name] for name in kind.outcomes])
        roles.check_adjusting([spelling[name] for name in kind.columns])
        scan = Scan(reader, kind.reader(reader, decimal, invalid == "skip"), roles, update)
        ranked = scan.settled(
            lambda names: rank_rows(scan, names, kind.subject, scoring, top, details, bool(plot))
        )

    write_results(ranked, kind.subject, scoring, top, output, stream_format, plot)
