"""Beta densities: a posterior with its bound, and a prior over the observed rates."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from confest._families.binomial import BINOMIAL
from confest._frames.pairing import paired_counts
from confest._inputs.numbers import Floats
from confest._inputs.parameters import checked_alpha
from confest.bounds import interval, lower_bound
from confest.plot._axes import axes_or_new, percent
from confest.plot._ticks import space_ticks
from confest.priors import BetaPrior

_POINTS = 600
_VISIBLE_MASS = 0.9999
# Whatever spans less of [0, 1] than this is zoomed in on.
_NARROW = 0.25
# This share of the rows at either end, such as a lucky 1 of 1, does not prevent the zoom.
_STRAY_SHARE = 0.01


def posterior(
    n: float,
    x: float,
    alpha: float = 0.99,
    *,
    prior: tuple[float, float] = (1, 1),
    ax: Axes | None = None,
) -> Axes:
    """Draw the posterior density of a rate, shaded above its lower bound.

    Parameters
    ----------
    n, x : float
        One count of trials and one of successes. With n = 0 the density is the prior's.
    alpha : float
        The confidence level, which is the shaded area.
    prior : pair of float or BetaPrior
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> import confest.plot
    >>> from matplotlib.figure import Figure
    >>> confest.plot.posterior(4, 1, ax=Figure().subplots()).get_title()
    'x = 1 of n = 4'
    """
    trials, successes = paired_counts(n, x)
    if trials.size != 1 or np.isnan(trials[0]):
        raise ValueError("posterior draws one pair of counts; give a number for each of n and x")
    n, x = trials[0], successes[0]
    alpha, prior = checked_alpha(alpha), BINOMIAL.checked_prior(prior)
    shapes = BetaPrior(x + prior[0], n - x + prior[1])
    bound = float(lower_bound(n, x, alpha, prior=prior))
    low, high = _view(*interval(n, x, _VISIBLE_MASS, prior=prior), bound)
    rates = np.union1d(np.linspace(low, high, _POINTS), [bound])
    density = _density(rates, shapes)

    ax = axes_or_new(ax)
    (curve,) = ax.plot(rates, density, label=f"posterior, {_name(shapes)}")
    color = curve.get_color()
    ax.fill_between(rates, density, where=list(rates >= bound), color=color, alpha=0.2, linewidth=0)
    digits = 4 + int(np.log10(high / (high - low)))  # enough to tell the rates in view apart
    ax.axvline(bound, color="C3", label=f"{percent(alpha)} lower bound, {bound:.{digits}g}")
    ax.axvline(shapes.mean, color="0.4", linestyle=":", label=f"mean, {shapes.mean:.{digits}g}")
    ax.set(xlabel="rate", ylabel="density", title=f"x = {x:,.15g} of n = {n:,.15g}")
    _frame(ax, low, high, _height(density))
    return ax


def prior(
    n: Any,
    x: Any,
    prior: tuple[float, float] | None = None,
    *,
    bins: int = 50,
    ax: Axes | None = None,
) -> Axes:
    """Draw a prior's density over a histogram of the observed rates ``x / n``.

    Observed rates carry sampling noise, so they spread wider than a prior that fits them well,
    and rows with few trials pile up at 0, 1/2 and 1.

    Parameters
    ----------
    n, x : array_like
        Trials and successes. Rows with no trials or a missing count are left out.
    prior : pair of float or BetaPrior, optional
        By default, ``BetaPrior.fit(n, x)``.
    bins : int
        The number of bars.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> import confest.plot
    >>> from matplotlib.figure import Figure
    >>> ax = confest.plot.prior([20, 35, 50, 8], [2, 14, 9, 5], ax=Figure().subplots())
    >>> ax.get_legend_handles_labels()[1]
    ['observed rates (4 rows)', 'prior, Beta(0.55, 1.17)']
    """
    n, x = paired_counts(n, x)
    observed = x[n > 0] / n[n > 0]
    if not observed.size:
        raise ValueError("there are no observed rates to draw: no row has any trials")
    shapes = BetaPrior.fit(n, x) if prior is None else BINOMIAL.checked_prior(prior)
    extremes = np.quantile(observed, [_STRAY_SHARE, 1 - _STRAY_SHARE], method="nearest")
    low, high = _view(*interval(0, 0, _VISIBLE_MASS, prior=shapes), *extremes)
    rows, edges = np.histogram(observed, bins, range=(low, high))
    heights = rows / np.diff(edges) / observed.size
    rates = np.linspace(low, high, _POINTS)
    density = _density(rates, shapes)

    ax = axes_or_new(ax)
    strays = f", {observed.size - rows.sum():,} out of view" if rows.sum() < observed.size else ""
    label = f"observed rates ({observed.size:,} rows{strays})"
    ax.stairs(heights, edges, fill=True, color="C0", alpha=0.5, label=label)
    ax.plot(rates, density, color="C3", label=f"prior, {_name(shapes)}")
    ax.set(xlabel="rate", ylabel="density")
    _frame(ax, low, high, max(heights.max(), _height(density)))
    return ax


def _name(shapes: tuple[float, float]) -> str:
    a, b = (f"{shape:.3g}" if shape < 100 else f"{shape:.0f}" for shape in shapes)
    return f"Beta({a}, {b})"


def _view(*rates: float) -> tuple[float, float]:
    low, high = float(min(rates)), float(max(rates))
    return (low, high) if 0 < high - low < _NARROW else (0.0, 1.0)


def _density(rates: Floats, shapes: tuple[float, float]) -> Floats:
    """The density, with a gap at a pole."""
    from scipy.stats import beta

    density = beta.pdf(rates, *shapes)
    return np.where(np.isfinite(density), density, np.nan)


def _height(density: Floats) -> float:
    """The top of a curve, short of the ends, where a pole would flatten all the rest."""
    margin = _POINTS // 100
    return float(np.nanmax(density[margin:-margin]))


def _frame(ax: Axes, low: float, high: float, height: float) -> None:
    margin = (high - low) / 50
    ax.set_xlim(low - margin, high + margin)
    space_ticks(ax)
    ax.set_ylim(0, 1.4 * height or 1)  # with room for the legend
    ax.legend(fontsize="small")
