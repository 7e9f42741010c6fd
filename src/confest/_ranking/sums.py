"""Sums of counts by key. Those of a table's parts can be merged, in any order."""

from collections.abc import Sequence

import narwhals.stable.v2 as nw
import numpy as np

from confest._inputs.numbers import MOST_TRIALS, flat_floats
from confest._inputs.tables import Table, with_arrays
from confest._ranking.keys import POSITION, key_columns
from confest._ranking.kinds import Counts, Terms, Total

_SUM = "__confest_sum_"
_WHOLE = f"{_SUM}whole"
_COMPLETE_ROWS = f"{_SUM}complete_rows"


def sum_rows(
    table: Table, keys: Sequence[str], terms: Terms, first_position: int | None = None
) -> Table:
    """Sums per group, of a whole table or of the part that starts at this position."""
    complete = ~np.isnan(terms[0])
    # Float64 sums are exact up to the largest valid count, and cannot wrap around past it.
    columns = {f"{_SUM}{k}": np.where(complete, term, 0) for k, term in enumerate(terms)}
    largest = columns[f"{_SUM}0"]
    columns[_COMPLETE_ROWS] = complete.astype(np.int64)
    columns[POSITION] = (first_position or 0) + np.arange(len(table))
    # They can round back down to it, which a sum of integers shows, where one may come near.
    if first_position is not None or largest.sum() > MOST_TRIALS / 2:
        columns[_WHOLE] = largest.astype(np.int64)
    return merge_sums(with_arrays(key_columns(table, keys, "by"), columns), keys)


def merge_sums(sums: Table, keys: Sequence[str]) -> Table:
    """One row for each group."""
    return sums.group_by(list(keys), drop_null_keys=False).agg(
        nw.col(*_sums_in(sums)).sum(), nw.col(POSITION).min()
    )


def finished(sums: Table, counts: Counts, totals: Sequence[Total]) -> tuple[Table, Terms]:
    """The groups in the order of their first rows, with their totals shown; and their terms."""
    sums = sums.sort(POSITION)
    names = [name for name in _sums_in(sums) if name not in (_WHOLE, _COMPLETE_ROWS)]
    rows, *read = (flat_floats(sums.get_column(n).to_numpy()) for n in (_COMPLETE_ROWS, *names))
    terms = counts.settled(tuple(read))
    most = terms[0].max(initial=0)
    if most == MOST_TRIALS:  # so there are sums of integers, and none has wrapped around
        most = sums.get_column(_WHOLE).to_numpy().max()
    if most > MOST_TRIALS:
        summed = [total for total in totals if total.term == 0] or totals
        raise ValueError(
            f"column {' plus '.join(repr(total.name) for total in summed)} sums to "
            f"{int(most):,} in one group; the limit is 2**53"
        )
    shown = {name: terms[k].astype(np.int64) if whole else terms[k] for name, k, whole in totals}
    groups = with_arrays(sums.drop(*_sums_in(sums)), shown)
    return groups, tuple(np.where(rows > 0, term, np.nan) for term in terms)


def _sums_in(table: Table) -> list[str]:
    return [name for name in table.columns if str(name).startswith(_SUM)]
