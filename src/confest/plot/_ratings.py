"""A ranking by mean rating, with the uncertainty of each row."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from confest._families.ratings import usable_levels
from confest._frames.series import column_doubles
from confest._frames.tables import DETAILS, SCORE, as_names, check_column
from confest._inputs.scales import values_of_columns
from confest.plot._axes import rows_to_draw, table_to_draw
from confest.plot._bars import draw_bars
from confest.plot._names import row_names

_ADDED = (SCORE, *DETAILS[:3])
_PRIOR = "prior_"
_ROUNDING = 0.02  # of the scale: enough for a table that was rounded to one decimal


def ratings(
    frame: Any,
    counts: Sequence[str] | None = None,
    label: str | Sequence[str] | None = None,
    *,
    top: int = 20,
    ax: Axes | None = None,
) -> Axes:
    """Draw the first rows of a ranking by ratings, each with its score, its mean and its bounds.

    Parameters
    ----------
    frame : table
        What ``confest.ratings.rank(details=True)`` returned, which has the bounds and the scale.
    counts : list of str, optional
        The ``counts`` that it was ranked with, in the same order. Leave it out after ``rating=``.
    label, top, ax
        As for `ranking`.

    Examples
    --------
    >>> import confest.plot, pandas as pd
    >>> from matplotlib.figure import Figure
    >>> log = pd.DataFrame({"film": list("abbbbbbb"), "stars": [3, 3, 3, 2, 3, 3, 3, 1]})
    >>> ranked = confest.ratings.rank(log, rating="stars", by="film", details=True)
    >>> ax = confest.plot.ratings(ranked, ax=Figure().subplots())
    >>> [tick.get_text() for tick in ax.get_yticklabels()]
    ['b  (7 ratings)', 'a  (1 rating)']
    """
    table = table_to_draw(frame, "ratings", "its top rows").head(rows_to_draw(top))
    levels = level_names(table.columns)
    names = [f"count_{level}" for level in levels] if counts is None else as_names(counts)
    for name in names:
        check_column(table.columns, name, "counts")
    values = values_of_columns(list(map(float, levels)), len(names))
    tallies = np.array(usable_levels([column_doubles(table, name) for name in names], strict=False))
    totals = tallies.sum(axis=0)
    posterior = tallies + [column_doubles(table, _PRIOR + level) for level in levels]
    means = np.array(values) @ posterior / posterior.sum(axis=0)
    if (abs(means - column_doubles(table, "estimate")) > _ROUNDING * np.ptp(values)).any():
        raise ValueError(
            f"the columns {list(names)} do not give the table's estimates; "
            "pass the counts= that it was ranked with, in the same order"
        )
    numbers = (*names, "count", *_ADDED, *(_PRIOR + level for level in levels))
    labels = [
        f"{name}  (no counts)"
        if np.isnan(total)
        else f"{name}  ({total:,.15g} rating{'' if total == 1 else 's'})"
        for name, total in zip(row_names(table, label, numbers), totals, strict=True)
    ]
    return draw_bars(
        ax,
        labels,
        (column_doubles(table, "lower"), column_doubles(table, "upper")),
        column_doubles(table, SCORE),
        np.array(values) @ (tallies / np.where(totals > 0, totals, np.nan)),
        bounds_name="lower to upper bound",
        observed_name="observed mean",
        quantity="mean rating",
    )


def level_names(columns: Sequence[str]) -> list[str]:
    """The scale, from the names of the prior's columns, which follow the bounds."""
    after = columns[columns.index("upper") + 1 :] if set(_ADDED) <= set(columns) else []
    levels = [name.removeprefix(_PRIOR) for name in takewhile(_names_a_level, after)]
    if not levels:
        raise ValueError(
            "the table lacks the details of a ranking by ratings; "
            "pass the result of confest.ratings.rank(..., details=True)"
        )
    return levels


def _names_a_level(column: object) -> bool:
    return isinstance(column, str) and bool(re.fullmatch(_PRIOR + r"-?[\d.]+(e[+-]\d+)?", column))
