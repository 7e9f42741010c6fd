"""A table of categories, whose items are "column=value"."""

import math
import re
import warnings
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from confest._support.spelling import listed
from confest.cli._reading.batch import Batch
from confest.cli._reading.layouts.cells import MISSING, ignoring
from confest.cli._reading.layouts.layout import Layout
from confest.cli._reading.layouts.selection import find_totals, quantities, read_columns, without
from confest.cli._reading.source import Source
from confest.rules import Transactions

_FREQUENCY = re.compile(r"(?i)freq(?:uency)?|counts?|n|weights?|cases")


def read_categories(sources: Sequence[Source], layout: Layout) -> Transactions:
    _, batch, names = read_columns(sources, layout)
    batch = batch.without_rows(find_totals(batch, {}, [], layout))
    for name in names:
        if pa.types.is_nested(batch.table[name].type):
            raise ValueError(f"column {name!r} holds lists or records; leave it out with --ignore")
    # None is a common answer, so it is a value.
    unknown = () if batch.typed else layout.marks(MISSING | {"?"})
    table = pa.table({name: without(batch.table[name], unknown) for name in names})
    if layout.item:
        return Transactions.from_table(table, names)
    # A first row of data would be lost, and would name the columns after its values.
    texts = {n: re.sub(r"_\d+$", "", n) for n in batch.table.column_names if not batch.typed}
    own = [v for n, v in texts.items() if pc.index(batch.table[n], v).as_py() >= 0]
    if len(own) > max(len(texts) / 2, 1):
        raise ValueError(
            f"most columns hold their own name as a value, such as {own[0]!r}; "
            "start the table with a row of column names, and have it only once"
        )
    _refuse_frequencies(batch, table)
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        baskets = Transactions.from_table(table)
    warned = " ".join(str(warning.message) for warning in caught)
    if odd := [n for n in names if f"column {n!r} " in warned or re.fullmatch(r"column_\d+", n)]:
        raise ValueError(
            f"column(s) {listed(odd)} have no name, or may hold ids or measurements; give "
            f"{ignoring(odd)}, or name every column of categories with --item"
        )
    return baskets


def _refuse_frequencies(batch: Batch, table: pa.Table) -> None:
    """Stop at numbers that are named so, or that stand beside each combination of the rest."""
    sizes = {name: len(pc.unique(table[name])) for name in table.column_names}
    for name in sizes:
        rest = [other for other in sizes if other != name]
        crossed = len(rest) > 1 and math.prod(map(sizes.__getitem__, rest)) == len(table)
        crossed = crossed and len(table.group_by(rest).aggregate([])) == len(table)
        if (crossed or _FREQUENCY.fullmatch(name)) and (quantities(batch, name) > 1).any():
            raise ValueError(
                f"column {name!r} may say how often each row occurs. If so, repeat each row that "
                f"often and give {ignoring([name])}. If it is a category, name every column of "
                "categories with --item"
            )
