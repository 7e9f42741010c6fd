"""A ranking, with the uncertainty of each row."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

from confest._inputs.labels import as_python
from confest._inputs.numbers import Floats, flat_floats
from confest._inputs.parameters import checked_alpha
from confest._inputs.series import column_numbers, read_counts
from confest._inputs.tables import SCORE, Table, as_table, check_column, maybe_table
from confest.bounds import lower_bound, upper_bound
from confest.estimators import MLE, LowerBound
from confest.plot._axes import axes_or_new, percent, rows_to_draw, short_label
from confest.ranking import rank


def ranking(
    frame: Any,
    trials: str,
    successes: str,
    label: str | Sequence[str] | None = None,
    *,
    alpha: float = 0.99,
    prior: tuple[float, float] = (1, 1),
    top: int = 20,
    ax: Axes | None = None,
) -> Axes:
    """Draw the best rows of a table, each with its score, its observed rate and its bounds.

    A bar runs from the lower bound to the upper bound, each one-sided at ``alpha``, so under
    `confest.LowerBound` its left end is the score.

    Parameters
    ----------
    frame : table
        A pandas, Polars or Arrow table. One with a ``score`` column, as `confest.rank` returns,
        is drawn in its own order. Any other is ranked by the lower bound first.
    trials, successes : str
        The columns that hold the counts.
    label : str or sequence of str, optional
        The columns that name a row. By default, a pandas index that is more than row numbers, or
        else the first column of text, or the only other column unless it holds floats. Failing
        these, rows are numbered by rank.
    alpha : float
    prior : pair of float or BetaPrior
        The level and the prior of the bars. Give the ones that the table was ranked with.
    top : int
        How many rows to draw, at most 200.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import confest.plot, pandas as pd
    >>> from matplotlib.figure import Figure
    >>> ads = pd.DataFrame({"ad": ["a", "b"], "views": [1, 100], "clicks": [1, 90]})
    >>> ax = confest.plot.ranking(ads, "views", "clicks", ax=Figure().subplots())
    >>> [tick.get_text() for tick in ax.get_yticklabels()]
    ['b  (90 of 100)', 'a  (1 of 1)']
    """
    alpha = checked_alpha(alpha)
    top = rows_to_draw(top)
    table = maybe_table(frame)
    if not isinstance(table, nw.DataFrame):
        raise TypeError(
            f"ranking draws a pandas, Polars or Arrow table, not a {type(frame).__name__}; "
            "if it is lazy, collect or compute its top rows first"
        )
    check_column(table.columns, trials, "trials")
    check_column(table.columns, successes, "successes")
    if SCORE not in table.columns:
        estimator = LowerBound(alpha, prior)
        table = as_table(rank(table.to_native(), trials, successes, estimator=estimator, top=top))
    table = table.head(top)
    scores = _scores(table)
    n, x = read_counts(table, trials, successes)
    labels = [
        f"{name}  (no counts)" if np.isnan(tried) else f"{name}  ({won:,.15g} of {tried:,.15g})"
        for name, tried, won in zip(_names(table, label, (trials, successes)), n, x, strict=True)
    ]
    low, high = lower_bound(n, x, alpha, prior=prior), upper_bound(n, x, alpha, prior=prior)
    rows = np.arange(len(table))

    width = 5.2 + 0.08 * max(map(len, labels), default=0)
    ax = axes_or_new(ax, size=(width, 1.6 + 0.24 * len(table)))
    bounds = f"{percent(alpha)} lower to {percent(alpha)} upper bound"
    ax.hlines(rows, low, high, color="C0", alpha=0.4, linewidth=4, label=bounds)
    ax.plot(scores, rows, "o", color="C0", label="score")
    ax.plot(MLE()(n, x), rows, "x", color="0.25", markersize=5, label="observed rate")
    ax.set_yticks(rows, labels, parse_math=False, usetex=False)
    ax.set_ylim(max(len(table), 1) - 0.4, -0.6)
    quantity = f"{short_label(str(successes))} / {short_label(str(trials))}"
    ax.set_xlabel(quantity, parse_math=False, usetex=False)
    ax.grid(axis="x", alpha=0.3)
    # A fixed distance below the axes, whatever their height, which leaves the top for a title.
    below = ax.transAxes + ScaledTranslation(0, -0.45, ax.figure.dpi_scale_trans)
    ax.legend(
        loc="upper right",
        bbox_to_anchor=(1, 0),
        bbox_transform=below,
        ncols=3,
        frameon=False,
        fontsize="small",
    )
    return ax


def _scores(table: Table) -> Floats:
    scores = flat_floats(column_numbers(table.get_column(SCORE)))
    if (strays := scores[(scores < 0) | (scores > 1)]).size:
        raise ValueError(
            f"column {SCORE!r} holds {strays[0]:g}, which is not a rate; "
            "rename or drop it, and the rows are ranked by the lower bound"
        )
    return scores


def _names(table: Table, label: str | Sequence[str] | None, counts: tuple[str, str]) -> list[str]:
    if label is None:
        index = nw.maybe_get_index(table)
        if index is not None and (index.name is not None or index.dtype.kind not in "iu"):
            keys = (key if isinstance(key, tuple) else (key,) for key in index)
            return [short_label(", ".join(map(str, key))) for key in keys]
        others = {name: kind for name, kind in table.schema.items() if name not in (*counts, SCORE)}
        text = (nw.String, nw.Categorical, nw.Enum)
        columns = [name for name, kind in others.items() if kind in text][:1]
        if len(others) == 1:  # such as the numeric key of rank(by=...)
            columns = [name for name, kind in others.items() if not kind.is_float()]
    else:
        columns = [label] if isinstance(label, str) else list(label)
    for name in columns:
        check_column(table.columns, name, "label")
    if not columns:
        return [str(place + 1) for place in range(len(table))]
    cells = [_cells(table.get_column(name)) for name in columns]
    return [short_label(", ".join(row)) for row in zip(*cells, strict=True)]


def _cells(column: nw.Series[Any]) -> list[str]:
    pairs = zip(as_python(column.to_native()), column.is_null().to_list(), strict=True)
    return ["(missing)" if missing else str(value) for value, missing in pairs]
