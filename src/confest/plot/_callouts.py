"""Names beside points, kept apart at any size and zoom."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from numpy.typing import NDArray

from confest._inputs.numbers import Floats

# Lengths are in points. A box is (left, bottom, right, top).
_DISTANCES = (6, 12, 20, 30, 42, 56, 72, 90, 115, 145)
_ANGLES = np.arange(24) * np.pi / 12
_OFFSETS = np.concatenate([d * np.c_[np.cos(_ANGLES), np.sin(_ANGLES)] for d in _DISTANCES])
_LENGTHS = np.hypot(*_OFFSETS.T)
_ALONG = np.linspace(0, 1, 30)[1:, None]
_PAD = 1.5
_CELL = 3  # the dots are counted on a grid, so that a million cost no more than a thousand
_COST_OF_A_COVERED_CELL = 8


class Callouts(Artist):
    """Places the names whenever the axes are drawn. Earlier ones choose first.

    A name with no free place is hidden. Names avoid the `dots` where they can.
    """

    def __init__(self, ax: Axes, names: Sequence[str], points: Floats, dots: Floats) -> None:
        super().__init__()
        self._ax, self._points, self._dots = ax, points, dots
        self._notes = [
            ax.annotate(
                name,
                (x, y),
                (0, 0),
                textcoords="offset points",
                ha="center",
                va="center",
                fontsize="x-small",
                parse_math=False,
                usetex=False,
                in_layout=False,
            )
            for name, (x, y) in zip(names, points, strict=True)
        ]
        self.set(zorder=0, in_layout=False)  # drawn before the names

    def draw(self, renderer: RendererBase) -> None:
        scale = 72 / self._ax.figure.dpi
        corner, room = self._ax.bbox.p0, np.array(self._ax.bbox.size) * scale
        points, dots = (
            (self._ax.transData.transform(xy) - corner) * scale for xy in (self._points, self._dots)
        )
        crowd = _summed_cells(dots, room)
        marks = np.c_[points - _PAD, points + _PAD]
        boxes, leaders = np.empty((0, 4)), np.empty((0, 2))
        lines = []
        for note, point in zip(self._notes, points, strict=True):
            note.set_visible(bool(((point >= 0) & (point <= room)).all()))
            if not note.get_visible():
                continue
            half = np.array(note.get_window_extent(renderer).size) * scale / 2 + _PAD
            # The box touches the end of its leader with the side or corner that faces the point.
            sides = np.sign(np.round(_OFFSETS / _LENGTHS[:, None] * (1.9, 1)))
            centres = point + _OFFSETS + sides * half
            places = np.c_[centres - half, centres + half]
            free = (places[:, :2] >= 0).all(axis=1) & (places[:, 2:] <= room).all(axis=1)
            free[free] = ~_overlap(places[free], np.r_[boxes, marks, np.c_[leaders, leaders]])
            costs = _LENGTHS + _COST_OF_A_COVERED_CELL * _covered(crowd, places)
            for at in np.flatnonzero(free)[np.argsort(costs[free], kind="stable")]:
                leader = point + _ALONG * _OFFSETS[at]
                if not _overlap(np.c_[leader, leader], boxes).any():
                    note.xyann = tuple(centres[at] - point)
                    boxes, leaders = np.r_[boxes, places[[at]]], np.r_[leaders, leader]
                    lines.append(np.array([point, leader[-1]]) / scale + corner)
                    break
            else:
                note.set_visible(False)
        LineCollection(lines, colors="0.45", linewidths=0.5, figure=self._ax.figure).draw(renderer)


def _overlap(boxes: Floats, others: Floats) -> NDArray[np.bool_]:
    """For each box, whether it meets any of the others."""
    left, bottom, right, top = boxes.T[:, :, None]
    across = (left < others[:, 2]) & (right > others[:, 0])
    return np.asarray((across & (bottom < others[:, 3]) & (top > others[:, 1])).any(axis=1))


def _summed_cells(dots: Floats, room: Floats) -> NDArray[np.intp]:
    """How many cells with a dot lie below and left of each corner of the grid."""
    taken = np.zeros((room // _CELL).astype(int) + 2, dtype=np.intp)
    seen = dots[((dots >= 0) & (dots <= room)).all(axis=1)]
    taken[tuple((seen // _CELL).astype(int).T + 1)] = 1
    return taken.cumsum(axis=0).cumsum(axis=1)


def _covered(summed: NDArray[np.intp], boxes: Floats) -> NDArray[np.intp]:
    last = np.tile(summed.shape, 2) - 1
    left, bottom, right, top = np.clip(boxes // _CELL + (0, 0, 1, 1), 0, last).astype(int).T
    return np.asarray(
        summed[right, top] - summed[left, top] - summed[right, bottom] + summed[left, bottom]
    )
