"""What the plots share."""

import narwhals.stable.v2 as nw
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

from confest._frames.tables import Table, maybe_table
from confest._inputs.options import positive_integer

_MAX_LABEL = 40
_MAX_ROWS = 200


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (6.4, 4.0)) -> Axes:
    """The caller's axes, which may belong to a figure that pyplot knows nothing of, or new ones."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=size, layout="constrained")[1]


def legend_below(ax: Axes, columns: int) -> None:
    """A fixed distance below the axes, whatever their height, which leaves the top for a title."""
    below = ax.transAxes + ScaledTranslation(0, -0.45, ax.figure.dpi_scale_trans)
    ax.legend(
        loc="upper right",
        bbox_to_anchor=(1, 0),
        bbox_transform=below,
        ncols=columns,
        frameon=False,
        fontsize="small",
    )


def table_to_draw(frame: object, plot: str, needed: str) -> Table:
    """A table in memory. `needed` is the part of a lazy one that the user should compute."""
    table = maybe_table(frame)
    if not isinstance(table, nw.DataFrame):
        raise TypeError(
            f"{plot} draws a pandas, Polars or Arrow table, not a {type(frame).__name__}; "
            f"if it is lazy, collect or compute {needed} first"
        )
    return table


def rows_to_draw(top: object) -> int:
    """A `top` that a picture has room for. True counts as 1."""
    return positive_integer("top", 1 if top is True else top, most=_MAX_ROWS)


def short_label(text: str) -> str:
    """A user's text as one short line. Draw it with ``parse_math=False, usetex=False``."""
    line = "".join(letter if letter.isprintable() else " " for letter in text[: _MAX_LABEL + 1])
    return line if len(line) <= _MAX_LABEL else line[: _MAX_LABEL - 1] + "…"


def percent(level: float) -> str:
    """A confidence level with all its nines."""
    return f"{100 * level:.12g}%"
