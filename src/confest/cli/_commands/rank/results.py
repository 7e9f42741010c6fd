"""A ranking's table, picture and report."""

from pathlib import Path

import numpy as np

from confest import report
from confest.cli._commands.rank.ranked import Ranked
from confest.cli._commands.rank.scoring import Scoring
from confest.cli._commands.rank.subjects import EXPOSURES, RATES, Subject
from confest.cli._writing.output import emit
from confest.cli._writing.reports import is_report_name
from confest.cli._writing.terminal import SHOWN_ROWS
from confest.ranking._adjustment import EXPECTED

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
        from confest import plot as draw
        from confest.cli._writing.plots import drawn_rows, picture

        table, counts, label, alpha = ranked.drawn, ranked.counts, ranked.labels, scoring.alpha
        rows = drawn_rows(table, len(table) if top_of_each else top)
        with picture(plot, None if subject is EXPOSURES else rows) as ax:
            if subject is EXPOSURES:
                rate = scoring.rate
                if ranked.adjusted:  # events against those expected, where the average is 1
                    size, events = (np.nansum(table[name].to_numpy()) for name in counts.values())
                    counts = {**counts, "exposure": EXPECTED}
                    rate = rate * size / events if rate and events else None
                draw.funnel(table, **counts, label=label, rate=rate, alpha=alpha, ax=ax)
            elif subject is RATES:
                draw.ranking(table, **counts, label=label, alpha=alpha, top=rows, ax=ax)
            else:
                draw.ratings(table, counts.get("counts"), label, top=rows, ax=ax)
    if output and is_report_name(output):
        _write_report(ranked, scoring, top, output)
        return
    shown_rows = max(top, _SHOWN_ROWS_OF_CATEGORIES) if top and top_of_each else top or SHOWN_ROWS
    emit([ranked.table], output, stream_format, essential=ranked.essential, shown_rows=shown_rows)


def _write_report(ranked: Ranked, scoring: Scoring, top: int | None, output: Path) -> None:
    counts = {role: names for role, names in ranked.counts.items() if role != "rating"}
    threshold = {scoring.side: scoring.arguments[scoring.side]} if scoring.side else {}
    report(
        ranked.drawn,
        output,
        title=output.stem,
        label=ranked.labels,
        within=ranked.within,
        cluster=ranked.cluster,
        top=top,
        alpha=scoring.alpha,
        **counts,
        **threshold,
    )
