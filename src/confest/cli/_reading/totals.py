"""The row of totals that a spreadsheet puts under a table."""

import math
import re
from collections.abc import Collection, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from confest.cli._reading.numbers import NUMBER
from confest.cli._reading.sheet import Sheet

_TOTAL = r"(?i)\b(totals?|sum|summe|gesamt|overall)\b|^all$|合計"


def ends_in_totals(
    sheet: Sheet, sums: Mapping[str, pa.ChunkedArray], numeric: Collection[str]
) -> bool:
    """Whether the last row is the sum of the others, and is called a total or nothing at all.

    `sums` holds the columns that would add up. The columns outside `numeric` may name the row.
    """
    if sheet.row_numbers is None or len(sheet.table) < 3:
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
