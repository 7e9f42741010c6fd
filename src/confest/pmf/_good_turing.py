"""Simple Good-Turing (Gale and Sampson, 1995)."""

# mypy: disable-error-code="overload-overlap"

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from confest._frames.overloads import FloatSeries, Frame, OneRow, Series, Symbol, XarrayOrDask
from confest._frames.symbols import Labelled, PerSymbol, read_counts, require_whole
from confest._inputs.numbers import Floats
from confest.pmf._estimators import PmfEstimator
from confest.pmf._frequencies import tally

# Turing's estimate gives way to the fitted one once they are this many deviations apart or less.
_SIGNIFICANT = 1.96


@dataclass(frozen=True)
class GoodTuring(PmfEstimator):
    """Simple Good-Turing: the unseen symbols share the mass of those seen once.

    Counts must be whole. Where no count is 0, the estimate is normalised over the seen symbols.
    Every symbol gets a positive probability, even where the textbook method breaks down:

    - If no symbol, or every seen one, was seen once, the unseen mass is max(N1, 1) / (n + 1)
      in place of N1 / n, which would be 0 or 1.
    - If the frequencies of frequencies fall no faster than 1 / r, or give no slope, the fitted
      slope is taken as -1, which keeps the counts in proportion.

    Examples
    --------
    >>> from confest.pmf import GoodTuring
    >>> GoodTuring()([5, 2, 1, 1, 1, 0, 0]).round(3)
    array([0.372, 0.139, 0.063, 0.063, 0.063, 0.15 , 0.15 ])
    """

    @overload
    def adjusted_counts(self, counts: XarrayOrDask) -> Floats: ...
    @overload
    def adjusted_counts(self, counts: Mapping[Symbol, Any]) -> dict[Symbol, float]: ...
    @overload
    def adjusted_counts(self, counts: Frame) -> Frame: ...
    @overload
    def adjusted_counts(self, counts: Series) -> FloatSeries: ...
    @overload
    def adjusted_counts(self, counts: PerSymbol) -> Floats: ...
    def adjusted_counts(self, counts: Any) -> Any:
        """Discount the counts, for use as successes out of n in `confest.lower_bound`.

        The seen symbols keep n (1 - unseen mass) between them, whether or not `counts` lists any
        unseen symbol. Those that it lists share the rest.

        Parameters
        ----------
        counts : array_like, mapping, Series or DataFrame
            Whole counts. A table is adjusted row by row.

        Returns
        -------
        ndarray, dict, Series or DataFrame
            Fractional counts from 0 to n, with the labels of `counts`.

        Examples
        --------
        >>> from confest.pmf import GoodTuring
        >>> GoodTuring().adjusted_counts([5, 2, 1, 1, 1, 0, 0]).round(2)
        array([3.72, 1.39, 0.63, 0.63, 0.63, 1.5 , 1.5 ])
        """
        table = read_counts(counts)
        return table.wrap(_shares(table) * table.table.sum(axis=1, keepdims=True))

    @overload
    def unseen_mass(self, counts: OneRow) -> float: ...
    @overload
    def unseen_mass(self, counts: PerSymbol) -> Any: ...
    def unseen_mass(self, counts: Any) -> Any:
        """Estimate the chance that the next observation is a symbol not seen yet.

        Examples
        --------
        >>> from confest.pmf import GoodTuring
        >>> GoodTuring().unseen_mass({"a": 5, "b": 2, "c": 1})
        0.125
        """
        table = read_counts(counts)
        require_whole(table, "Good-Turing")
        return table.wrap_rows(np.array([_unseen_mass(row) for row in table.table]))

    def _estimate(self, counts: Labelled) -> Floats:
        shares = _shares(counts)
        shares /= shares.sum(axis=1, keepdims=True)
        return shares


def _shares(counts: Labelled) -> Floats:
    """Each symbol's probability; a row without zeros falls short of 1 by the unseen mass."""
    require_whole(counts, "Good-Turing")
    shares = np.empty_like(counts.table)
    for row, out in zip(counts.table, shares, strict=True):
        r, symbols, which = tally(row)
        seen, unseen_mass = r > 0, _unseen_mass(row)
        by_count = unseen_mass / symbols
        if seen.any():
            smoothed = _smoothed_counts(r[seen], symbols[seen].astype(np.float64))
            by_count[seen] = smoothed / (smoothed @ symbols[seen]) * (1 - unseen_mass)
        out[:] = by_count[which]
    return shares


def _unseen_mass(row: Floats) -> float:
    n, singletons = float(row.sum()), int(np.count_nonzero(row == 1))
    return singletons / n if 0 < singletons < n else max(singletons, 1) / (n + 1)


def _smoothed_counts(r: Floats, symbols: Floats) -> Floats:
    """r* for each distinct positive count r, ascending, that `symbols` symbols have."""
    fitted: Floats = r * np.exp((_slope(r, symbols) + 1) * np.log1p(1 / r))
    following = np.append(np.where(np.diff(r) == 1, symbols[1:], 0), 0)
    turing = (r + 1) * following / symbols
    deviation = (r + 1) / symbols * np.sqrt(following * (1 + following / symbols))
    distinct = (following > 0) & (np.abs(turing - fitted) > _SIGNIFICANT * deviation)
    return np.where(np.logical_and.accumulate(distinct), turing, fitted)


def _slope(r: Floats, symbols: Floats) -> float:
    """The log-log slope of the frequencies of frequencies, each spread over the gaps beside it."""
    if r.size == 1:
        return -1.0
    gaps = np.diff(r, prepend=0)
    x = np.log(r / r[0])
    x -= x.mean()
    y = np.log(2 * symbols / (gaps + np.append(gaps[1:], gaps[-1])))
    return min(float(x @ (y - y.mean()) / (x @ x)), -1.0)
