"""confest experiment: which arm has the highest rate."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import pyarrow as pa

from confest import report
from confest.cli._commands import options
from confest.cli._commands.overwriting import replaces, table_with
from confest.cli._commands.rank.inputs import input_options, open_scan
from confest.cli._commands.rank.kinds import choose_rates, rate_options
from confest.cli._commands.rank.ranked import names_apart
from confest.cli._commands.rank.roles import Roles
from confest.cli._commands.rank.scan import Scan
from confest.cli._reading.names import note_lookalikes
from confest.cli._writing.output import chosen_format, emit
from confest.cli._writing.reports import is_report_name
from confest.cli._writing.terminal import note, printable, progress
from confest.cli._writing.view import show
from confest.ranking._experiment import ADDED, AGAINST_CONTROL
from confest.ranking._experiment import experiment as compare_arms
from confest.ranking._streams import Batches

_SHOWN_ROWS = 100


@click.command()
@options.files
@click.option("--arm", metavar="COLUMN", required=True, help="The column that names the arms.")
@rate_options
@click.option("--control", metavar="NAME", help="The arm to compare the others with.")
@options.column("--within", multiple=True, help="Compare the arms inside each of its values.")
@options.column("--cluster", help="The column whose rows are not independent, such as a user.")
@click.option(
    "--prior",
    metavar="A,B",
    callback=options.parsed_by(options.beta_shapes),
    help="Shapes of the beta prior on each arm's rate. The default is centred on the rate of all "
    "the arms together.",
)
@options.alpha
@options.whole_number("--seed", default=0, least=0, help="Seeds the draws that --cluster needs.")
@options.output_or_report
@replaces(table_with(*ADDED))
@options.stream_format
@options.plot
@input_options
def experiment(
    arm: str,
    within: tuple[str, ...],
    cluster: str | None,
    stream_format: str | None,
    plot: Path | None,
    **given: Any,
) -> None:
    """Compare the arms of an experiment, such as an A/B test, from counts or a log of events.

    `p_best` is the probability that an arm has the highest rate, and `expected_loss` is the rate
    given up, on average, by choosing it. With --control, `p_better` is the probability that an arm
    beats the control, and a `lift` of 0.1 is 10% above it.

    FILE is read as by confest rank.
    """
    kind, output = choose_rates(given), given["output"]
    roles = Roles(
        [arm], within, (), (), (), (), [] if cluster is None else [cluster], by_option="--arm"
    )
    with progress("Reading") as update:
        scan = open_scan(given, kind, roles, update)
        if scan.roles.by[0] in scan.roles.within:
            raise click.UsageError(f"column {arm!r} is given to --arm and --within; give it once")
        table = scan.settled(lambda names: _compared(scan, names, given))

    keys = table.column_names[: table.column_names.index("trials")]
    for name in keys:
        note_lookalikes(table[name])
    if plot:
        from confest import plot as draw
        from confest.cli._writing.plots import drawn_rows, picture

        rows = drawn_rows(table, len(table))
        with picture(plot, rows) as ax:
            draw.experiment(table, top=rows, ax=ax)
    if is_report_name(output):
        settings = {name: given[name] for name in ("alpha", "prior")}
        report(table, output, title=output.stem, cluster=scan.roles.cluster, **settings)
    elif chosen_format(output, stream_format) == "table":
        _show(table, keys, given["control"])
    else:
        emit([table], output, stream_format)


def _show(table: pa.Table, keys: list[str], control: str | None) -> None:
    """The columns are too many for one table in a terminal."""
    show([table.select([*keys, *ADDED])], {*keys, *ADDED[2:]}, _SHOWN_ROWS)
    if control is not None:
        others = table.slice(0, _SHOWN_ROWS).select([*keys, *AGAINST_CONTROL])
        click.echo(f"\nAgainst {printable(control)}:")
        show([others.filter(others["p_better"].is_valid())], set(), None)


def _compared(scan: Scan, names: Sequence[str], given: Mapping[str, Any]) -> pa.Table:
    """The library's result. A column of the file is renamed if the result needs its name."""
    apart = names_apart(names, [*ADDED, *AGAINST_CONTROL])
    renamed = dict(zip(names, apart, strict=True))
    roles, control = scan.roles.renamed(renamed), given["control"]
    if control is not None:
        # Typed as text, where a file such as Parquet may hold numbers. If it can't be one of them,
        # the library says that there is no such arm.
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            control = pa.scalar(control).cast(scan.types[scan.roles.by[0]]).as_py()
    counts: dict[str, Any] = {role: renamed[name] for role, name in scan.counts.columns.items()}
    table = compare_arms(
        Batches(lambda: (batch.rename_columns(apart) for batch in scan.read())),
        **counts,
        arm=roles.by[0],
        control=control,
        within=roles.within,
        cluster=next(iter(roles.cluster), None),
        **{name: given[name] for name in ("alpha", "prior", "seed")},
    )
    for name in (*scan.roles.within, *scan.roles.by):
        if renamed[name] != name:
            note(f"the file's column {name!r} is renamed {renamed[name]!r}")
    return table
