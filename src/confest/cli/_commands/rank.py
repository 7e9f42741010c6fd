"""confest rank: a table of trials and successes, best first."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

import click
import pyarrow as pa

from confest import estimators, ranking
from confest._inputs.numbers import Floats
from confest.cli._commands import options
from confest.cli._reading.counts import with_counts
from confest.cli._reading.labels import note_lookalikes
from confest.cli._reading.reader import read_table
from confest.cli._reading.sheet import distinct_names
from confest.cli._writing.output import emit
from confest.cli._writing.terminal import SHOWN_ROWS, note, progress
from confest.priors import BetaPrior

_Prior = tuple[float, float]

_ESTIMATORS: dict[str, Callable[[float, _Prior], estimators.Estimator]] = {
    "lower": estimators.LowerBound,
    "upper": estimators.UpperBound,
    "mean": lambda alpha, prior: estimators.PosteriorMean(prior),
    "mle": lambda alpha, prior: estimators.MLE(),
    "clopper-pearson": lambda alpha, prior: estimators.ClopperPearson(alpha),
    "wilson": lambda alpha, prior: estimators.Wilson(alpha),
    "wald": lambda alpha, prior: estimators.Wald(alpha),
}
_WITH_PRIOR = ("lower", "upper", "mean")


def _parse_prior(ctx: click.Context, param: click.Parameter, text: str) -> _Prior | Literal["fit"]:
    return "fit" if text.lower() == "fit" else options.parse_prior(ctx, param, text)


@click.command()
@options.file
@click.option("--trials", required=True, metavar="COLUMN", help="The column of trials.")
@click.option("--successes", required=True, metavar="COLUMN", help="The column of successes.")
@click.option(
    "--by",
    multiple=True,
    metavar="COLUMN",
    help="Sum the counts for each value of this column first. May be repeated.",
)
@click.option(
    "--prior",
    default="1,1",
    metavar="A,B|fit",
    callback=_parse_prior,
    help="Shapes of the beta prior, or 'fit' to learn them from the table.",
)
@options.alpha
@click.option(
    "--estimator",
    type=click.Choice(list(_ESTIMATORS), case_sensitive=False),
    default="lower",
    help="What to rank by.",
)
@click.option("--top", type=click.IntRange(min=1), metavar="K", help="Keep the best K rows.")
@options.output
@options.stream_format
@options.plot
@options.separator
@options.decimal
@options.encoding
def rank(
    file: str,
    trials: str,
    successes: str,
    by: tuple[str, ...],
    prior: _Prior | Literal["fit"],
    alpha: float,
    estimator: str,
    top: int | None,
    output: Path | None,
    stream_format: str | None,
    plot: Path | None,
    separator: str | None,
    decimal: str | None,
    encoding: str,
) -> None:
    """Rank the rows of a table by a bound on their rate.

    FILE is CSV, TSV or Parquet, or - for standard input.
    """
    options.refuse_to_overwrite(file, output)
    if prior != (1, 1) and estimator not in _WITH_PRIOR:
        raise click.UsageError(f"--estimator {estimator} uses no prior; leave out --prior")

    with progress("Reading") as update:
        sheet = read_table(
            file,
            [trials, successes, *by],
            keep_others=not by,
            encoding=encoding,
            separator=separator,
        )
        trials, successes = sheet.names[:2]
        table = _free_score_column(with_counts(sheet, trials, successes, decimal))
        renamed = dict(zip(sheet.table.column_names, table.column_names, strict=True))
        trials, successes, *keys = (renamed[name] for name in sheet.names)
        for key in sheet.names[2:]:
            sheet.require_plain(key, "--by")
            note_lookalikes(sheet.table[key])
            if table[renamed[key]].null_count:
                sheet.note_rows(
                    table[renamed[key]].is_null(), f"an empty {key!r} counts as one value"
                )

        update(description="Ranking")
        run = partial(ranking.rank, table, trials, successes, keys, top=top)
        estimator_for = partial(_ESTIMATORS[estimator], alpha)
        if prior == "fit":
            ranked, prior = _rank_with_fitted_prior(run, estimator_for)
            note(f"the fitted prior is Beta({prior[0]:.5g}, {prior[1]:.5g})")
        else:
            ranked = run(estimator_for(prior))

    counts = [trials, successes, "score"]
    labels = keys or [name for name in ranked.column_names if name not in counts][:1]
    if plot:
        from confest.cli._writing.plots import plot_ranking

        plot_ranking(plot, ranked, trials, successes, labels, alpha, prior, top)
    emit([ranked], output, stream_format, essential=labels + counts, shown_rows=top or SHOWN_ROWS)


def _free_score_column(table: pa.Table) -> pa.Table:
    """Rename a column called score, since the result needs that name."""
    if "score" not in table.column_names:
        return table
    position = table.column_names.index("score")
    names = table.column_names
    names[position] = distinct_names([*names, "input_score"])[-1]
    note(f"the file's column 'score' is renamed {names[position]!r}")
    return table.rename_columns(names)


def _rank_with_fitted_prior(
    run: Callable[[estimators.Estimator], pa.Table],
    estimator_for: Callable[[_Prior], estimators.Estimator],
) -> tuple[pa.Table, _Prior]:
    """Fit while scoring, which in memory sees all rows or all groups' sums at once."""
    fitted = []

    def fit_and_score(n: Floats, x: Floats) -> Any:
        fitted.append(BetaPrior.fit(n, x))
        return estimator_for(fitted[0])(n, x)

    ranked = run(fit_and_score)
    if not fitted:
        raise ValueError("the table has no rows to fit a prior to")
    (prior,) = fitted
    return ranked, prior
