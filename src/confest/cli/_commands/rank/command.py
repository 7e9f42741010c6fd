"""The options of confest rank, and its steps in order."""

from pathlib import Path
from typing import Any

import click

from confest.cli._commands import options
from confest.cli._commands.overwriting import is_ranking, replaces
from confest.cli._commands.rank.inputs import input_options, open_scan
from confest.cli._commands.rank.kinds import choose_kind, kind_options
from confest.cli._commands.rank.ranked import rank_rows
from confest.cli._commands.rank.results import write_results
from confest.cli._commands.rank.roles import Roles
from confest.cli._commands.rank.scoring import choose_scoring, scoring_options
from confest.cli._writing.reports import is_report_name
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
@scoring_options
@options.whole_number("--top", metavar="K", help="Keep the best K rows.")
@click.option("--details", is_flag=True, help="Add the estimate, both bounds and the prior.")
@options.column("--label", multiple=True, help="What names a row, in a terminal and in --plot.")
@options.output_or_report
@replaces(is_ranking)
@options.stream_format
@options.plot
@input_options
def rank(
    by: tuple[str, ...],
    within: tuple[str, ...],
    top: int | None,
    details: bool,
    label: tuple[str, ...],
    stream_format: str | None,
    plot: Path | None,
    **given: Any,
) -> None:
    """Rank the rows of a table by a bound on their rate, or on their mean rating.

    FILE is CSV, TSV, JSON, Parquet, Feather or a workbook, or - for standard input. Several are
    read as one table.
    """
    kind = choose_kind(given, grouped=bool(by))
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

    # A report needs the details, and its funnel has the rows that --top cuts.
    kept, details = (None, True) if is_report_name(given["output"]) else (top, details)

    with progress("Reading") as update:
        scan = open_scan(given, kind, roles, update)
        ranked = scan.settled(
            lambda names: rank_rows(scan, names, kind.subject, scoring, kept, details, bool(plot))
        )

    write_results(ranked, kind.subject, scoring, top, given["output"], stream_format, plot)
