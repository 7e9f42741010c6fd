"""confest table: Table II of Kikuchi et al. (2016), for any size, alpha and prior."""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from confest.cli._commands import options
from confest.cli._commands.overwriting import replaces, table_with
from confest.cli._writing.output import emit
from confest.estimators import MLE, Estimator, LowerBound, PosteriorMean

_BATCH_ROWS = 1 << 18
_SHOWN_ROWS = 2000


@click.command()
@click.option("--max-n", type=click.IntRange(min=1), default=6, help="The most trials.")
@options.alpha
@options.prior
@options.stream_format
@options.output
@replaces(table_with("n", "x", "mle", "posterior_mean"))
def table(
    max_n: int,
    alpha: float,
    prior: tuple[float, float],
    stream_format: str | None,
    output: Path | None,
) -> None:
    """Tabulate three estimates for all small counts.

    For every x successes in n trials: x / n, the posterior mean and the lower bound.
    """
    estimators: dict[str, Estimator] = {
        "mle": MLE(),
        "posterior_mean": PosteriorMean(prior),
        "lower": LowerBound(alpha, prior),
    }
    batches = (
        {"n": n, "x": x} | {name: estimate(n, x) for name, estimate in estimators.items()}
        for n, x in _all_counts(max_n)
    )
    if max_n * (max_n + 3) // 2 <= _SHOWN_ROWS:
        (batch,) = batches
        emit([{name: cells.tolist() for name, cells in batch.items()}], output, stream_format)
    else:
        import pyarrow as pa

        emit(map(pa.table, batches), output, stream_format, shown_rows=_SHOWN_ROWS)


def _all_counts(max_n: int) -> Iterator[tuple[np.typing.NDArray[np.int64], ...]]:
    """Every (n, x) in order, a batch at a time, so that memory does not grow with the table."""
    start = 1
    while start <= max_n:
        step = max(1, _BATCH_ROWS // (start + 512))
        trials = np.arange(start, min(start + step, max_n + 1), dtype=np.int64)
        yield np.repeat(trials, trials + 1), np.concatenate([np.arange(n + 1) for n in trials])
        start += step
