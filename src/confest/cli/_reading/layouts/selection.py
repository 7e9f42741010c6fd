"""Which columns of a table hold the items."""

from collections.abc import Sequence

import pyarrow as pa

from confest.cli._reading.layouts.layout import Layout
from confest.cli._reading.reader import TableReader, open_table
from confest.cli._reading.source import FileOptions, Source
from confest.cli._writing.terminal import note


def open_columns(
    sources: Sequence[Source], layout: Layout, options: FileOptions
) -> tuple[TableReader, list[str]]:
    """The table, and its columns of items: those given, or all that are not ignored."""
    # Where a row with no item is a basket too, only its other cells tell it from an empty row.
    whole_rows = layout.name in ("one-hot", "table") and not all(s.typed for s in sources)
    keep_others = whole_rows or not layout.item
    reader = open_table(sources, layout.item or layout.ignore, options, keep_others=keep_others)
    if layout.item:
        return reader, reader.names
    if not (names := [name for name in reader.columns if name not in reader.names]):
        raise ValueError("--ignore leaves no column to hold items; ignore fewer")
    return reader, names


def note_empty_rows(reader: TableReader, remedy: str) -> None:
    """They may be spacing or baskets with nothing in them, which would count toward lift."""
    if count := sum(reader.empty_rows):
        note(f"{count:,} empty row(s) are not counted as baskets; to count one, {remedy}")


def decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def as_typed(name: str) -> str:
    """The name in the file of a column that was numbered for repeating it."""
    stem, _, number = name.rpartition("_")
    return stem if stem and number.isdecimal() else name
