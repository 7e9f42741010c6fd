"""The pictures that --plot writes. Importing this module needs Matplotlib."""

import warnings
from collections.abc import Iterator, Mapping, Sized
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from confest import plot
from confest._support.files import draft_of
from confest.cli._writing.output import PLOT_CREATOR
from confest.cli._writing.terminal import note
from confest.rules import Rules

_DEFAULT_ROWS = 20
_MOST_ROWS = 100


def plot_ranking(
    path: Path,
    ranked: pa.Table,
    counts: Mapping[str, Any],
    labels: list[str],
    alpha: float,
    top: int | None,
) -> None:
    rows = _rows(ranked, top)
    with _picture(path, _size(rows)) as ax:
        plot.ranking(ranked, **counts, label=labels, alpha=alpha, top=rows, ax=ax)


def plot_ratings(
    path: Path, ranked: pa.Table, counts: list[str] | None, labels: list[str], top: int | None
) -> None:
    rows = _rows(ranked, top)
    with _picture(path, _size(rows)) as ax:
        plot.ratings(ranked, counts, labels, top=rows, ax=ax)


def plot_funnel(
    path: Path,
    table: pa.Table,
    counts: Mapping[str, Any],
    labels: list[str],
    alpha: float,
    rate: float | None,
) -> None:
    with _picture(path, (8, 5)) as ax:
        plot.funnel(table, **counts, label=labels, rate=rate, alpha=alpha, ax=ax)


def plot_rules(path: Path, found: Rules, top: int | None) -> None:
    rows = _rows(found, top)
    with _picture(path, _size(rows)) as ax:
        plot.rules(found, top=rows, ax=ax)


def _rows(result: Sized, top: int | None) -> int:
    return max(1, min(top or _DEFAULT_ROWS, _MOST_ROWS, len(result)))


def _size(rows: int) -> tuple[float, float]:
    return 6, 1 + 0.28 * rows


@contextmanager
def _picture(path: Path, size: tuple[float, float]) -> Iterator[Axes]:
    """Axes that are saved on leaving. A bare Figure needs no display."""
    figure = Figure(figsize=size)
    yield figure.subplots()
    with draft_of(path) as file, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        form, metadata = path.suffix[1:].lower(), {"Creator": PLOT_CREATOR}
        figure.savefig(file, format=form, dpi=150, bbox_inches="tight", metadata=metadata)
    if any("missing from font" in str(warning.message) for warning in caught):
        note("the picture's font lacks some characters; choose a font.family in matplotlibrc")
