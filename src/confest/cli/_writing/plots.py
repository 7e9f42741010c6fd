"""The pictures that --plot writes. Importing this module needs Matplotlib."""

import warnings
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from confest._support.files import draft_of
from confest.cli._writing.output import PLOT_CREATOR
from confest.cli._writing.terminal import note

_DEFAULT_ROWS = 20
_MOST_ROWS = 100


def drawn_rows(result: Sized, top: int | None) -> int:
    return max(1, min(top or _DEFAULT_ROWS, _MOST_ROWS, len(result)))


@contextmanager
def picture(path: Path, rows: int | None) -> Iterator[Axes]:
    """Axes for so many rows or for a scatter, saved on leaving. A bare Figure needs no display."""
    figure = Figure(figsize=(6, 1 + 0.28 * rows) if rows else (8, 5))
    yield figure.subplots()
    with draft_of(path) as file, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        form, metadata = path.suffix[1:].lower(), {"Creator": PLOT_CREATOR}
        figure.savefig(file, format=form, dpi=150, bbox_inches="tight", metadata=metadata)
    if any("missing from font" in str(warning.message) for warning in caught):
        note("the picture's font lacks some characters; choose a font.family in matplotlibrc")
