"""The baskets as the search reads them, with the items numbered by rank, commonest first."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from confest._frames.labels import Codes, Counts
from confest.rules._incidence import Incidence, row_arrays
from confest.rules._native import first_equal_rows, tidy_rows

_SHARE_OF_COMMON_ITEMS = 0.75  # Of all entries.


class Layout(NamedTuple):
    """`_search/problem.pxd` explains the fields."""

    holders: tuple[Counts, Codes]
    distinct_holders: tuple[Counts, Codes]
    baskets: tuple[Counts, Codes]
    repeats: Codes
    labels: Codes
    twins_before: Codes
    first_order: Codes


def lay_out(data: Incidence, allowed: NDArray[np.bool_], by: str) -> Layout:
    """`allowed` says which items may be in an antecedent."""
    by_item = data.matrix.tocsc()
    item_at, twins_before = _ranked_items(by_item, allowed)
    by_item = by_item[:, item_at]
    baskets = tidy_rows(*row_arrays(data.matrix), np.argsort(item_at).astype(np.int32))
    repeats = np.bincount(first_equal_rows(*baskets), minlength=data.n_baskets).astype(np.int32)
    distinct = by_item.copy()
    distinct.data = (repeats > 0).take(distinct.indices)
    distinct.eliminate_zeros()
    return Layout(
        holders=row_arrays(by_item),
        distinct_holders=row_arrays(distinct),
        baskets=baskets,
        repeats=repeats,
        labels=item_at,
        twins_before=twins_before,
        first_order=_first_order(by_item.indptr, by),
    )


def _ranked_items(by_item: Any, allowed: NDArray[np.bool_]) -> tuple[Codes, Codes]:
    """The items, commonest first, and how many of each one's twins come just before it.

    Twins are items that are in exactly the same baskets. They stand together, in label order.
    One that is not allowed can't take the place of another, so those are twins apart.
    """
    kinds = first_equal_rows(*row_arrays(by_item)) * np.int64(2) + allowed
    _, firsts, kind = np.unique(kinds, return_index=True, return_inverse=True)
    first_twin = firsts[kind]
    item_at = np.lexsort((first_twin, -np.diff(by_item.indptr))).astype(np.int32)
    place = np.argsort(item_at)
    return item_at, (np.arange(len(item_at)) - place[first_twin[item_at]]).astype(np.int32)


def _first_order(starts: Any, by: str) -> Codes:
    """The rarer items, then the common ones, which have too many partners while the bar is low."""
    if by == "excess":  # Its best rules are those of common items.
        return np.arange(len(starts) - 1, dtype=np.int32)
    n_common = np.searchsorted(starts[1:], _SHARE_OF_COMMON_ITEMS * starts[-1])
    return np.roll(np.arange(len(starts) - 1, dtype=np.int32), -n_common)
