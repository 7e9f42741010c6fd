"""A ranking's table and picture."""

from pathlib import Path

from confest.cli._commands.rank.ranked import Ranked
from confest.cli._commands.rank.scoring import Scoring
from confest.cli._commands.rank.subjects import EXPOSURES, RATES, Subject
from confest.cli._writing.output import emit
from confest.cli._writing.terminal import SHOWN_ROWS

_SHOWN_ROWS_OF_CATEGORIES = 200


def write_results(
    ranked: Ranked,
    subject: Subject,
    scoring: Scoring,
    top: int | None,
    output: Path | None,
    stream_format: str | None,
    plot: Path | None,
) -> None:
    top_of_each = bool(top and ranked.within)
    if plot:
        from confest.cli._writing import plots

        table, counts, labels = ranked.drawn, ranked.counts, ranked.labels
        rows = len(table) if top_of_each else top
        if subject is EXPOSURES:
            plots.plot_funnel(plot, table, counts, labels, scoring.alpha, scoring.rate)
        elif subject is RATES:
            plots.plot_ranking(plot, table, counts, labels, scoring.alpha, rows)
        else:
            plots.plot_ratings(plot, table, counts.get("counts"), labels, rows)
    shown_rows = max(top, _SHOWN_ROWS_OF_CATEGORIES) if top and top_of_each else top or SHOWN_ROWS
    emit([ranked.table], output, stream_format, essential=ranked.essential, shown_rows=shown_rows)
