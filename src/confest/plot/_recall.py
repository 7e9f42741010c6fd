"""How soon a ranking finds the right answers."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from confest.plot._axes import axes_or_new
from confest.ranking import recall_by_rank


def recall(
    scores: Any,
    relevant: Any,
    *,
    label: str | None = None,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draw recall against rank. To compare estimators, draw each on the same axes.

    The slope from the origin to a point is proportional to the precision at that rank.

    Parameters
    ----------
    scores, relevant : array_like
        Each candidate's score, and whether it is a right answer; see
        `confest.ranking.recall_by_rank`.
    label : str, optional
        The curve's name in the legend.
    ax : matplotlib.axes.Axes, optional
    **style
        Passed to `matplotlib.axes.Axes.plot`.

    Examples
    --------
    >>> import confest.plot
    >>> from matplotlib.figure import Figure
    >>> ax = confest.plot.recall([0.9, 0.2, 0.5], [True, True, False], ax=Figure().subplots())
    >>> ax.lines[0].get_ydata()
    array([0. , 0.5, 0.5, 1. ])
    """
    curve = np.append(0, recall_by_rank(scores, relevant))
    ax = axes_or_new(ax)
    ax.plot(np.arange(curve.size), curve, label=label, **style)
    ax.set(xlabel="rank", ylabel="recall", ylim=(0, 1.02))
    ax.margins(x=0)
    if label is not None:
        for text in ax.legend(loc="lower right", fontsize="small").get_texts():
            text.set(parse_math=False, usetex=False)
    return ax
