"""Tables whose cells name items: order lines, or a basket in each row."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from confest.cli._reading.batch import Batch, joined
from confest.cli._reading.layouts.cells import MISSING, PADDING, refuse_brackets
from confest.cli._reading.layouts.layout import Layout
from confest.cli._reading.layouts.reports import without_totals
from confest.cli._reading.layouts.selection import decoded, open_columns
from confest.cli._reading.names import clean_labels, note_lookalikes
from confest.cli._reading.numeric import numbers
from confest.cli._reading.reader import read_table
from confest.cli._reading.source import FileOptions, Source
from confest.cli._writing.terminal import note
from confest.rules import Transactions

_SAMPLE_ROWS = 1000


def read_item_columns(
    sources: Sequence[Source], layout: Layout, options: FileOptions
) -> Transactions:
    """Read the items of each row into its basket, and say which rows are left out."""
    if layout.basket:
        quantity = [] if layout.quantity is None else [layout.quantity]
        wanted = [*layout.basket, *layout.item, *quantity]
        batch = read_table(sources, wanted, options, keep_others=False)
        names = batch.names[len(layout.basket) :][: len(layout.item)]
        keys = _keys(batch, batch.names[: len(layout.basket)])
    else:
        reader, names = open_columns(sources, layout, options)
        batch = joined([without_totals(batch, names) for batch in reader])
        keys = [pa.chunked_array([np.arange(len(batch.table))])]

    entries = _entries(batch, names, layout.split)
    usable = np.zeros(len(batch.table), dtype=np.bool_)
    usable[entries["row"].to_numpy()] = True
    for key in keys:
        usable &= ~key.is_null(nan_is_null=True).to_numpy()
    batch.note_rows(~usable, f"left out for want of {'a basket or ' * bool(layout.basket)}an item")
    if layout.quantity is not None:
        quantities = numbers(batch, batch.names[-1], layout.decimal)
        bought = pc.greater(quantities, 0).fill_null(False).to_numpy()
        batch.note_rows(usable & ~bought, "left out for want of a quantity above zero")
        entries = entries.filter(bought[entries["row"].to_numpy()])

    parts = {f"key {place}": key.take(entries["row"]) for place, key in enumerate(keys)}
    lines = pa.table(parts | {"item": entries["item"]})
    return Transactions.from_order_lines(lines, list(parts), "item")


def _keys(batch: Batch, names: Sequence[str]) -> list[pa.ChunkedArray]:
    for name in names:
        batch.require_plain(name, "--basket")
        note_lookalikes(batch.table[name])
    return [_without_missing_ids(batch, name) for name in names]


def _without_missing_ids(batch: Batch, name: str) -> pa.ChunkedArray:
    """Among ids, NA would gather strangers into one basket. Among words it may be a name."""
    cells = batch.table[name]
    if batch.typed or not pc.any(missing := pc.is_in(cells, pa.array(MISSING))).as_py():
        return cells
    others = pc.unique(cells.filter(pc.invert(missing)))
    if pc.all(pc.match_substring_regex(others, "[0-9]"), min_count=0).as_py():
        return pc.if_else(missing, None, cells)
    _note_as_name(batch, name)
    return cells


def _note_as_name(batch: Batch, name: str) -> None:
    batch.note_rows(
        pc.is_in(batch.table[name], pa.array(MISSING)),
        f"NA or the like is taken for a name in column {name!r} (empty the cell if it has none)",
    )


def _entries(batch: Batch, names: Sequence[str], split: str | None) -> pa.Table:
    """Each item in these columns, beside the position of its row."""
    columns = [_column_entries(batch, name) for name in names]
    if split or len({column["item"].type for column in columns}) > 1:
        as_text = pa.schema({"row": pa.int64(), "item": pa.large_string()})
        columns = [column.cast(as_text) for column in columns]
    entries = pa.concat_tables(columns)
    if len(names) == 1 and not batch.typed:
        _note_as_name(batch, names[0])
    elif not batch.typed:
        padding = pc.is_in(entries["item"], pa.array(PADDING))
        if found := sorted(pc.unique(entries["item"].filter(padding)).to_pylist()):
            note(f"{' or '.join(found)} is taken for padding, not an item")
            entries = entries.filter(pc.invert(padding))
    return _split(entries, split) if split else entries


def _column_entries(batch: Batch, name: str) -> pa.Table:
    rows = np.arange(len(batch.table), dtype=np.int64)
    entries = pa.table({"row": rows, "item": decoded(batch.table[name])})
    kind = entries["item"].type
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        entries = _flattened(entries["row"], entries["item"])
    if pa.types.is_nested(entries["item"].type):
        raise ValueError(f"column {name!r} holds records; items must be plain values or lists")
    return _present(entries)


def _split(entries: pa.Table, mark: str) -> pa.Table:
    sample = (cell.split(mark) for cell in entries["item"][:_SAMPLE_ROWS].to_pylist())
    refuse_brackets([items for items in sample if all(items)])
    parts = _flattened(entries["row"], pc.split_pattern(entries["item"], mark))
    if len(parts) == len(entries):
        note(f"no cell holds {mark!r}, so --split splits nothing")
    items = pa.chunked_array(map(clean_labels, parts["item"].chunks), parts["item"].type)
    return _present(parts.set_column(1, "item", items))


def _flattened(rows: pa.ChunkedArray, lists: pa.ChunkedArray) -> pa.Table:
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    items = decoded(pc.list_flatten(lists))
    return pa.table({"row": np.repeat(rows.to_numpy(), lengths), "item": items})


def _present(entries: pa.Table) -> pa.Table:
    return entries.filter(pc.invert(entries["item"].is_null(nan_is_null=True)))
