"""The arms of an experiment, each with its rate and its chance of being the best."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from confest._frames.series import column_doubles
from confest._frames.tables import Table
from confest._inputs.numbers import Floats
from confest.plot._axes import axes_or_new, rows_to_draw, table_to_draw
from confest.plot._bars import draw_bars
from confest.plot._names import row_names

_COLUMNS = ("trials", "successes", "estimate", "lower", "upper", "p_best")
_LIFT = ("lift", "lift_low", "lift_high")


def experiment(
    table: Any,
    label: str | Sequence[str] | None = None,
    *,
    top: int = 40,
    ax: Axes | None = None,
) -> Axes:
    """Draw each arm's rate with its bounds, beside its chance of being the best and its lift.

    Parameters
    ----------
    table : table
        What `confest.experiment` returned.
    label : str or sequence of str, optional
        The columns that name a row. By default, the segment and the arm.
    top : int
        The most rows to draw, up to 200. A segment is drawn whole or left out, unless it is the
        first, and a title says when rows are left out.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> import confest.plot, pandas as pd
    >>> from matplotlib.figure import Figure
    >>> test = pd.DataFrame({"page": ["old", "new"], "views": [900, 950], "sales": [40, 62]})
    >>> result = confest.experiment(test, "views", "sales", arm="page")
    >>> ax = confest.plot.experiment(result, ax=Figure().subplots())
    >>> sorted(tick.get_text() for tick in ax.get_yticklabels())
    ['new  (62 of 950)', 'old  (40 of 900)']
    """
    whole = table_to_draw(table, "experiment", "it")
    if not set(_COLUMNS) <= set(whole.columns):
        raise ValueError(
            "the table lacks the columns of an experiment; pass the result of confest.experiment"
        )
    keys = whole.columns[: whole.columns.index("trials")]  # the segment's, and then the arm
    top = rows_to_draw(top)
    first = whole.head(top + 1)
    segments = list(first.select(keys[:-1]).iter_rows()) if keys[1:] else []
    starts = [row for row in range(1, len(segments)) if _differ(*segments[row - 1 : row + 1])]
    shown = whole.head(starts.pop() if len(whole) > top and starts else top)

    n, x, estimate, lower, upper, best = (column_doubles(shown, name) for name in _COLUMNS)
    names = row_names(shown, (keys or None) if label is None else label, _COLUMNS)
    labels = [f"{name}  ({x[row]:,.15g} of {n[row]:,.15g})" for row, name in enumerate(names)]
    verdicts = _verdicts(shown, best, np.searchsorted(starts, range(len(shown)), "right"))
    width = 4.6 + 0.075 * sum(max(map(len, texts), default=0) for texts in (labels, verdicts))
    ax = draw_bars(
        axes_or_new(ax, size=(width, 1.6 + 0.3 * len(labels))),
        labels,
        (lower, upper),
        estimate,
        x / np.where(n > 0, n, np.nan),
        bounds_name="lower to upper bound",
        score_name="estimate",
        observed_name="observed",
        quantity="rate",
    )
    for start in starts:
        ax.axhline(start - 0.5, color="0.6", linewidth=0.6)
    beside = ax.secondary_yaxis("right")
    beside.set_yticks(range(len(verdicts)), verdicts, usetex=False, fontsize="small")
    beside.tick_params(length=0, pad=6)
    if len(shown) < len(whole):
        ax.set_title(f"the first {len(shown):,} of {len(whole):,} rows", fontsize="medium")
    return ax


def _differ(first: Sequence[object], second: Sequence[object]) -> bool:
    return str(first) != str(second)  # as text, a missing value equals itself


def _verdicts(table: Table, best: Floats, segments: NDArray[np.intp]) -> list[str]:
    words = [f"{_chance(p)} best" for p in best]
    if set(_LIFT) <= set(table.columns):
        lifts = np.array([column_doubles(table, name) for name in _LIFT])
        compared = ~np.isnan(lifts[1])
        for row, (lift, low, high) in enumerate(lifts.T):
            if compared[row]:
                words[row] += f", lift {_signed(lift)} ({_signed(low)} to {_signed(high)})"
            elif compared[segments == segments[row]].any():
                words[row] += ", control"
    return words


def _chance(p: float) -> str:
    """Rounding never makes it certain."""
    return ">99.9%" if p > 0.999 else "<0.1%" if p < 0.001 else f"{p:.1%}"


def _signed(lift: float) -> str:
    return f"{lift:+,.{0 if abs(lift) >= 10 else 1 if abs(lift) >= 0.001 else 3}%}"
