"""A ranking's table and picture."""

from pathlib import Path

import pyarrow as pa

from confest._inputs.tables import DETAILS, SCORE
from confest.cli._commands.rank.ranked import Ranked, trials_and_successes
from confest.cli._commands.rank.scoring import Scoring
from confest.cli._reading.sheet import distinct_names
from confest.cli._writing.output import emit
from confest.cli._writing.terminal import SHOWN_ROWS

_SHOWN_ROWS_OF_CATEGORIES = 200


def write_results(
    ranked: Ranked,
    scoring: Scoring,
    top: int | None,
    output: Path | None,
    stream_format: str | None,
    plot: Path | None,
) -> None:
    roles = ranked.roles
    labels = list(dict.fromkeys([*roles.within, *(roles.labels or roles.by)]))
    if plot:
        _draw(plot, ranked, labels, scoring.alpha, top)
    essential = [*labels, *ranked.counts.values(), SCORE]
    if ranked.shows_details:
        essential += ["estimate", "lower", "upper"]
    shown_rows = max(top, _SHOWN_ROWS_OF_CATEGORIES) if top and roles.within else top or SHOWN_ROWS
    emit([ranked.table], output, stream_format, essential=essential, shown_rows=shown_rows)


def _draw(path: Path, ranked: Ranked, labels: list[str], alpha: float, top: int | None) -> None:
    """Only what is drawn is handed over, so that no column of the file passes for a bound."""
    from confest.cli._writing.plots import plot_ranking

    assert ranked.details is not None
    added = [SCORE, *DETAILS]
    wanted = [ranked.counts.get("trials", "trials"), ranked.counts["successes"], *labels]
    names = distinct_names([*added, *wanted])
    columns = [
        ranked.table[SCORE],
        *ranked.details.columns,
        *(pa.array(counts, from_pandas=True) for counts in trials_and_successes(ranked)),
        *(ranked.table[label] for label in labels),
    ]
    trials, successes, *labels = names[len(added) :]
    rows = len(ranked.table) if top and ranked.roles.within else top
    plot_ranking(path, pa.table(columns, names=names), trials, successes, labels, alpha, rows)
