"""Rates against their denominators, with the limits of chance."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogFormatter

from confest._families.poisson import POISSON
from confest._frames.series import read_counts, read_votes
from confest._frames.tables import DETAILS, SCORE, Table, check_column
from confest._inputs.numbers import Floats
from confest._inputs.parameters import checked_alpha
from confest.plot._axes import (
    axes_or_new,
    legend_below,
    percent,
    rows_to_draw,
    short_label,
    table_to_draw,
)
from confest.plot._callouts import Callouts
from confest.plot._limits import Limits
from confest.plot._names import row_names

_CURVE_POINTS = 400
_MOST_VECTOR_DOTS = 10_000  # more would make an SVG or a PDF too large to open
_STRETCH = 2  # A small row may lie this many times the others' range beyond them, and be in view.
_FORMS = ({"trials", "successes"}, {"failures", "successes"}, {"exposure", "events"})


def funnel(
    frame: Any,
    trials: str | None = None,
    successes: str | None = None,
    label: str | Sequence[str] | None = None,
    *,
    failures: str | None = None,
    exposure: str | None = None,
    events: str | None = None,
    rate: float | None = None,
    limits: Literal["exact", "spread"] = "exact",
    alpha: float = 0.99,
    top: int = 20,
    ax: Axes | None = None,
) -> Axes:
    """Draw each row's rate against its denominator, and name the rows that chance can't explain.

    A row is outside the limits when, at ``rate``, a count as high as its own (or as low) has a
    binomial or Poisson probability below ``1 - alpha``. Rows with a missing count, or with a
    denominator of 0, are left out.

    Parameters
    ----------
    frame : table
        A pandas, Polars or Arrow table.
    trials, successes : str
        The columns that hold the counts.
    label : str or sequence of str, optional
        The columns that name a row, with the default of `ranking`.
    failures : str, optional
        In place of ``trials``.
    exposure, events : str, optional
        In place of ``trials`` and ``successes``, for events in an exposure.
    rate : float, optional
        The rate to compare with. By default, that of all the rows together, or with
        ``limits="spread"`` the mean of the fitted prior.
    limits : {"exact", "spread"}
        With "spread", true rates vary around the centre as the prior fitted to the rows says, so
        a row is outside only if it is unusual among the others.
    alpha : float
        The level of each limit, one-sided: from 0.5 to below 1.
    top : int
        How many outliers to name, the least likely first; at most 200. A name for which the
        picture has no room is left out.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> import confest.plot, pandas as pd
    >>> from matplotlib.figure import Figure
    >>> ads = pd.DataFrame({"ad": ["a", "b"], "views": [2, 100], "clicks": [1, 30]})
    >>> ax = confest.plot.funnel(ads, "views", "clicks", rate=0.1, ax=Figure().subplots())
    >>> [name.get_text() for name in ax.texts]
    ['b']
    """
    alpha = checked_alpha(alpha)
    if alpha == 1:
        raise ValueError(f"alpha is {alpha}; a funnel needs a level from 0.5 to below 1, like 0.99")
    if limits not in ("exact", "spread"):
        raise ValueError(f"limits is {limits!r:.60}; it must be 'exact' or 'spread'")
    top = rows_to_draw(top)
    table = table_to_draw(frame, "funnel", "it")
    columns = {
        "trials": trials,
        "failures": failures,
        "exposure": exposure,
        "successes": successes,
        "events": events,
    }
    given = {role: name for role, name in columns.items() if name is not None}
    n, x = _read(table, given)
    rows = np.flatnonzero(n > 0)
    n, x = n[rows], x[rows]
    poisson = exposure is not None
    chance = Limits(_centre(rate, n, x, poisson), alpha, poisson)
    if limits == "spread" and rows.size:
        chance = chance.with_spread(n, x, keep_rate=rate is not None)
    above, below = chance.is_above(n, x), chance.is_below(n, x)
    outside = np.flatnonzero(above | below)
    named = outside[np.argsort(-chance.surprise(n[outside], x[outside]), kind="stable")[:top]]
    names = row_names(
        table, label, (*given.values(), *DETAILS * (SCORE in table.columns)), rows[named]
    )

    ax = axes_or_new(ax, size=(8, 5))
    ax.set_xscale("log")
    dots = np.c_[n, x / n]
    for chosen, words, marker, color in (
        (~(above | below), "within", ".", "0.6"),
        (above, "above", "^", "C1"),
        (below, "below", "v", "C0"),
    ):
        ax.plot(
            *dots[chosen].T,
            marker,
            color=color,
            markersize=4.5,
            markeredgewidth=0,
            rasterized=len(dots) > _MOST_VECTOR_DOTS,
            label=f"{chosen.sum():,} {words}",
        )
    centre = "given rate" if rate is not None else "mean rate" if chance.prior else "pooled rate"
    curves = []
    if rows.size:
        curves = _draw_limits(ax, chance, n, centre)
        dots = np.c_[n, _frame_rates(ax, chance, n, x)]
    drawn = np.concatenate([dots, *(line.get_xydata() for line in curves)])
    ax.add_artist(Callouts(ax, names, dots[named], drawn))
    out_of, counted = (short_label(str(name)) for name in given.values())
    total = out_of if failures is None else f"{counted} + {out_of}"
    ax.set_xlabel(total, parse_math=False, usetex=False)
    quantity = f"{counted} / {total if failures is None else f'({total})'}"
    ax.set_ylabel(quantity, parse_math=False, usetex=False)
    ax.xaxis.set_major_formatter(_PlainLogFormatter())
    ax.xaxis.set_minor_formatter(_PlainLogFormatter())
    legend_below(ax, columns=3)
    return ax


def _read(table: Table, given: dict[str, str]) -> tuple[Floats, Floats]:
    if set(given) not in _FORMS:
        found = ", ".join(f"{role}=" for role in given) or "no column"
        raise ValueError(
            "funnel needs trials= and successes=, failures= and successes=, "
            f"or exposure= and events=; it was given {found}"
        )
    for role, name in given.items():
        check_column(table.columns, name, role)
    first, second = given.values()
    if "failures" in given:
        return read_votes(table, second, first)[:2]
    if "exposure" in given:
        return read_counts(table, first, second, family=POISSON)
    return read_counts(table, first, second)


def _centre(rate: object, n: Floats, x: Floats, poisson: bool) -> float:
    if rate is None:
        return float(x.sum() / n.sum()) if n.size else math.nan
    if not isinstance(rate, Real):
        raise TypeError(f"rate must be a number, not {rate!r:.60}; leave it out for the pooled one")
    if not (0 <= float(rate) < math.inf if poisson else 0 <= float(rate) <= 1):
        allowed = "finite and 0 or more" if poisson else "from 0 to 1, such as 0.05 for 5%"
        raise ValueError(f"rate is {rate}; it must be {allowed}")
    return float(rate)


def _draw_limits(ax: Axes, limits: Limits, n: Floats, centre: str) -> list[Line2D]:
    grid = np.geomspace(n.min() / 1.3, n.max() * 1.3, _CURVE_POINTS)
    low, high = limits.curves(grid)
    ax.axhline(limits.rate, color="0.2", linewidth=1, label=f"{centre}, {limits.rate:.6g}")
    name = f"{percent(limits.alpha)} limits{', with spread' if limits.prior else ''}"
    curves = ax.plot(grid, high, "--", color="0.2", linewidth=1, label=name)
    curves += ax.plot(grid, low, "--", color="0.2", linewidth=1)
    ax.set_xlim(grid[0], grid[-1])
    return curves


def _frame_rates(ax: Axes, limits: Limits, n: Floats, x: Floats) -> Floats:
    """Set the rates in view, mark the rows beyond them at the edge, and give each row's height.

    The mouth of the funnel can be far wider than the data, and a tiny row's rate far from any that
    it is evidence for. So the view starts from the neck, the larger rows and every row's bounds.
    """
    rates = x / n
    large = rates[n >= np.median(n)]
    evident = limits.least_rate(n, x).max(), limits.most_rate(n, x).min()
    neck = np.concatenate(limits.curves(n.max(keepdims=True)))
    sure = np.r_[large.min(), large.max(), limits.rate, neck]
    least, most = min(np.nanmin(sure), evident[1]), max(np.nanmax(sure), evident[0])
    room = _STRETCH * (most - least)
    near = (rates >= least - room) & (rates <= most + room)
    least, most = rates[near].min(initial=least), rates[near].max(initial=most)
    margin = 0.07 * (most - least or 1)
    ax.set_ylim(least - margin, most + margin)
    heights: Floats = np.clip(rates, least - 0.7 * margin, most + 0.7 * margin)
    if (off := heights != rates).any():
        label = f"{off.sum():,} off the scale"
        ax.plot(n[off], heights[off], "D", color="0.3", fillstyle="none", markersize=4, label=label)
    return heights


class _PlainLogFormatter(LogFormatter):
    """Labels the ticks that Matplotlib would, as 20,000 in place of a power of ten."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return super().__call__(x, pos) and format(x, ",.10g" if x < 1e7 else "g")
