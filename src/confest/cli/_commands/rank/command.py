"""The options of confest rank, and its steps in order."""

from pathlib import Path
from typing import Any

import click

from confest.cli._commands import options
from confest.cli._commands.rank.advice import note_distant_prior
from confest.cli._commands.rank.families import EXPOSURES, RATES
from confest.cli._commands.rank.kinds import choose_kind, kind_options
from confest.cli._commands.rank.label import with_default_label
from confest.cli._commands.rank.ranked import rank_rows
from confest.cli._commands.rank.results import write_results
from confest.cli._commands.rank.rows import Roles, prepare_rows
from confest.cli._commands.rank.scoring import choose_scoring, scoring_options
from confest.cli._commands.rank.thresholds import (
    Q_VALUE,
    choose_threshold,
    threshold_options,
    with_q_values,
)
from confest.cli._reading.reader import read_table
from confest.cli._reading.source import FileOptions
from confest.cli._writing.terminal import progress


@click.command()
@options.file
@kind_options
@options.column("--by", multiple=True, help="Sum the counts for each value of this column first.")
@options.column("--within", multiple=True, help="Rank, and keep --top, inside each of its values.")
@click.option(
    "--invalid",
    type=click.Choice(["raise", "skip"], case_sensitive=False),
    default="raise",
    help="Stop at rows with impossible counts, or leave them out.",
)
@scoring_options
@threshold_options
@click.option("--top", type=click.IntRange(min=1), metavar="K", help="Keep the best K rows.")
@click.option("--details", is_flag=True, help="Add the estimate, both bounds and the prior.")
@options.column("--label", multiple=True, help="What names a row, in a terminal and in --plot.")
@options.output
@options.stream_format
@options.plot
@options.separator
@options.decimal
@options.encoding
def rank(
    file: str,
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
    decimal: str | None,
    encoding: str,
    **given: Any,
) -> None:
    """Rank the rows of a table by a bound on their rate, or on their mean rating.

    FILE is CSV, TSV or Parquet, or - for standard input.
    """
    options.refuse_to_overwrite(file, output)
    kind = choose_kind(given, grouped=bool(by))
    scoring = choose_scoring(given, kind.family)
    threshold = choose_threshold(given, scoring)
    # q-values and a funnel need the rows that --top cuts.
    early_top = None if threshold or (plot and kind.family is EXPOSURES) else top
    roles = Roles(by, within, scoring.groups, scoring.covariates, label)

    with progress("Reading") as update:
        wanted = [*kind.columns, *by]
        sheet = read_table(
            [file], wanted, FileOptions(encoding, separator), also=roles.others, keep_others=not by
        )
        spelling = dict(zip([*wanted, *roles.others], sheet.names, strict=True))
        roles = roles.renamed(spelling)
        roles.refuse_outcomes([spelling[name] for name in kind.outcomes])
        counts = kind.read(sheet, decimal, invalid == "skip")
        rows = with_default_label(prepare_rows(counts, roles, decimal))

        update(description="Fitting the prior" if scoring.fitted else "Ranking")
        ranked = rank_rows(
            rows,
            scoring,
            early_top,
            details,
            values=counts.values,
            reserved=[Q_VALUE] if threshold else [],
            needs_details=bool(plot or threshold),
            progress=lambda done, total: update(completed=done, total=total),
        )
        if threshold:
            ranked = with_q_values(ranked, scoring, threshold)
        elif scoring.unchosen and kind.family is RATES:
            note_distant_prior(rows, ranked if top is None else None, scoring.ascending)

    write_results(ranked, scoring, threshold, top, output, stream_format, plot)
