"""The column that names the rows, where no option does."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from confest._frames.arrow import take

_MOST_SAMPLED_ROWS = 200
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = rf"\d{{1,4}}[-/.]\d\d?[-/.]\d|\d\d?[ -]{_MONTH}[ -]\d\d|{_MONTH} \d\d?,? \d{{4}}"
_DATE_OR_MEASURE = re.compile(
    rf"{_DATE}|\W?\d*[.,][\d.,]+(?:e\S+|\s?%)?$|[\d.,]+\s?%$", re.IGNORECASE
)
_NAME = re.compile("name|title|label", re.IGNORECASE)


class LabelSample:
    """Evenly spaced rows from all over a table, since neighbours often share a name."""

    def __init__(self, candidates: Sequence[str]) -> None:
        self._cells: dict[str, list[str | None]] = {name: [] for name in candidates}
        self._rows, self._stride = 0, 1

    def add(self, batch: pa.Table) -> None:
        start, self._rows = self._rows, self._rows + len(batch)
        while self._rows > _MOST_SAMPLED_ROWS * self._stride:
            self._stride *= 2
            self._cells = {name: cells[::2] for name, cells in self._cells.items()}
        places = np.arange(-start % self._stride, len(batch), self._stride)
        for name, cells in self._cells.items() if places.size else ():
            if pa.types.is_temporal(batch[name].type) or pa.types.is_nested(batch[name].type):
                cells += [None] * places.size
            else:
                taken = take(batch[name], places).to_pylist()
                cells += [None if cell is None else str(cell) for cell in taken]

    def best(self) -> list[str]:
        """The column that best tells rows apart, if any: words before codes, and dates last."""
        ordered = sorted(
            self._cells, key=lambda name: _merit(name, self._cells[name]), reverse=True
        )
        return ordered[:1]


def _merit(name: str, column: list[str | None]) -> tuple[bool, bool, bool, bool, float]:
    cells = [cell for cell in column if cell is not None and not _DATE_OR_MEASURE.match(cell)]
    distinct = len(set(cells)) / max(len(column), 1)
    words = 2 * sum(any(map(str.isalpha, cell)) for cell in cells) > len(column)
    telling = distinct > 0.5
    return telling, words, telling and bool(_NAME.search(name)), bool(cells), distinct
