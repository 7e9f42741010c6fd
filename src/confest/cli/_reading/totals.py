"""The row of totals that a spreadsheet puts under a table."""

import math
import re
from collections.abc import Callable, Collection, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from confest.cli._reading.numbers import NUMBER
from confest.cli._reading.reader import Pieces
from confest.cli._reading.sheet import Sheet

_TOTAL = r"(?i)\b(totals?|sum|summe|gesamt|overall)\b|^all$|合計"


class Totals:
    """Finds the rows of totals, given each piece in turn. It serves any number of iterations.

    `parse` turns a piece's column into numbers. It is needed to read ahead from a total at the top.
    """

    def __init__(self, pieces: Pieces, parse: Callable[[Sheet, str], pa.ChunkedArray]) -> None:
        self._pieces, self._parse = pieces, parse

    def find(
        self, sheet: Sheet, sums: Mapping[str, pa.ChunkedArray], numeric: Collection[str]
    ) -> NDArray[np.bool_]:
        """Flag and note the totals. `sums` would add up; columns outside `numeric` name a row."""
        flags = np.zeros(len(sheet.table), bool)
        flags[-1:] = ends_in_totals(sheet, sums, numeric)
        sheet.note_rows(flags, "left out as totals of other rows")
        return flags


def ends_in_totals(
    sheet: Sheet, sums: Mapping[str, pa.ChunkedArray], numeric: Collection[str]
) -> bool:
    """Whether the last row is the sum of the others, and is called a total or nothing at all.

    `sums` holds the columns that would add up. The columns outside `numeric` may name the row.
    """
    if sheet.typed or len(sheet.table) < 3:
        return False
    (last,) = sheet.table[-1:].to_pylist()
    labels = [cell for name, cell in last.items() if name not in numeric]
    words = " ".join(cell for cell in labels if cell and not re.match(NUMBER, cell))
    if not (re.search(_TOTAL, words) or (labels and not any(labels))):
        return False
    totals = [column[-1].as_py() or 0 for column in sums.values()]
    return any(totals) and all(
        math.isclose(total, pc.sum(column[:-1], min_count=0).as_py())
        for total, column in zip(totals, sums.values(), strict=True)
    )
