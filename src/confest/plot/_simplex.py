"""The pmfs on three symbols, tiled by the Maximum Likelihood Sets of all the types."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from confest._frames.symbols import Labelled, PerSymbol, read, read_counts, read_matching
from confest._inputs.numbers import Floats
from confest.plot._axes import axes_or_new, short_label
from confest.pmf import MaximumLikelihoodSet, Zipf, types

# Where each symbol has probability 1: left, right and top.
_CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])
# A cell is the cube from counts to counts + 1 as the origin sees it. These corners are its outline.
_OUTLINE = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 1, 1], [0, 0, 1], [1, 0, 1]])
# 20,301 cells, each about two pixels wide.
_LARGEST_N = 200
_UNNAMED = ("symbol 0", "symbol 1", "symbol 2")


def simplex(
    n: int,
    *,
    counts: PerSymbol | None = None,
    reference: PerSymbol | Zipf | str | None = None,
    labels: Sequence[object] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each type of n observations on three symbols, inside its Maximum Likelihood Set.

    The first symbol's corner is at (0, 0), the second's at (1, 0) and the third's at the top.

    Parameters
    ----------
    n : int
        The number of observations, from 1 to 200.
    counts : array_like, mapping or Series, optional
        Three whole counts that sum to n. Their cell is shaded.
    reference : "uniform", "zipf", Zipf, array_like, mapping or Series, optional
        A pmf to mark. With `counts`, so is the member that it selects. Zipf's law ranks the
        symbols by `counts`.
    labels : sequence, optional
        Names for the corners; by default those of `counts` or `reference`. If they are the same
        names in another order, each symbol goes to the corner with its name.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> import confest.plot
    >>> from matplotlib.figure import Figure
    >>> ax = confest.plot.simplex(3, counts=[2, 1, 0], ax=Figure().subplots())
    >>> len(ax.collections[0].get_paths())
    10
    """
    if not 1 <= operator.index(n) <= _LARGEST_N:
        raise ValueError(f"n is {n}; the cells can be drawn for n from 1 to {_LARGEST_N}")
    symbols, names, order = _symbols(counts, reference, labels)
    observed = None if counts is None else symbols.values[order]
    if observed is not None and (observed.sum() != n or (observed % 1).any()):
        raise ValueError(f"the counts are {observed.tolist()}; give whole counts that sum to {n}")

    marks = {}
    if reference is not None:
        if not isinstance(reference, str | Zipf):
            reference = read_matching(reference, symbols, "the reference").values
        members = MaximumLikelihoodSet(symbols.values)
        marks["reference"] = members.reference_pmf(reference)[order]
        if observed is not None:
            marks["selected"] = members.select(reference)[order]

    ax = axes_or_new(ax, (4.8, 4.6))
    _draw_tiling(ax, n, observed)
    for (name, pmf), style in zip(marks.items(), ("C3x", "C1D"), strict=False):
        ax.plot(*_position(pmf), style, label=name, clip_on=False, zorder=3)
    if marks:
        ax.legend(loc="upper right", fontsize="small", frameon=False)
    _name_corners(ax, names)
    ax.set(title=f"n = {n}", aspect="equal", xlim=(-0.08, 1.08), ylim=(-0.09, 0.95))
    ax.set_axis_off()
    return ax


def _symbols(
    counts: PerSymbol | None, reference: Any, labels: Sequence[object] | None
) -> tuple[Labelled, list[object], list[int]]:
    """The counts (zeros if there are none), and each corner's name and position among them."""
    if counts is not None:
        symbols = read_counts(counts)
    elif reference is None or isinstance(reference, str | Zipf):
        symbols = Labelled(np.zeros(3))
    else:
        symbols = read(reference, "the reference")
        symbols.values = np.zeros_like(symbols.values)
    if labels is None:
        labels = _UNNAMED if symbols.symbols is None else symbols.symbols
    elif symbols.symbols is None and not isinstance(reference, str | Zipf | None):
        # Unlabelled counts are in the order of the labels, which a reference may use.
        used = read(reference, "the reference").symbols
        symbols.symbols = list(labels) if used is not None and set(labels) == set(used) else None
    if symbols.values.shape != (3,) or len(labels) != 3:
        raise ValueError(
            "the picture has three symbols; give three counts, weights or labels, "
            "with a count of 0 for an unseen symbol"
        )
    names = list(labels)
    if symbols.symbols is not None and set(symbols.symbols) == set(names) and len(set(names)) == 3:
        return symbols, names, [list(symbols.symbols).index(name) for name in names]
    return symbols, names, [0, 1, 2]


def _position(weights: Any) -> Floats:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True) @ _CORNERS)


def _draw_tiling(ax: Axes, n: int, observed: Floats | None) -> None:
    every_type = types(n, 3)
    faces = np.where((every_type == observed).all(axis=1), "#9ecae1", "#f4f7fa").tolist()
    cells = list(_position(every_type[:, None] + _OUTLINE))
    width = min(1, 15 / n)
    ax.add_collection(PolyCollection(cells, facecolors=faces, edgecolors="0.35", linewidths=width))
    x, y = _position(every_type).T
    ax.scatter(x, y, s=min(5, 40 / n) ** 2, c="C0", linewidths=0, zorder=2)


def _name_corners(ax: Axes, names: Sequence[object]) -> None:
    for name, corner, rise in zip(names, _CORNERS, (-7, -7, 7), strict=True):
        ax.annotate(
            short_label(str(name)),
            tuple(corner),
            xytext=(0, rise),
            textcoords="offset points",
            ha="center",
            va="top" if rise < 0 else "bottom",
            parse_math=False,
            usetex=False,
        )
