"""confest compare: whether one rate is above another."""

from pathlib import Path

import click

from confest import decisions
from confest.cli._commands import options
from confest.cli._commands.overwriting import replaces, table_with
from confest.cli._writing.output import emit


# Unknown options pass as arguments, so that a negative count is refused as a count.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("n_a", callback=options.parse_count)
@click.argument("x_a", callback=options.parse_count)
@click.argument("n_b", callback=options.parse_count)
@click.argument("x_b", callback=options.parse_count)
@options.level("the probability that the difference is between low and high")
@click.option(
    "--prior",
    metavar="A,B",
    callback=options.parsed_by(options.beta_shapes),
    help="Shapes of the beta prior on both rates. The default is centred on the rate of both "
    "sides together: 1,(F+1)/(S+1) for S successes and F failures in all, or its mirror image "
    "if S is the larger.",
)
@click.option(
    "--priors",
    metavar="A,B A,B",
    nargs=2,
    help="Shapes of the prior on A's rate, and then of that on B's.",
)
@options.stream_format
@options.output
@replaces(table_with("n_a", "x_a", "n_b", "x_b", "probability"))
def compare(
    n_a: float,
    x_a: float,
    n_b: float,
    x_b: float,
    alpha: float,
    prior: tuple[float, float] | None,
    priors: tuple[str, str] | None,
    stream_format: str | None,
    output: Path | None,
) -> None:
    """Compare two rates, given trials and successes of A and of B.

    `probability` is the probability that B's rate is above A's. B's rate less A's is between
    `low` and `high` with probability alpha.
    """
    options.refuse_swapped(n_a, x_a, "N_A", "X_A")
    options.refuse_swapped(n_b, x_b, "N_B", "X_B")
    counts = {"n_a": n_a, "x_a": x_a, "n_b": n_b, "x_b": x_b}
    if prior and priors:
        raise click.UsageError("give --prior, for both sides, or --priors, one for each; not both")
    with options.as_bad_parameter("--priors"):
        each = tuple(map(options.beta_shapes, priors)) if priors else None
    result = decisions.compare(n_a, x_a, n_b, x_b, alpha, prior=prior, priors=each)
    row = counts | {name: float(value) for name, value in result._asdict().items()}
    emit([{name: [value] for name, value in row.items()}], output, stream_format)
