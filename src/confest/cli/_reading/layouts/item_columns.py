"""Tables whose cells name items: order lines, or a basket in each row."""

import shlex
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from confest.cli._reading.batch import Batch, first_flagged
from confest.cli._reading.layouts import cells
from confest.cli._reading.layouts.layout import Layout
from confest.cli._reading.layouts.selection import find_totals, read_columns, without
from confest.cli._reading.names import clean_labels, decoded, note_lookalikes
from confest.cli._reading.numeric import numbers
from confest.cli._reading.reader import read_table
from confest.cli._reading.source import Source
from confest.rules import Transactions


def read_item_columns(sources: Sequence[Source], layout: Layout) -> Transactions:
    """Read the items of each row into its basket, and say which rows are left out."""
    if layout.basket:
        quantity = [] if layout.quantity is None else [layout.quantity]
        wanted = [*layout.basket, *layout.item, *quantity]
        batch = read_table(sources, wanted, layout.options, keep_others=False)
        names = batch.names[len(layout.basket) :][: len(layout.item)]
        for name in batch.names[: len(layout.basket)]:
            batch.require_plain(name, "--basket")
            note_lookalikes(batch.table[name])
        keys = [_names(batch, name, layout) for name in batch.names[: len(layout.basket)]]
    else:
        _, batch, names = read_columns(sources, layout)
        batch = batch.without_rows(find_totals(batch, {}, names, layout))
        keys = [pa.chunked_array([np.arange(len(batch.table))])]

    columns = [_entries(batch, name, len(names) > 1, layout) for name in names]
    if len({column["item"].type for column in columns}) > 1:
        as_text = pa.schema({"row": pa.int64(), "item": pa.large_string()})
        columns = [column.cast(as_text) for column in columns]
    entries = pa.concat_tables(columns)
    usable = np.zeros(len(batch.table), dtype=np.bool_)
    usable[entries["row"].to_numpy()] = True
    for key in keys:
        usable &= ~key.is_null(nan_is_null=True).to_numpy()
    batch.note_rows(~usable, f"left out for want of {'a basket or ' * bool(layout.basket)}an item")
    if layout.quantity is not None:
        quantities = numbers(batch, batch.names[-1], layout.decimal, layout.options.missing)
        bought = pc.greater(quantities, 0).fill_null(False).to_numpy()
        batch.note_rows(usable & ~bought, "left out for want of a quantity above zero")
        entries = entries.filter(bought[entries["row"].to_numpy()])

    parts = {f"key {place}": key.take(entries["row"]) for place, key in enumerate(keys)}
    lines = pa.table(parts | {"item": entries["item"]})
    return Transactions.from_order_lines(lines, list(parts), "item")


def _names(batch: Batch, name: str, layout: Layout) -> pa.ChunkedArray:
    """A column in which NA may be Namibia, or may gather strangers into one basket."""
    column = without(batch.table[name], layout.options.missing)
    marks = pa.array(layout.marks(cells.MISSING), pa.string())
    if not batch.typed and (row := first_flagged(pc.is_in(column, marks))) is not None:
        mark = shlex.quote(column[row].as_py())
        batch.refuse(row, name, f"needs --missing {mark} if it is missing, or else --missing ''")
    return column


def _entries(batch: Batch, name: str, padded: bool, layout: Layout) -> pa.Table:
    """Each item in a column, beside the position of its row."""
    if padded and not batch.typed:
        items = without(batch.table[name], layout.marks(cells.PADDING))
    else:
        items = _names(batch, name, layout)
    rows, split = np.arange(len(items), dtype=np.int64), layout.split
    if split and not pa.types.is_nested(items.type):
        items = pc.split_pattern(items.cast(pa.large_string()), split)
        sample = items[: cells.SAMPLE_ROWS].drop_null().to_pylist()
        cells.refuse_brackets(list(filter(all, sample)))
    if isinstance(items.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        rows = np.repeat(rows, pc.list_value_length(items).fill_null(0).to_numpy())
        items = decoded(pc.list_flatten(items))
    if pa.types.is_nested(items.type):
        raise ValueError(f"column {name!r} holds records; items must be plain values or lists")
    if split and pa.types.is_large_string(items.type):
        items = pa.chunked_array(map(clean_labels, items.chunks), items.type)
    return pa.table({"row": rows, "item": items}).filter(pc.invert(items.is_null(nan_is_null=True)))
