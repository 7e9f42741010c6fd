"""The levels of a column of ratings, where the caller does not list them."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from confest._frames.series import column_doubles
from confest._frames.tables import (
    as_table,
    batch_reader,
    check_column,
    is_dask_table,
    like,
    maybe_table,
)
from confest._inputs.scales import MOST_LEVELS, checked_values
from confest._ranking.tables import not_a_table


def with_levels_found(frame: Any, rating: str) -> tuple[Any, tuple[float, ...]]:
    """The table, which is read into memory if it can be read only once; and its ratings' levels."""
    table = maybe_table(frame)
    if is_dask_table(frame):
        check_column(list(frame.columns), rating, "rating")
        seen = as_table(frame[[rating]].drop_duplicates().compute())
    elif isinstance(table, nw.DataFrame):
        check_column(table.columns, rating, "rating")
        seen = table
    elif table is not None and table.implementation.is_polars():
        check_column(table.collect_schema().names(), rating, "rating")
        seen = table.select(rating).unique().collect()
    elif (reader := batch_reader(frame)) is not None:
        return with_levels_found(like(frame, reader.read_all()), rating)
    else:
        raise not_a_table(frame)
    levels = np.unique(column_doubles(seen, rating))
    levels = levels[np.isfinite(levels)]
    if levels.size <= 4 * MOST_LEVELS:  # 0.1 * 3 is the level 0.3, and so is 0.3 as a float32
        digits = 7 if seen.get_column(rating).dtype == nw.Float32 else 15
        levels = np.unique([float(f"{level:.{digits}g}") for level in levels])
    if not 2 <= levels.size <= MOST_LEVELS:
        remedy = (
            "list its scale, as in values=[1, 2, 3, 4, 5]"
            if levels.size < 2
            else f"round it to {MOST_LEVELS} levels or fewer"
        )
        raise ValueError(
            f"column {rating!r} holds {levels.size:,} distinct "
            f"rating{'' if levels.size == 1 else 's'}; {remedy}"
        )
    return frame, checked_values(levels)
