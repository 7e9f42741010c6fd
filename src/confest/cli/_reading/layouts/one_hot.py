"""A table with a row for each basket and a column for each item."""

import shlex
from collections.abc import Hashable, Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from confest._frames.series import encode_column
from confest._support.spelling import listed
from confest.cli._reading.batch import Batch, joined
from confest.cli._reading.layouts.cells import ABSENT, PADDING, PRESENT, is_flag, is_number
from confest.cli._reading.layouts.layout import Layout
from confest.cli._reading.layouts.selection import as_typed, decoded, note_empty_rows, open_columns
from confest.cli._reading.reader import TableReader
from confest.cli._reading.source import FileOptions, Source
from confest.cli._reading.totals import LEFT_OUT, Totals
from confest.cli._writing.terminal import note
from confest.rules import Transactions

Quantities = dict[str, NDArray[np.float64]]


def read_one_hot(sources: Sequence[Source], layout: Layout, options: FileOptions) -> Transactions:
    reader, names = open_columns(sources, layout, options)
    if all(is_flag(as_typed(name)) for name in names) and len({*map(as_typed, names)}) < len(names):
        raise ValueError("the first row holds flags; put a row above it that names each item")
    batches = list(reader)
    batch = joined(batches)
    note_empty_rows(reader, "write 0 in a cell of it")
    columns = {name: _quantities(batch, name) for name in names}
    if not layout.item:
        columns = _without_text(batch, columns)
    kept = ~_totals(reader, batches, columns)
    for name, values in columns.items():
        if (unread := np.isnan(values) & kept).any():
            remedy = "write 1 or 0" + ("" if layout.item else f", or give {_ignoring([name])}")
            batch.refuse(int(unread.argmax()), name, f"is not a flag or a quantity; {remedy}")
        columns[name] = values[kept]
    if not layout.item:
        _check_quantities(columns)
    return Transactions.from_one_hot(pa.table(columns))


def _quantities(batch: Batch, name: str) -> NDArray[np.float64]:
    """Each cell as a number, which is NaN for one that is neither a flag nor a quantity."""
    cells = decoded(batch.table[name])
    if pa.types.is_nested(cells.type):
        return np.full(len(cells), np.nan)
    codes, values = encode_column(cells, "leave it out with --ignore")
    return np.array([_quantity(value, name) for value in values], dtype=np.float64).take(codes)


def _quantity(cell: Hashable, name: str) -> float:
    if not isinstance(cell, str):
        return float(cell or 0) if isinstance(cell, int | float | Decimal | None) else np.nan
    if is_number(cell):  # Only the sign matters, so a mark between thousands may pass for a point.
        return float(cell.replace(",", "."))
    if cell.lower() in PRESENT or cell == name:
        return 1
    return 0 if cell.lower() in ABSENT or cell in PADDING else np.nan


def _without_text(batch: Batch, columns: Quantities) -> Quantities:
    """Leave out the columns of names and dates. A few odd cells among flags are faults instead."""
    text = [
        name
        for name, values in columns.items()
        if np.isnan(values).sum() > (len(values) - batch.table[name].null_count) / 2
    ]
    if len(text) == len(columns):
        raise ValueError(
            "no column holds flags such as 1 and 0; for columns of categories, give --layout table"
        )
    if text:
        note(f"left out for holding no flags: column(s) {listed(text)}")
    return {name: values for name, values in columns.items() if name not in text}


def _totals(
    reader: TableReader, batches: Sequence[Batch], columns: Quantities
) -> NDArray[np.bool_]:
    def numbers(batch: Batch, name: str) -> pa.ChunkedArray:
        return pa.chunked_array([np.nan_to_num(_quantities(batch, name))])

    totals = Totals(reader.options.totals)
    sums = [(batch, {name: numbers(batch, name) for name in columns}) for batch in batches]
    for _ in range(2):  # the first reading decides
        flags = np.concatenate([totals.find(*each, columns.keys()) for each in sums])
        totals.finish()
    joined(batches).note_rows(flags, LEFT_OUT)
    return flags


def _check_quantities(columns: Quantities) -> None:
    """Ids, years and row totals would be items of every basket, or of all but row number 0."""
    counted = [name for name, values in columns.items() if (values > 1).any()]
    everywhere = [
        name
        for name in counted
        if (columns[name] > 0).all() or np.array_equal(columns[name], np.arange(len(columns[name])))
    ]
    if everywhere:
        raise ValueError(
            f"column(s) {listed(everywhere)} may hold ids, totals or quantities; give "
            f"{_ignoring(everywhere)}, or name every column of items with --item"
        )
    if counted:
        note(f"any number above zero means present in column(s) {listed(counted)}")


def _ignoring(names: Sequence[str]) -> str:
    return " ".join(f"--ignore {shlex.quote(name)}" for name in names)
