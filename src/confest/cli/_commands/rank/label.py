"""The column that names the rows, where no option does."""

import re
from dataclasses import replace

import pyarrow as pa

from confest.cli._commands.rank.rows import Rows

_SAMPLED_ROWS = 100
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = rf"\d{{1,4}}[-/.]\d\d?[-/.]\d|\d\d?[ -]{_MONTH}[ -]\d\d|{_MONTH} \d\d?,? \d{{4}}"
_DATE_OR_MEASURE = re.compile(
    rf"{_DATE}|\W?\d*[.,][\d.,]+(?:e\S+|\s?%)?$|[\d.,]+\s?%$", re.IGNORECASE
)
_NAME = re.compile("name|title|label", re.IGNORECASE)


def with_default_label(rows: Rows) -> Rows:
    """Label by the column that best tells rows apart: words before codes, and dates last."""
    roles = rows.roles
    taken = {*rows.counts.values(), *roles.within}
    candidates = [name for name in rows.table.column_names if name not in taken]
    if roles.labels or roles.by or not candidates:
        return rows
    # From all over the file, since neighbours often share a name.
    places = range(0, len(rows.table), max(1, len(rows.table) // _SAMPLED_ROWS))
    sample = pa.concat_tables([rows.table[:0], *(rows.table.slice(place, 1) for place in places)])
    best = max(candidates, key=lambda name: _merit(name, sample[name]))
    return replace(rows, roles=replace(roles, labels=[best]))


def _merit(name: str, column: pa.ChunkedArray) -> tuple[bool, bool, bool, bool, float]:
    unfit = pa.types.is_temporal(column.type) or pa.types.is_nested(column.type)
    cells = [] if unfit else [str(cell) for cell in column.to_pylist() if cell is not None]
    cells = [cell for cell in cells if not _DATE_OR_MEASURE.match(cell)]
    distinct = len(set(cells)) / max(len(column), 1)
    words = 2 * sum(any(map(str.isalpha, cell)) for cell in cells) > len(column)
    telling = distinct > 0.5
    return telling, words, telling and bool(_NAME.search(name)), bool(cells), distinct
