"""Counts grouped by value, and what a pmf must be."""

import numpy as np
from numpy.typing import NDArray

from confest._frames.symbols import Labelled  # stored sets look for it in this module
from confest._inputs.numbers import Floats
from confest.pmf import _native

# Wide enough for a pmf normalised in single precision.
PMF_SUM_TOLERANCE = 1e-6
# Up to here, a slot for every possible count is quicker than a sort, and no larger.
_TALLY_SLOTS_A_SYMBOL = 4


def tally(row: Floats) -> tuple[Floats, NDArray[np.intp], NDArray[np.intp]]:
    """The distinct counts, rising; how many symbols have each; and which one each symbol has."""
    whole = row.astype(np.int64)
    if whole.max() < _TALLY_SLOTS_A_SYMBOL * row.size and np.array_equal(whole, row):
        slots = np.bincount(whole)
        distinct = np.flatnonzero(slots)
        symbols = slots[distinct]
        slots[distinct] = np.arange(distinct.size)
        return distinct.astype(np.float64), symbols, slots[whole]
    values, which, symbols = np.unique(row, return_inverse=True, return_counts=True)
    return values, symbols, which


def require_pmf(p: Labelled, what: str = "p") -> None:
    """Refuse anything but non-negative rows that sum to 1."""
    position = _native.first_outside(p.values.ravel(), 1 + PMF_SUM_TOLERANCE)
    if position >= 0:
        raise ValueError(
            f"{what} is not a pmf: {p.describe(position)} has {p.values.flat[position]}; "
            "probabilities must be from 0 to 1"
        )
    totals = p.table.sum(axis=1)
    wrong = np.flatnonzero(np.abs(totals - 1) > PMF_SUM_TOLERANCE)
    if wrong.size:
        raise ValueError(
            f"{what} is not a pmf: it sums to {totals[wrong[0]]}{p.in_row(wrong[0])}, not 1; "
            "divide it by its sum"
        )
