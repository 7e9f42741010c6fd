"""The text of a readable table's cells."""

import math
from collections.abc import Sequence
from itertools import pairwise

from confest.cli._writing.terminal import printable

LONGEST_CELL = 120

_MOST_ITEMS = 16  # of a list; as many as an antecedent can have
_NEAR = 1e-4  # Nearer than this to 0 or 1, the usual decimals would not tell a number from them.
_TIED = 1e-9  # relatively; finer differences are not worth their width
_MOST_EXTRA_DIGITS = 8


def cell_texts(values: Sequence[object], longest: int = LONGEST_CELL) -> list[str]:
    """A column as text.

    Its floats share a number of decimals, so that the points line up: enough for three significant
    digits, and for each to differ from the next.
    """
    floats = [value for value in values if isinstance(value, float) and math.isfinite(value)]
    sizes = [abs(value) for value in floats if value]
    decimals = 4 if min(sizes, default=0) >= 1 else 5
    if any(_NEAR <= size < 10 * _NEAR for size in sizes):
        decimals = 6
    extra = 0
    alike = [(a, b) for a, b in pairwise(floats) if not math.isclose(a, b, rel_tol=_TIED)]
    while extra < _MOST_EXTRA_DIGITS and any(
        _number(a, decimals, extra) == _number(b, decimals, extra) for a, b in alike
    ):
        extra += 1
    return [
        _number(value, decimals, extra) if isinstance(value, float) else _text(value, longest)
        for value in values
    ]


def shortened(text: str, longest: int) -> str:
    """Cut first, so that the time does not depend on the length."""
    shown = printable(text[: longest + 1])
    return shown if len(shown) <= longest else f"{shown[: longest - 3]}..."


def _number(value: float, decimals: int, extra: int) -> str:
    if math.isnan(value):
        return ""
    if value and not _NEAR <= abs(value) < 1e16:
        return f"{value:.{2 + extra}e}"
    return f"{value:.12g}" if 0 < 1 - value < _NEAR else f"{value:.{decimals + extra}f}"


def _text(value: object, longest: int) -> str:
    if isinstance(value, list):  # Each item is cut by itself, so that a rule keeps all of them.
        items = [shortened(str(item), longest) for item in value[:_MOST_ITEMS]]
        return ", ".join(items + ["..."] * (len(value) > _MOST_ITEMS))
    return "" if value is None else shortened(str(value), longest)
