"""Turning files into the baskets that `confest rules` mines, as their stated layout says."""

from collections.abc import Sequence

import pyarrow as pa

from confest.cli._reading.layouts.categories import read_categories
from confest.cli._reading.layouts.item_columns import read_item_columns
from confest.cli._reading.layouts.layout import Layout
from confest.cli._reading.layouts.lines import read_lines
from confest.cli._reading.layouts.one_hot import read_one_hot
from confest.cli._reading.names import note_lookalikes
from confest.cli._reading.reader import refuse_repeats
from confest.cli._reading.source import FileOptions, Source
from confest.rules import Transactions


def read_transactions(files: Sequence[str], layout: Layout, options: FileOptions) -> Transactions:
    """The baskets of all the files together."""
    refuse_repeats(files)
    sources = [Source(file, options) for file in files]
    if layout.name == "one-hot":
        baskets = read_one_hot(sources, layout, options)
    elif layout.name == "table":
        baskets = read_categories(sources, layout, options)
    elif layout.item or _are_typed(sources, layout):
        baskets = read_item_columns(sources, layout, options)
    else:
        baskets = Transactions.from_baskets(read_lines(sources, layout, options))
    note_lookalikes(pa.array([i for i in baskets.items if isinstance(i, str)], pa.string()))
    return baskets


def _are_typed(sources: Sequence[Source], layout: Layout) -> bool:
    """Whether the files always name their columns, which then need a stated layout."""
    if not any(source.typed for source in sources):
        return False
    if not (layout.name or layout.ignore):
        raise ValueError(
            "say how the file holds its baskets: give --basket and --item for order "
            "lines, --layout table for columns of categories, --layout one-hot for a column for "
            "each item, or --layout baskets --item COLUMN for a column that lists each row's items"
        )
    if layout.skip is not None:
        raise ValueError("--skip is not needed for Parquet, Feather or JSON; leave it out")
    return True
