"""What a cell can stand for, in any layout."""

import math
import re
import shlex
from collections.abc import Hashable, Sequence
from decimal import Decimal

SAMPLE_ROWS = 1000

# What R, pandas, databases and spreadsheets write where there is no value.
MISSING = frozenset({"NA", "<NA>", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"})
PADDING = MISSING | {"None"}
PRESENT = frozenset({"1", "1.0", "1,0", "true", "t", "yes", "y", "x", "✓", "✔"})
ABSENT = frozenset({"0", "0.0", "0,0", "false", "f", "no", "n", "?", "-"})

_NUMBER = re.compile(r"[+-]?(?:[0-9]++[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?")
_BRACKETS = {"[": "]", "{": "}", "(": ")"}


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_flag(cell: str) -> bool:
    return cell.lower() in PRESENT or cell.lower() in ABSENT


def quantity(cell: Hashable, column: str) -> float:
    if not isinstance(cell, str):
        return float(cell or 0) if isinstance(cell, int | float | Decimal | None) else math.nan
    if is_number(cell):  # Only the sign matters, so a mark between thousands may pass for a point.
        return float(cell.replace(",", "."))
    if cell.lower() in PRESENT or cell == column:
        return 1
    return 0 if cell.lower() in ABSENT or cell in PADDING else math.nan


def ignoring(names: Sequence[str]) -> str:
    return " ".join(f"--ignore {shlex.quote(name)}" for name in names)


def refuse_brackets(baskets: Sequence[Sequence[str]]) -> None:
    """Stop at printed lists, whose first and last items would keep the brackets."""
    body = baskets[1:] or baskets  # The first may be a header.
    if all(_BRACKETS.get(row[0][0]) == row[-1][-1] for row in body) and any(
        row[-1][-1] not in row[0] for row in body
    ):
        raise ValueError(
            "each basket is a list in brackets; remove the brackets, and any single quotes, so "
            "that a basket reads tea,milk"
        )
