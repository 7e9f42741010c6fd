"""What to call the rows of a table in a picture."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any

import narwhals.stable.v2 as nw

from confest._frames.labels import as_python
from confest._frames.tables import SCORE, Table, check_column
from confest.plot._axes import short_label

_TEXT = (nw.String, nw.Categorical, nw.Enum)
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{2,4}\b|\d{4}-\d\d-\d\dT")


def row_names(
    table: Table,
    label: str | Sequence[str] | None,
    numbers: Sequence[str],
    rows: Iterable[int] | None = None,
) -> list[str]:
    """`full_names`, cut to the length that a picture has room for."""
    return list(map(short_label, full_names(table, label, numbers, rows)))


def full_names(
    table: Table,
    label: str | Sequence[str] | None,
    numbers: Sequence[str],
    rows: Iterable[int] | None = None,
) -> list[str]:
    """From the columns in `label`, or from the best of those that are not among `numbers`."""
    places = range(len(table)) if rows is None else [int(row) for row in rows]
    if rows is not None:
        table = table[places] if places else table.head(0)
    if label is None:
        index = nw.maybe_get_index(table)
        if index is not None and (index.name is not None or index.dtype.kind not in "iu"):
            keys = (key if isinstance(key, tuple) else (key,) for key in index)
            return [", ".join(map(str, key)) for key in keys]
        columns = _telling_apart(_candidates(table, (*numbers, SCORE)))
    else:
        names = [label] if isinstance(label, str) else list(label)
        for name in names:
            check_column(table.columns, name, "label")
        columns = [_cells(table.get_column(name)) for name in names]
    if not columns:
        return [str(place + 1) for place in places]
    return [", ".join(row) for row in zip(*columns, strict=True)]


def _candidates(table: Table, numbers: Sequence[str]) -> list[list[str]]:
    """The cells of the columns that could name a row, the likeliest first."""
    schema = table.schema
    others = {name: kind for name, kind in schema.items() if name not in numbers}
    if len(others) == 1:  # such as the key of rank(by=...), of whatever type
        return [_cells(table.get_column(n)) for n, kind in others.items() if not kind.is_float()]
    # Ids and keys stand before the counts. Later integers are likelier to be measurements.
    leading = takewhile(lambda name: name in others and not schema[name].is_float(), schema)
    names = [name for name, kind in others.items() if kind in _TEXT]
    names += [name for name in leading if schema[name].is_integer()]
    names += [name for name, kind in others.items() if kind in (nw.Date, nw.Datetime)]
    columns = [_cells(table.get_column(name)) for name in names]
    return sorted(columns, key=lambda cells: all(map(_DATE.match, cells)))


def _telling_apart(candidates: list[list[str]]) -> list[list[str]]:
    """The first column without a repeat, or else each that tells more rows apart."""
    for cells in candidates:
        if len(set(cells)) == len(cells):
            return [cells]
    chosen: list[list[str]] = []
    most = 1
    for cells in candidates:
        if (distinct := len(set(zip(*chosen, cells, strict=True)))) > most:
            chosen, most = [*chosen, cells], distinct
    return chosen or candidates[:1]


def _cells(column: nw.Series[Any]) -> list[str]:
    pairs = zip(as_python(column.to_native()), column.is_null().to_list(), strict=True)
    return ["(missing)" if missing else str(value) for value, missing in pairs]
