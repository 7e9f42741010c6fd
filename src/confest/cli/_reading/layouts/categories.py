"""A table of categories, whose items are "column=value"."""

import warnings
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from confest.cli._reading.batch import Batch, joined
from confest.cli._reading.layouts.cells import MISSING
from confest.cli._reading.layouts.layout import Layout
from confest.cli._reading.layouts.reports import without_totals
from confest.cli._reading.layouts.selection import as_typed, note_empty_rows, open_columns
from confest.cli._reading.names import is_string
from confest.cli._reading.source import FileOptions, Source
from confest.cli._writing.terminal import note
from confest.rules import Transactions

_UNKNOWN = sorted(MISSING | {"?"})  # not None, which is a common answer


def read_categories(
    sources: Sequence[Source], layout: Layout, options: FileOptions
) -> Transactions:
    reader, names = open_columns(sources, layout, options)
    batch = joined([without_totals(batch, names) for batch in reader])
    note_empty_rows(reader, "write NA in a cell of it")
    for name in names:
        if pa.types.is_nested(batch.table[name].type):
            raise ValueError(f"column {name!r} holds lists or records; leave it out with --ignore")
    table = batch.table.select(names)
    if not batch.typed:
        if not layout.item:
            _require_header(batch)
        table = _without_unknowns(table)
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        baskets = Transactions.from_table(table, names if layout.item else None)
    for warning in caught:
        note(f"{warning.message} (--ignore)")
    return baskets


def _require_header(batch: Batch) -> None:
    """A first row of data would be lost, and would name the columns after its values."""
    names = batch.table.column_names
    values = [name for name in names if pc.index(batch.table[name], as_typed(name)).as_py() >= 0]
    if len(values) > max(len(names) / 2, 1):
        raise ValueError(
            f"most columns hold their own name as a value, such as {as_typed(values[0])!r}; "
            "start the table with a row of column names, and have it only once"
        )


def _without_unknowns(table: pa.Table) -> pa.Table:
    found: set[str] = set()
    for place, (name, cells) in enumerate(zip(table.column_names, table.columns, strict=True)):
        if is_string(cells.type):
            unknown = pc.is_in(cells, pa.array(_UNKNOWN))
            found.update(pc.unique(cells.filter(unknown)).to_pylist())
            table = table.set_column(place, name, pc.if_else(unknown, None, cells))
    if found:
        note(f"{' or '.join(sorted(found))} is taken for a missing value, which is no item")
    return table
