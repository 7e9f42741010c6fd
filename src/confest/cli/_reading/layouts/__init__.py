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
from confest.cli._reading.source import Source
from confest.rules import Transactions


def read_transactions(files: Sequence[str], layout: Layout) -> Transactions:
    """The baskets of all the files together."""
    refuse_repeats(files)
    sources = [Source(file, layout.options) for file in files]
    typed = any(source.typed for source in sources)
    if typed and (layout.skip is not None or not (layout.name or layout.item or layout.ignore)):
        raise ValueError(
            "this file names its columns and needs no --skip. Give --basket and --item for order "
            "lines, --layout table for columns of categories, --layout one-hot for a column for "
            "each item, or --layout baskets --item COLUMN for a column that lists each row's items"
        )
    if layout.name == "one-hot":
        baskets = read_one_hot(sources, layout)
    elif layout.name == "table":
        baskets = read_categories(sources, layout)
    elif layout.item or typed:
        baskets = read_item_columns(sources, layout)
    else:
        baskets = Transactions.from_baskets(read_lines(sources, layout))
    note_lookalikes(pa.array([i for i in baskets.items if isinstance(i, str)], pa.string()))
    return baskets
