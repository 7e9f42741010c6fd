"""A ranking's table and picture."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from confest._frames.tables import SCORE, as_table
from confest.cli._commands.rank.families import EXPOSURES, RATES
from confest.cli._commands.rank.ranked import Ranked
from confest.cli._commands.rank.rows import totals_and_outcomes
from confest.cli._commands.rank.scoring import Scoring
from confest.cli._commands.rank.thresholds import Q_VALUE, Threshold
from confest.cli._reading.batch import distinct_names
from confest.cli._writing.output import emit
from confest.cli._writing.terminal import SHOWN_ROWS
from confest.ranking._keys import first_of_category

_SHOWN_ROWS_OF_CATEGORIES = 200


def write_results(
    ranked: Ranked,
    scoring: Scoring,
    threshold: Threshold | None,
    top: int | None,
    output: Path | None,
    stream_format: str | None,
    plot: Path | None,
) -> None:
    roles = ranked.roles
    labels = list(dict.fromkeys([*roles.within, *(roles.labels or roles.by)]))
    if plot and scoring.family is EXPOSURES:
        _draw_funnel(plot, ranked, labels, scoring.alpha, threshold)
    if top:
        ranked = _best(ranked, top)
    if plot and scoring.family is not EXPOSURES:
        _draw(plot, ranked, labels, scoring, top)
    # A rating may have too many levels for a terminal.
    counts = [name for role, name in ranked.counts.items() if role.isalpha()]
    essential = [*labels, *counts, SCORE, *([Q_VALUE] if threshold else [])]
    if ranked.shows_details:
        essential += ["estimate", "lower", "upper"]
    shown_rows = max(top, _SHOWN_ROWS_OF_CATEGORIES) if top and roles.within else top or SHOWN_ROWS
    emit([ranked.table], output, stream_format, essential=essential, shown_rows=shown_rows)


def _best(ranked: Ranked, top: int) -> Ranked:
    """The first rows of each category, where the ranking itself had to keep them all."""
    places = np.arange(len(ranked.table))
    if ranked.roles.within:
        places = places - first_of_category(as_table(ranked.table), ranked.roles.within, places)
    kept = pa.array(places < top)
    details = None if ranked.details is None else ranked.details.filter(kept)
    return replace(ranked, table=ranked.table.filter(kept), details=details)


def _draw_funnel(
    path: Path, ranked: Ranked, labels: list[str], alpha: float, threshold: Threshold | None
) -> None:
    from confest.cli._writing.plots import plot_funnel

    rate = threshold.rate if threshold else None
    plot_funnel(path, ranked.table, ranked.counts, labels, alpha, rate)


def _draw(path: Path, ranked: Ranked, labels: list[str], scoring: Scoring, top: int | None) -> None:
    """Only what is drawn is handed over, so that no column of the file passes for a bound."""
    from confest.cli._writing.plots import plot_ranking, plot_ratings

    assert ranked.details is not None
    if scoring.family is RATES:
        wanted = [ranked.counts.get("trials", "trials"), ranked.counts["successes"]]
        counts = [pa.array(values, from_pandas=True) for values in totals_and_outcomes(ranked)]
    else:
        levels = [name for role, name in ranked.counts.items() if role != "count"]
        wanted, counts = ["count"] * len(levels), [ranked.table[name] for name in levels]
    added = ranked.details.add_column(0, SCORE, ranked.table[SCORE])
    names = distinct_names([*added.column_names, *wanted, *labels])
    columns = [*added.columns, *counts, *(ranked.table[label] for label in labels)]
    table, own = pa.table(columns, names=names), names[added.num_columns :]
    wanted, labels = own[: len(wanted)], own[len(wanted) :]
    rows = len(table) if top and ranked.roles.within else top
    if scoring.family is RATES:
        plot_ranking(path, table, wanted[0], wanted[1], labels, scoring.alpha, rows)
    else:
        plot_ratings(path, table, wanted, labels, rows)
