"""confest bound: the bounds for one pair of counts."""

from pathlib import Path

import click

from confest.bounds import lower_bound, upper_bound
from confest.cli._commands import options
from confest.cli._commands.overwriting import replaces, table_with
from confest.cli._writing.output import emit


# Unknown options pass as arguments, so that a negative count is refused as a count.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("n", callback=options.parse_count)
@click.argument("x", callback=options.parse_count)
@options.alpha
@options.prior
@options.stream_format
@options.output
@replaces(table_with("n", "x", "lower", "upper"))
def bound(
    n: float,
    x: float,
    alpha: float,
    prior: tuple[float, float],
    stream_format: str | None,
    output: Path | None,
) -> None:
    """Bound a rate, given N trials and X successes.

    Each bound is one-sided: the rate is above `lower` with probability alpha, and below `upper`
    with probability alpha.
    """
    options.refuse_swapped(n, x)
    result = {
        "n": [n],
        "x": [x],
        "lower": [float(lower_bound(n, x, alpha, prior=prior))],
        "upper": [float(upper_bound(n, x, alpha, prior=prior))],
    }
    emit([result], output, stream_format)
