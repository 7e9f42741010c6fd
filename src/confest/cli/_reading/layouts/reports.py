"""The totals and footnotes of a report that has a basket in each row, beside other columns."""

import math
import re
from collections.abc import Collection, Sequence
from itertools import chain

import numpy as np
import pyarrow.compute as pc

from confest.cli._reading.batch import Batch
from confest.cli._reading.layouts.cells import is_number

Rows = Sequence[Sequence[str]]

LEFT_OUT = "left out as totals"
KEPT = "named like totals but kept, since the name may be an item"

_RULE = re.compile(r"-{3,}")
_TOTAL = re.compile(r"(?i)^(?:grand |sub[ -]?)?totals?(?: ?:.*)?$")


def footnotes(rows: Rows) -> range:
    """A line of dashes, and the rows after it if none of them names an item from above.

    Dashes alone may also stand under the header, or between baskets.
    """
    rules = (k for k, row in enumerate(rows) if any(row) and _RULE.fullmatch("".join(row)))
    if start := max(rules, default=0):
        notes = set(chain.from_iterable(rows[start + 1 :])) - {""}
        if notes.isdisjoint(chain.from_iterable(rows[:start])):
            return range(start, 1 + max(k for k in range(start, len(rows)) if any(rows[k])))
    return range(len(rows), len(rows))


def totals(rows: Rows, ignored: Collection[int]) -> tuple[list[int], list[int]]:
    """The rows of totals, and those that only look so. Either has its name, and else numbers.

    Total may be a cereal, so the name must be in an ignored column, or such a column must add up.
    """
    names = set(filter(_TOTAL.fullmatch, set(chain.from_iterable(rows))))
    named = [
        k
        for k, row in enumerate(rows)
        if not names.isdisjoint(row) and all(not c or c in names or is_number(c) for c in row)
    ]
    if not named:
        return [], []
    others = [rows[k] for k in set(range(len(rows))).difference(named)]
    sums = {place: sum(_number(row, place) for row in others) for place in ignored}

    def is_total(row: Sequence[str]) -> bool:
        return any(
            row[place] in names or (total > 1 and math.isclose(_number(row, place), total))
            for place, total in sums.items()
            if place < len(row)
        )

    return [k for k in named if is_total(rows[k])], [k for k in named if not is_total(rows[k])]


def without_totals(batch: Batch, items: Collection[str]) -> Batch:
    """A batch of a table, less the rows of numbers that a column other than these calls totals."""
    if batch.typed or batch.unread is None:
        return batch
    columns = [*batch.table.columns, *batch.unread]
    read = {place for place, name in enumerate(batch.table.column_names) if name in items}
    named = np.zeros(len(batch.table), dtype=np.bool_)
    for column in columns:
        named |= pc.match_substring_regex(column, _TOTAL.pattern).fill_null(False).to_numpy()
    cells = (column.filter(named).fill_null("").to_pylist() for column in columns)
    others = set(range(len(columns))) - read
    left_out, kept = np.zeros((2, len(named)), dtype=np.bool_)
    for index, row in zip(np.flatnonzero(named), zip(*cells, strict=True), strict=True):
        left_out[index], kept[index] = map(bool, totals([row], others))
    batch.note_rows(left_out, LEFT_OUT)
    batch.note_rows(kept, KEPT)
    return batch.without_rows(left_out)


def _number(row: Sequence[str], place: int) -> float:
    return float(row[place].replace(",", ".")) if place < len(row) and is_number(row[place]) else 0
