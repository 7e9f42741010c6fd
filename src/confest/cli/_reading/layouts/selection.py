"""Which columns of a table hold the items, and which rows are baskets."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from confest._frames.series import encode_column
from confest._inputs.numbers import Floats
from confest.cli._reading.batch import Batch, joined
from confest.cli._reading.layouts.cells import quantity
from confest.cli._reading.layouts.layout import Layout
from confest.cli._reading.names import decoded, is_string
from confest.cli._reading.reader import TableReader, open_table
from confest.cli._reading.source import Source
from confest.cli._reading.totals import LEFT_OUT, Flags, Totals

_INDEX = re.compile(r"column_1|Unnamed: 0|__index_level_0__")  # of pandas, or R's row names


def read_columns(sources: Sequence[Source], layout: Layout) -> tuple[TableReader, Batch, list[str]]:
    """The table less its totals, and its columns of items: those given, or all but the ignored."""
    # Only its other cells tell a row with no item from an empty row, or from a total.
    others = not (layout.item and all(source.typed for source in sources))
    reader = open_table(sources, layout.item or layout.ignore, layout.options, keep_others=others)
    batch, names = joined(list(reader)), reader.names
    if not layout.item:
        index = filter(_INDEX.fullmatch, reader.columns)
        names = [*names, *(n for n in index if len(pc.unique(batch.table[n])) == len(batch.table))]
        if not (names := [name for name in reader.columns if name not in names]):
            raise ValueError("--ignore leaves no column to hold items; ignore fewer")
    for name in names:
        batch = batch.with_column(name, without(batch.table[name], layout.options.missing))
    return reader, batch, names


def find_totals(batch: Batch, counts: dict[str, Floats], items: list[str], layout: Layout) -> Flags:
    """The totals, as columns other than `items` name them. With no counts, none add up."""
    columns = pa.table(counts or {"": np.full(len(batch.table), 2)})
    totals = Totals(layout.options.totals)
    found = totals.find(batch, {name: columns[name] for name in columns.column_names}, items)
    totals.finish()
    batch.note_rows(found, LEFT_OUT)
    return found


def quantities(batch: Batch, name: str) -> Floats:
    """Each cell as a number, which is NaN for one that is neither a flag nor a quantity."""
    cells = decoded(batch.table[name])
    if pa.types.is_nested(cells.type):
        return np.full(len(cells), np.nan)
    codes, values = encode_column(cells, "leave it out with --ignore")
    return np.array([quantity(value, name) for value in values], dtype=np.float64).take(codes)


def without(column: pa.ChunkedArray, marks: Collection[str]) -> pa.ChunkedArray:
    """The column with these marks of a missing value made null."""
    if not (is_string((column := decoded(column)).type) and marks):
        return column
    found = pc.is_in(column, pa.array(marks, column.type))
    return pc.if_else(found, None, column) if pc.any(found).as_py() else column
