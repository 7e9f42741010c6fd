"""The pictures that --plot writes. Importing this module needs Matplotlib."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from confest import plot
from confest.cli._output import replacing

_DEFAULT_ROWS = 20
_MOST_ROWS = 100


def plot_ranking(
    path: Path,
    ranked: pa.Table,
    trials: str,
    successes: str,
    labels: list[str],
    alpha: float,
    prior: tuple[float, float],
    top: int | None,
) -> None:
    rows = min(top or _DEFAULT_ROWS, _MOST_ROWS)
    with _picture(path, min(rows, len(ranked))) as ax:
        plot.ranking(ranked, trials, successes, labels, alpha=alpha, prior=prior, top=rows, ax=ax)


@contextmanager
def _picture(path: Path, rows: int) -> Iterator[Axes]:
    """Axes that are saved on leaving. A bare Figure needs no display."""
    figure = Figure(figsize=(6, 1 + 0.28 * rows))
    yield figure.subplots()
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150, bbox_inches="tight")
