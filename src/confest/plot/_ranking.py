"""A ranking, with the uncertainty of each row."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from scipy.special import betainc

from confest._frames.series import column_doubles, read_counts, read_votes
from confest._frames.tables import (
    DETAILS,
    SCORE,
    Table,
    as_table,
    check_column,
    select,
    take_rows,
    with_arrays,
)
from confest._inputs.numbers import Floats
from confest._inputs.parameters import checked_alpha
from confest.bounds import lower_bound, upper_bound
from confest.estimators import MLE
from confest.plot._axes import percent, rows_to_draw, short_label, table_to_draw
from confest.plot._bars import draw_bars, owe_nothing_to_a_prior
from confest.plot._names import row_names
from confest.ranking import rank


def ranking(
    frame: Any,
    trials: str | None = None,
    successes: str | None = None,
    label: str | Sequence[str] | None = None,
    *,
    failures: str | None = None,
    alpha: float = 0.99,
    prior: tuple[float, float] | None = None,
    top: int = 20,
    ax: Axes | None = None,
) -> Axes:
    """Draw the best rows of a table, each with its score, its observed rate and its bounds.

    A bar runs from the lower bound to the upper bound, each one-sided at ``alpha``, so under
    `confest.LowerBound` its left end is the score. A table from ``confest.rank(details=True)``
    is drawn with its own bounds, whatever level and priors they came from.

    Parameters
    ----------
    frame : table
        A pandas, Polars or Arrow table. One with a ``score`` column, as `confest.rank` returns,
        is drawn in its own order. Any other is ranked by the lower bound first.
    trials, successes : str
        The columns that hold the counts. For a ranked event log, ``trials`` can be left out.
    label : str or sequence of str, optional
        The columns that name a row. By default, a pandas index that is more than row numbers, or
        else the first column that tells the drawn rows apart: text, then leading integers such as
        ids, then dates. If none does, several are joined. With none, rows are numbered by rank.
    failures : str, optional
        In place of ``trials``.
    alpha : float
    prior : pair of float or BetaPrior, optional
        The level and the prior of the bars, for a table without details. One that is not ranked
        yet has the default prior of `confest.rank`. For a ranked one, give those that it was
        ranked with: scores that need a prior other than the uniform are refused without it.
    top : int
        How many rows to draw, at most 200.
    ax : matplotlib.axes.Axes, optional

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
    table = table_to_draw(frame, "ranking", "its top rows")
    if trials is not None and failures is not None:
        raise ValueError("trials= and failures= are both given; give one of them")
    if trials is None and failures is None and "trials" in table.columns:
        trials = "trials"  # as rank counts an event log
    other = trials if failures is None else failures
    check_column(table.columns, other, "trials" if failures is None else "failures")
    check_column(table.columns, successes, "successes")
    counts = cast(tuple[str, str], (other, successes))
    detailed = {SCORE, *DETAILS} <= set(table.columns)
    is_ranked = SCORE in table.columns
    ranked = table = table.head(top) if is_ranked else table
    n, x, *_ = read_counts(table, *counts) if failures is None else read_votes(table, *counts[::-1])
    if not is_ranked:
        # Ranked apart from the other columns, whose names may be those of the details.
        apart = {"row": np.arange(len(table)), "n": n, "x": x}
        native = select(with_arrays(table, apart), list(apart)).to_native()
        ranked = as_table(rank(native, "n", "x", top=top, alpha=alpha, prior=prior, details=True))
        rows = ranked["row"].to_numpy()
        table, n, x = take_rows(table, rows), n[rows], x[rows]
    scores = _scores(ranked)
    names = row_names(table, label, (*counts, *(DETAILS if detailed else ())))
    labels = [
        f"{name}  (no counts)" if np.isnan(tried) else f"{name}  ({won:,.15g} of {tried:,.15g})"
        for name, tried, won in zip(names, n, x, strict=True)
    ]
    level: float | None = alpha
    if detailed or not is_ranked:
        _, low, high, a, b = (column_doubles(ranked, name) for name in DETAILS)
        level = _level(a + x, b + (n - x), high) if detailed else alpha
    else:
        if prior is None and not owe_nothing_to_a_prior(scores, n, x, alpha):
            raise ValueError(
                f"the scores are not those of the uniform prior at alpha {alpha:g}; rank with "
                "details=True, or give the prior= and alpha= that the table was ranked with"
            )
        prior = (1, 1) if prior is None else prior
        low, high = lower_bound(n, x, alpha, prior=prior), upper_bound(n, x, alpha, prior=prior)
    sure = "" if level is None else f"{percent(level)} "
    out_of, counted = (short_label(str(name)) for name in counts)
    return draw_bars(
        ax,
        labels,
        (low, high),
        scores,
        MLE()(n, x),
        bounds_name=f"{sure}lower to {sure}upper bound",
        observed_name="observed rate",
        quantity=f"{counted} / {out_of if failures is None else f'({counted} + {out_of})'}",
    )


def _level(a: Floats, b: Floats, upper: Floats) -> float | None:
    """The level of these posteriors' upper bounds, if they agree on one."""
    telling = (upper > 1e-300) & (upper < 1 - 1e-6)  # nearer the ends, rounding hides the level
    levels = betainc(a[telling], b[telling], upper[telling])
    return round(float(levels[0]), 7) if levels.size and np.ptp(levels) < 1e-6 else None


def _scores(table: Table) -> Floats:
    scores = column_doubles(table, SCORE)
    if (strays := scores[(scores < 0) | (scores > 1)]).size:
        raise ValueError(
            f"column {SCORE!r} holds {strays[0]:g}, which is not a rate; "
            "rename or drop it, and the rows are ranked by the lower bound"
        )
    return scores
