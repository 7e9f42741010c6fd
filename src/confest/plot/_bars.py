"""The picture of a ranking: a bar, a score and what was observed, for each row."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from confest._inputs.numbers import Floats
from confest.estimators import MLE, ClopperPearson, Laplace, LowerBound, UpperBound, Wald, Wilson
from confest.plot._axes import axes_or_new, legend_below
from confest.plot._ticks import space_ticks


def owe_nothing_to_a_prior(scores: Floats, n: Floats, x: Floats, alpha: float) -> bool:
    """Whether one of our estimators gives these scores, near enough, with no prior of its own.

    Any others may come from a fitted prior, and uniform bars would then contradict them.
    """
    classical = (ClopperPearson, Wilson, Wald)
    known = [LowerBound(alpha), UpperBound(alpha), Laplace(), MLE()]
    known += [kind(alpha, side) for kind in classical for side in ("lower", "upper")]
    scored = ~np.isnan(scores)
    return any(np.allclose(scores[scored], score(n, x)[scored], rtol=0.01) for score in known)


def draw_bars(
    ax: Axes | None,
    labels: Sequence[str],
    bounds: tuple[Floats, Floats],
    scores: Floats,
    observed: Floats,
    *,
    bounds_name: str,
    observed_name: str,
    quantity: str,
    score_name: str = "score",
) -> Axes:
    rows = np.arange(len(labels))
    width = 5.2 + 0.08 * max(map(len, labels), default=0)
    ax = axes_or_new(ax, size=(width, 1.6 + 0.24 * len(labels)))
    ax.hlines(rows, *bounds, color="C0", alpha=0.4, linewidth=4, label=bounds_name)
    ax.plot(scores, rows, "o", color="C0", label=score_name)
    ax.plot(observed, rows, "x", color="0.25", markersize=5, label=observed_name)
    ax.set_yticks(rows, labels, parse_math=False, usetex=False)
    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    ax.set_xlabel(quantity, parse_math=False, usetex=False)
    space_ticks(ax)
    ax.grid(axis="x", alpha=0.3)
    legend_below(ax, columns=3)
    return ax
