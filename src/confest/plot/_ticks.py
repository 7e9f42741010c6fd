"""Ticks for rates, whose labels can be far longer than Matplotlib allows for."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import AutoLocator, ScalarFormatter

# Matplotlib's tick space counts labels of three font sizes, and a digit is 0.64 of one wide.
_DIGITS_PER_TICK_SPACE = 3 / 0.64
_DIGITS_BETWEEN_LABELS = 1.5
_MOST_BINS = 9


def space_ticks(ax: Axes) -> None:
    """Keep the x-axis's labels apart, at any size and zoom, unless the caller chose its ticks."""
    if type(ax.xaxis.get_major_locator()) is AutoLocator:
        ax.xaxis.set_major_locator(_RoomyLocator())
        if isinstance(formatter := ax.xaxis.get_major_formatter(), ScalarFormatter):
            formatter.set_useOffset(False)  # or 0.99988 reads as 8, beside "1e-5+9.998e-1"


class _RoomyLocator(AutoLocator):
    def __call__(self) -> Sequence[float]:
        axis = self.axis
        if not isinstance(axis, Axis):
            return super().__call__()
        low, high = sorted(axis.get_view_interval())
        space = axis.get_tick_space()
        for bins in range(min(max(space, 1), _MOST_BINS), 0, -1):
            self.set_params(nbins=bins)
            ticks = self.tick_values(low, high)
            longest = max(map(len, axis.get_major_formatter().format_ticks(list(ticks))))
            room = space * _DIGITS_PER_TICK_SPACE * (ticks[1] - ticks[0])
            if room >= (longest + _DIGITS_BETWEEN_LABELS) * (high - low):
                break
        return ticks
