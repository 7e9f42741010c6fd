"""A ranking's table and picture, and the columns that name its rows."""

import re
from pathlib import Path

import pyarrow as pa

from confest._inputs.tables import DETAILS, SCORE
from confest.cli._commands.rank.ranked import Ranked, trials_and_successes
from confest.cli._commands.rank.scoring import Scoring
from confest.cli._reading.sheet import distinct_names
from confest.cli._writing.output import emit
from confest.cli._writing.terminal import SHOWN_ROWS

_SHOWN_ROWS_OF_CATEGORIES = 200
_SAMPLED_ROWS = 100
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = rf"\d{{1,4}}[-/.]\d\d?[-/.]\d|\d\d?[ -]{_MONTH}[ -]\d\d|{_MONTH} \d\d?,? \d{{4}}"
_DATE_OR_MEASURE = re.compile(
    rf"{_DATE}|\W?\d*[.,][\d.,]+(?:e\S+|\s?%)?$|[\d.,]+\s?%$", re.IGNORECASE
)
_NAME = re.compile("name|title|label", re.IGNORECASE)


def write_results(
    ranked: Ranked,
    scoring: Scoring,
    top: int | None,
    output: Path | None,
    stream_format: str | None,
    plot: Path | None,
) -> None:
    roles = ranked.roles
    labels = list(dict.fromkeys([*roles.within, *(roles.labels or roles.by or _label(ranked))]))
    if plot:
        _draw(plot, ranked, labels, scoring.alpha, top)
    essential = [*labels, *ranked.counts.values(), SCORE]
    if ranked.shows_details:
        essential += ["estimate", "lower", "upper"]
    shown_rows = max(top, _SHOWN_ROWS_OF_CATEGORIES) if top and roles.within else top or SHOWN_ROWS
    emit([ranked.table], output, stream_format, essential=essential, shown_rows=shown_rows)


def _label(ranked: Ranked) -> list[str]:
    """The column that best tells the first rows apart: words before codes, and dates last."""
    taken = {*ranked.counts.values(), *ranked.roles.within, SCORE}
    taken.update(DETAILS if ranked.shows_details else ())

    def merit(name: str) -> tuple[bool, bool, bool, bool, float]:
        column = ranked.table[name][:_SAMPLED_ROWS]
        unfit = pa.types.is_temporal(column.type) or pa.types.is_nested(column.type)
        cells = [] if unfit else [str(cell) for cell in column.drop_null().to_pylist()]
        cells = [cell for cell in cells if not _DATE_OR_MEASURE.match(cell)]
        distinct = len(set(cells)) / max(len(column), 1)
        words = 2 * sum(any(map(str.isalpha, cell)) for cell in cells) > len(column)
        telling = distinct > 0.5
        return telling, words, telling and bool(_NAME.search(name)), bool(cells), distinct

    candidates = [name for name in ranked.table.column_names if name not in taken]
    return [max(candidates, key=merit)] if candidates else []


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
