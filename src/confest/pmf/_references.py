"""Selection from the Maximum Likelihood Set, for each kind of reference on a finite alphabet."""

import sys
from dataclasses import dataclass
from typing import Any, NoReturn, Protocol, TypeAlias

import numpy as np

from confest._frames.symbols import Labelled, PerSymbol, read_matching
from confest._inputs.numbers import Floats, as_float
from confest.pmf import _native
from confest.pmf._estimators import PmfEstimator
from confest.pmf._frequencies import tally

# Steeper than this, rank ** -exponent could underflow.
_STEEPEST_ZIPF = 20


@dataclass(frozen=True)
class Zipf:
    """A reference that gives the symbol of rank r a weight of r ** -exponent.

    Symbols are ranked by their counts. Those that tie share their ranks' weight equally, so the
    order of the symbols never matters. The reference ``"zipf"`` is ``Zipf(1)``.

    Parameters
    ----------
    exponent : float
        From 0 (uniform) to 20.

    Examples
    --------
    >>> from confest.pmf import MLS, Zipf
    >>> MLS(Zipf(2))([3, 1, 0, 0]).round(3)
    array([0.702, 0.176, 0.061, 0.061])
    """

    exponent: float = 1.0

    def __post_init__(self) -> None:
        if not 0 <= as_float(self.exponent, "exponent") <= _STEEPEST_ZIPF:
            raise ValueError(
                f"the exponent is {self.exponent}; give a number from 0 to {_STEEPEST_ZIPF}"
            )

    def _weights(self, table: Floats) -> Floats:
        from_last = np.arange(table.shape[1], 0.0, -1) ** -float(self.exponent)
        weights = np.empty_like(table)
        for row, out in zip(table, weights, strict=True):
            _, ties, which = tally(row)
            out[:] = (np.add.reduceat(from_last, ties.cumsum() - ties) / ties)[which]
        return weights


Reference: TypeAlias = PerSymbol | Zipf | str | None


@dataclass(frozen=True, eq=False)
class MLS(PmfEstimator):
    """The member of the Maximum Likelihood Set closest to a reference.

    Parameters
    ----------
    reference : None, "uniform", "zipf", Zipf, array_like, mapping, Series or DataFrame
        As in `MaximumLikelihoodSet.select`, for a finite alphabet. A table of counts takes one
        reference for all its rows, or a table of them.

    Examples
    --------
    >>> from confest.pmf import MLS
    >>> MLS()([[7, 2, 1], [0, 0, 0]]) * 12
    array([[7., 3., 2.],
           [4., 4., 4.]])
    """

    reference: Reference = None

    def __post_init__(self) -> None:
        if isinstance(self.reference, str):
            _named(self.reference)
        if is_distribution(self.reference):
            raise ValueError(
                "a SciPy distribution reaches beyond the counted symbols; use "
                "MaximumLikelihoodSet(counts).select(distribution), or pass "
                "distribution.pmf(symbols)"
            )

    def _estimate(self, counts: Labelled) -> Floats:
        return select(counts, self.reference)


class Distribution(Protocol):
    """One of SciPy's distributions, to a type checker."""

    @property
    def logcdf(self) -> Any: ...


def is_distribution(reference: object) -> bool:
    """Whether this is one of SciPy's distributions, of either of its two interfaces."""
    return hasattr(reference, "support") and hasattr(reference, "logcdf")


def select(counts: Labelled, reference: Reference) -> Floats:
    """The selected pmf for each row of counts."""
    table, weights = counts.table, reference_weights(counts, reference)
    members = np.empty(table.shape)
    row = _native.select_rows(table, weights, members)
    if row >= 0:
        _refuse(counts, row, weights[row % len(weights)])
    return members


def _named(name: str) -> Zipf | None:
    if name.lower() not in ("uniform", "zipf"):
        raise ValueError(f"unknown reference {name!r}; give 'uniform', 'zipf' or a pmf")
    return Zipf() if name.lower() == "zipf" else None


def reference_weights(counts: Labelled, reference: Any) -> Floats:
    """One row of weights for all the counts, or one for each row; their values are unchecked."""
    if reference is None:
        return np.ones((1, counts.values.shape[-1]))
    if isinstance(reference, str):
        return reference_weights(counts, _named(reference))
    if isinstance(reference, Zipf):
        return reference._weights(counts.table)
    weights = read_matching(reference, counts, "the reference")
    if weights.values.ndim > counts.values.ndim:
        raise ValueError("the reference is a table, but the counts are not; give a single pmf")
    return weights.table


def _refuse(counts: Labelled, row: int, weights: Floats) -> NoReturn:
    start = row * weights.size
    position = _native.first_outside(weights, sys.float_info.max)
    if position >= 0:
        raise ValueError(
            f"the reference gives {counts.describe(start + position)} a weight of "
            f"{weights[position]}; weights must be finite and not negative"
        )
    excluded = np.flatnonzero((weights == 0) & (counts.table[row] > 0))
    if excluded.size:
        raise ValueError(
            f"{counts.describe(start + excluded[0])} was seen, but the reference gives it "
            "probability 0, so every divergence is infinite; give it some weight"
        )
    raise ValueError(f"the reference is all zeros{counts.in_row(row)}; give some symbol a weight")
