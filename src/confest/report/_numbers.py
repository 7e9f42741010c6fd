"""Numbers as a reader wants them."""

import math
from collections.abc import Callable

import numpy as np

from confest._frames.series import column_doubles
from confest._frames.tables import Table
from confest.report._request import Column

_MOST_DECIMALS = 8


def plain(value: float) -> str:
    """Three significant digits, or all those of a whole part."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e16 else f"{value:.3g}"


def count(value: float) -> str:
    return f"{value:,.2f}".rstrip("0").rstrip(".") if 1 <= abs(value) < 1e16 else plain(value)


def chance(value: float) -> str:
    """A probability, which rounding never turns into a certainty."""
    return "<0.1%" if value < 0.001 else ">99.9%" if value > 0.999 else f"{value:.1%}"


def speller(table: Table, as_percent: bool) -> Callable[[float], str]:
    """For rates, with the decimals that give most intervals' widths two digits."""
    scale, unit = (100, "%") if as_percent else (1, "")
    widths = column_doubles(table, "upper") - column_doubles(table, "lower")
    widths = widths[np.isfinite(widths) & (widths > 0)] * scale
    decimals = max(1 - math.floor(math.log10(np.quantile(widths, 0.1))), 1) if widths.size else 1
    form = f",.{decimals}f" if decimals <= _MOST_DECIMALS else f".{_MOST_DECIMALS}g"
    return lambda value: format(value * scale, form) + unit


def bound_columns(spell: Callable[[float], str]) -> list[Column]:
    return [Column(name, name.capitalize(), spell) for name in ("estimate", "lower", "upper")]
