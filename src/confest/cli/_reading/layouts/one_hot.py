"""A table with a row for each basket and a column for each item."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from confest._inputs.numbers import Floats
from confest._support.spelling import listed
from confest.cli._reading.batch import Batch
from confest.cli._reading.layouts.cells import PADDING, ignoring, is_flag
from confest.cli._reading.layouts.layout import Layout
from confest.cli._reading.layouts.selection import find_totals, quantities, read_columns, without
from confest.cli._reading.source import Source
from confest.cli._writing.terminal import note
from confest.rules import Transactions


def read_one_hot(sources: Sequence[Source], layout: Layout) -> Transactions:
    reader, batch, names = read_columns(sources, layout)
    if all(is_flag(name.partition("_")[0]) for name in names) and "_" in "".join(names):  # 1, 1_2
        raise ValueError("the first row holds flags; put a row above it that names each item")
    columns = {name: quantities(batch, name) for name in names}
    # A column of names or dates is no item. A few odd cells among flags are faults instead.
    filled = {name: len(batch.table) - batch.table[name].null_count for name in names}
    text = [n for n in names if not layout.item and 2 * np.isnan(columns[n]).sum() > filled[n]]
    if text == names:
        raise ValueError(
            "no column holds flags such as 1 and 0; for columns of categories, give --layout table"
        )
    if text:
        note(f"left out for holding no flags: column(s) {listed(text)}")
    sums = {name: np.nan_to_num(values) for name, values in columns.items() if name not in text}
    kept = ~find_totals(batch, sums, list(sums), layout)
    batch, columns = batch.without_rows(~kept), {name: columns[name][kept] for name in sums}
    for name, values in columns.items():
        if (unread := np.isnan(values)).any():
            remedy = "write 1 or 0, name it with --missing, or leave the column out"
            batch.refuse(int(unread.argmax()), name, f"is not a flag or a quantity; {remedy}")
    _refuse_headings(batch, columns)
    # Ids, years and row totals are above 1 in most rows, or are never absent.
    large = {name: values for name, values in columns.items() if (values > 1).any()}
    counts = [name for name, v in large.items() if (v > 1).mean() > 0.5 or (v[1:] > 0).all()]
    if counts and not layout.item:
        raise ValueError(
            f"column(s) {listed(counts)} may hold ids, totals or quantities; give "
            f"{ignoring(counts)}, or name every column of items with --item"
        )
    # Where only what is present is marked, and rows have no names, an empty row is a basket.
    marked = (np.array_equal(v == 1, batch.table[name].is_valid()) for name, v in columns.items())
    if any(reader.empty_rows) and len(columns) == len(reader.columns) and all(marked):
        empty = sum(map(_rows_of_empty_cells, sources, reader.empty_rows))
        columns = {name: np.pad(values, (0, empty)) for name, values in columns.items()}
    return Transactions.from_one_hot(pa.table(columns))


def _refuse_headings(batch: Batch, columns: dict[str, Floats]) -> None:
    """Where baskets say what they lack, stop at a first row with no flag, or the header again."""
    flagged = np.zeros(len(batch.table), dtype=bool)
    named, absences = ~flagged, False
    for name, values in columns.items():
        flags = pc.is_valid(without(batch.table[name], [name, "-", "?", *PADDING])).to_numpy()
        flagged |= flags
        named &= ~flags & (values == 1)
        absences |= bool((flags & (values == 0)).any())
    named[:1] |= ~flagged[:1]
    if absences and named.any():
        raise ValueError(
            f"{batch.place(int(named.argmax()))} has no flag, so it may be units or a header; "
            "delete the row, or write 1 and 0 in it if it is a basket"
        )


def _rows_of_empty_cells(source: Source, empty_rows: int) -> int:
    """How many of the empty rows below the header are more than empty lines."""
    if source.kind != "text" or not empty_rows:
        return empty_rows
    lines = re.findall(r'(?m)^[,;\t|" ]*$', source.text().rstrip("\n"))
    return sum(bool(line.strip(" ")) for line in lines[-empty_rows:])
