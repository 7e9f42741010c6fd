"""From a table to the file. Jinja escapes every text that it is given."""

import io
import math
import os
import warnings
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.figure import Figure

from confest._frames.series import column_doubles
from confest._frames.tables import DETAILS, SCORE, Table, check_column
from confest._inputs.options import positive_integer
from confest._support.files import draft_of
from confest.plot._axes import legend_below, table_to_draw
from confest.plot._names import full_names
from confest.report import _experiment, _ranking
from confest.report._request import Contents, Picture, Request

MOST_ROWS = 10_000
_ROWS_AT_FIRST = 200  # A browser takes seconds to lay out thousands.
_LONGEST_NAME = 200
_MOST_VECTOR_DOTS = 1000
_TEMPLATES = Environment(
    loader=PackageLoader("confest.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write(
    frame: object,
    path: str | os.PathLike[str],
    request: Request,
    title: str | None,
    top: int | None,
    notes: Sequence[str],
) -> None:
    table = table_to_draw(frame, "report", "it")
    top = None if top is None else positive_integer("top", top)
    for role, names in ("label", request.label), ("within", request.within):
        for name in names:
            check_column(table.columns, name, role)
    contents_of = _ranking.contents
    if set(_experiment.COLUMNS) <= set(table.columns):
        contents_of = _experiment.contents
        request = request._replace(within=_experiment.keys(table)[:-1])
    elif not {SCORE, *DETAILS[:3]} <= set(table.columns):
        raise ValueError(
            "report takes a ranking with its bounds, or an experiment; rank with details=True"
        )
    if not np.isfinite(column_doubles(table, "estimate")).any():
        raise ValueError("there is nothing to report: no row of the table has an estimate")
    contents = contents_of(table, request, _categories(table, request.within)[0])
    script = _TEMPLATES.get_template("table.js").render()
    page = _TEMPLATES.get_template("page.html").render(
        **_listing(table, contents, top),
        contents=contents,
        title=contents.title if title is None else title,
        notes=notes,
        pictures=[_svg(contents.picture, narrow) for narrow in (False, True) if contents.picture],
        at_first=_ROWS_AT_FIRST,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    with draft_of(path) as file:
        file.write(page.encode(errors="replace"))


def _categories(table: Table, within: Sequence[str]) -> tuple[list[int], list[int]]:
    """The number of each row's category, and the row's place in it."""
    if not within:
        return [0] * len(table), list(range(1, len(table) + 1))
    numbers: dict[tuple[str, ...], int] = {}
    keys = zip(*(full_names(table, name, ()) for name in within), strict=True)
    categories = [numbers.setdefault(key, len(numbers)) for key in keys]
    seen: Counter[int] = Counter()
    places = []
    for category in categories:
        seen[category] += 1
        places.append(seen[category])
    return categories, places


def _listing(table: Table, contents: Contents, top: int | None) -> dict[str, Any]:
    places = np.array(_categories(table, contents.within)[1])
    rows = np.flatnonzero(places <= (top or len(table)))[:MOST_ROWS]
    texts = [*(full_names(table, name, (), rows) for name in contents.within)]
    texts.append(contents.names(rows.tolist()))
    numbers = [column_doubles(table, column.name)[rows] for column in contents.columns]
    cells = [
        [_cell(value, column.spell) for value in values.tolist()]
        for column, values in zip(contents.columns, numbers, strict=True)
    ]
    points = np.array(numbers[:3])  # the estimate and its bounds
    finite = points[np.isfinite(points)]
    least, most = (finite.min(), finite.max()) if finite.size else (0, 1)
    shares = np.clip((points - least) / (most - least or 1) * 100, 0, 100).round(1)
    bars = [None if math.isnan(sum(bar)) else bar for bar in shares.T.tolist()]
    names = ([_cut(text) for text in row] for row in zip(*texts, strict=True))
    return {
        "rows": list(
            zip(places[rows].tolist(), names, bars, zip(*cells, strict=True), strict=True)
        ),
        "total": len(table),
        "ends": [contents.columns[0].spell(end) for end in (least, most)],
    }


def _cell(value: float, spell: Callable[[float], str]) -> tuple[str, str]:
    """What to sort by, and what to show."""
    return ("", "") if math.isnan(value) else (f"{min(value, 1e308):.12g}", spell(value))


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 1] + "…"


def _svg(picture: Picture, narrow: bool) -> str:
    """In Base64, for an image, where no script can run. The browser's fonts set its text."""
    file = io.BytesIO()
    settings: Any = {"svg.fonttype": "none", "svg.hashsalt": "confest", "svg.image_inline": True}
    with rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure = Figure(figsize=(picture.widths[narrow], picture.height))
        picture.draw(ax := figure.subplots(), narrow)
        for line in ax.lines:
            line.set_rasterized(crowded := np.size(line.get_xdata()) > _MOST_VECTOR_DOTS)
            if line.get_marker() == "." and not crowded:  # A funnel's dots are sized for a crowd.
                line.set_markersize(8)
        if narrow:
            legend_below(ax, columns=2)
        figure.savefig(file, format="svg", dpi=200, bbox_inches="tight", metadata={"Date": None})
    return b64encode(file.getvalue()).decode()
