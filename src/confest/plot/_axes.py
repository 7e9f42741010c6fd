"""What the plots share."""

from matplotlib.axes import Axes

from confest._inputs.options import positive_integer

_MAX_LABEL = 40
_MAX_ROWS = 200


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (6.4, 4.0)) -> Axes:
    """The caller's axes, which may belong to a figure that pyplot knows nothing of, or new ones."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=size, layout="constrained")[1]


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
