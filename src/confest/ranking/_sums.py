"""Sums of counts by key. Those of a table's batches can be merged, in any order."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from confest._families.family import Family, Statistics
from confest._frames.tables import (
    Table,
    as_table,
    has_arrow_dictionary,
    select,
    take_rows,
    with_arrays,
)
from confest._inputs.numbers import MOST_TRIALS, flat_floats
from confest._support.forks import fork_waits
from confest.ranking._count_columns import Total
from confest.ranking._keys import CATEGORY, POSITION, first_of_category, key_columns

_MOST_DOUBLE = np.finfo(np.float64).max
_SUM = "__confest_sum_"
_WHOLE = f"{_SUM}whole"
_COMPLETE_ROWS = f"{_SUM}complete_rows"


def addends(
    table: Table,
    keys: Sequence[str],
    family: Family,
    counts: Statistics,
    first_position: int | None = None,
) -> Table:
    """Each row as a sum of its own, for a whole table or the batch that starts at this position."""
    complete = ~np.isnan(counts[0])
    if not complete.all():
        counts = tuple(np.where(complete, count, 0) for count in counts)
    # Float64 sums are exact up to the largest valid count, and cannot wrap around past it.
    columns: dict[str, NDArray[Any]] = {f"{_SUM}{k}": count for k, count in enumerate(counts)}
    largest = columns[f"{_SUM}{family.largest}"]
    columns[_COMPLETE_ROWS] = complete.astype(np.int64)
    columns[POSITION] = np.arange(first_position or 0, (first_position or 0) + len(table))
    # They can round back down to it, which a sum of integers shows, where one may come near.
    if first_position is not None or largest.sum() > MOST_TRIALS / 2:
        columns[_WHOLE] = largest.astype(np.int64)
    return with_arrays(key_columns(table, keys, "by"), columns)


def merge_sums(sums: Table, keys: Sequence[str]) -> Table:
    """One row for each group."""
    if sums.implementation.is_pyarrow():
        return _merged_in_arrow(sums.to_native(), keys)
    if sums.implementation.is_pandas() and has_arrow_dictionary(select(sums, keys)):
        return _merged_by_number(sums, keys)
    return _merged(sums, keys)


def _merged_by_number(sums: Table, keys: Sequence[str]) -> Table:
    """pandas 2 drops the rows where such a key is missing, even if it is told not to."""
    firsts = first_of_category(sums, keys, np.arange(len(sums)))
    merged = _merged(with_arrays(sums, {CATEGORY: firsts}), [CATEGORY])
    added = {name: merged.get_column(name).to_numpy() for name in merged.columns}
    labels = take_rows(select(sums, keys), added.pop(CATEGORY))
    return with_arrays(nw.maybe_reset_index(labels), added)


def _merged_in_arrow(sums: Any, keys: Sequence[str]) -> Table:
    """Groups get their first rows' keys. Rows are added one by one, so a running sum that more
    rows are merged into is rounded just as if they had all come together."""
    from confest._frames import arrow

    groups, firsts = arrow.groups([sums[name] for name in keys])
    added = {POSITION: np.full(firsts.size, np.iinfo(np.int64).max)}
    np.minimum.at(added[POSITION], groups, sums[POSITION].to_numpy())
    for name in _sums_in(as_table(sums)):
        column = sums[name].to_numpy()
        added[name] = np.zeros(firsts.size, column.dtype)
        with np.errstate(over="ignore"):  # `finished` refuses such a sum
            np.add.at(added[name], groups, column)
    return with_arrays(as_table(arrow.take_rows(sums.select(keys), firsts)), added)


@fork_waits()  # Narwhals imports its grouping on first use
def _merged(sums: Table, keys: Sequence[str]) -> Table:
    return sums.group_by(list(keys), drop_null_keys=False).agg(
        nw.col(*_sums_in(sums)).sum(), nw.col(POSITION).min()
    )


def finished(sums: Table, family: Family, totals: Sequence[Total]) -> tuple[Table, Statistics]:
    """The groups in the order of their first rows, with their totals shown; and their counts."""
    sums = take_rows(sums, np.argsort(sums.get_column(POSITION).to_numpy()))
    names = [name for name in _sums_in(sums) if name not in (_WHOLE, _COMPLETE_ROWS)]
    rows, *read = (flat_floats(sums.get_column(n).to_numpy()) for n in (_COMPLETE_ROWS, *names))
    counts = family.settled(tuple(read))
    most = counts[family.largest].max(initial=0)
    if most == MOST_TRIALS:  # so there are sums of integers, and none has wrapped around
        most = sums.get_column(_WHOLE).to_numpy().max()
    if most > MOST_TRIALS:
        summed = [total for total in totals if total.statistic == family.largest] or totals
        raise ValueError(
            f"column {' plus '.join(repr(total.name) for total in summed)} sums to "
            f"{int(most):,} in one group; the limit is 2**53"
        )
    for name, place, whole in totals:  # an exposure is no count, and may be larger
        if (most := counts[place].max(initial=0)) > (MOST_TRIALS if whole else _MOST_DOUBLE):
            raise ValueError(
                f"column {name!r} sums to {most:g} in one group, which is too large to hold "
                "exactly; give it in a larger unit, as floats"
            )
    shown = {name: counts[k].astype(np.int64) if whole else counts[k] for name, k, whole in totals}
    groups = with_arrays(sums.drop(*_sums_in(sums)), shown)
    return groups, tuple(np.where(rows > 0, count, np.nan) for count in counts)


def _sums_in(table: Table) -> list[str]:
    return [name for name in table.columns if str(name).startswith(_SUM)]
