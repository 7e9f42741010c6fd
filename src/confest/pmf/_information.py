"""Entropy and mutual information."""

import math
from collections.abc import Callable, Hashable
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from confest._frames.cells import Cells, read_cells
from confest._frames.count_table import CountTable
from confest._frames.overloads import OneRow
from confest._frames.symbols import PerSymbol, read, read_counts
from confest._inputs.numbers import Floats
from confest.pmf._estimators import MaximumLikelihood, PmfEstimator, refuse_empty
from confest.pmf._frequencies import PMF_SUM_TOLERANCE, require_pmf
from confest.pmf._sample_entropy import Rows, plug_in, with_unseen

_Estimator: TypeAlias = Callable[[Any], Any] | None


@overload
def entropy(
    counts: CountTable, estimator: _Estimator = ..., *, base: float = ...
) -> dict[Hashable, float]: ...
@overload
def entropy(counts: OneRow, estimator: _Estimator = ..., *, base: float = ...) -> float: ...
@overload
def entropy(counts: PerSymbol, estimator: _Estimator = ..., *, base: float = ...) -> Any: ...
def entropy(counts: Any, estimator: _Estimator = None, *, base: float = math.e) -> Any:
    """Estimate the entropy of the distribution behind some counts.

    Parameters
    ----------
    counts : array_like, mapping, Series, DataFrame, sparse matrix or CountTable
        One count a symbol. A table gives one entropy a row, and NaN for an empty row; flatten it
        for the joint entropy.
    estimator : callable, optional
        By default, Chao, Wang and Jost's estimate allows for unseen symbols, listed or not. It
        needs whole counts; a pmf gets its exact entropy. Give any function from counts to a pmf
        for the entropy of that pmf: ``MaximumLikelihood()`` is the plug-in estimate.
    base : float
        Of the logarithm: nats by default, 2 for bits.

    Returns
    -------
    float, ndarray, Series or dict

    Examples
    --------
    >>> from confest.pmf import MaximumLikelihood, entropy
    >>> counts = [4, 2, 1, 1]
    >>> round(entropy(counts, base=2), 2), entropy(counts, MaximumLikelihood(), base=2)
    (2.26, 1.75)
    """
    unit = log_of_base(base)
    if _needs_no_zeros(estimator):
        cells = read_cells(counts)
        if len(cells.shape) == 1 and not cells.counts.size:
            refuse_empty()
        size = math.prod(cells.shape[:-1])
        if estimator is None:
            nats = _entropies(cells.rows, cells.counts, _are_pmfs(cells, cells.rows, size))
        else:
            nats = plug_in(cells.rows, cells.counts, size)
        return cells.labels.wrap_rows(nats / unit)
    table = read_counts(counts)
    # Some containers' labels don't survive wrapping, and a reference is matched by them.
    given = counts if isinstance(estimator, PmfEstimator) else table.wrap(table.values)
    empty = ~table.table.any(axis=1) & (table.values.ndim == 2)
    pmfs = _estimate(estimator, given, empty).reshape(table.table.shape)
    return table.wrap_rows(shannon_entropy(pmfs) / unit)


def mutual_information(
    counts: PerSymbol, estimator: _Estimator = None, *, base: float = math.e
) -> float:
    """Estimate the mutual information between the rows and the columns of a table of counts.

    Parameters
    ----------
    counts : CountTable, array_like, sparse matrix or DataFrame
        A two-way table. `table` makes one from two columns of observations.
    estimator : callable, optional
        By default the result is H(rows) + H(columns) - H(cells), each as `entropy` estimates it,
        kept from 0 to the smaller of the first two. It is 0 if no cell has two observations. An
        estimator gives the joint pmf instead, from all the cells as one flat array:
        ``MaximumLikelihood()`` is the plug-in estimate.
    base : float
        Of the logarithm: nats by default, 2 for bits.

    Examples
    --------
    >>> from confest.pmf import MaximumLikelihood, mutual_information
    >>> counts = [[3, 1, 2], [1, 2, 1]]
    >>> mutual_information(counts), round(mutual_information(counts, MaximumLikelihood()), 3)
    (0.0, 0.066)
    """
    unit = log_of_base(base)
    cells = read_cells(counts)
    if len(cells.shape) != 2:
        raise ValueError(
            "counts has one dimension; mutual information needs a two-way table, which "
            "table(first, second) makes from two columns of observations"
        )
    rows, columns, x = cells.rows, cells.columns, cells.counts
    if not _needs_no_zeros(estimator):
        joint = _estimate(estimator, read_counts(counts).values.ravel()).reshape(cells.shape)
        rows, columns = np.nonzero(joint)
        x = joint[rows, columns]
    elif not x.size:
        refuse_empty()
    as_one = np.zeros(x.size, np.intp)
    is_sample = estimator is None and not _are_pmfs(cells, as_one, 1)[0]
    if is_sample and x.max() == 1:  # No shuffle of the observations would look more independent.
        return 0.0
    first, second, both = (
        float((with_unseen if is_sample else plug_in)(as_one[: part.size], part, 1)[0])
        for part in (_margin(rows, x), _margin(columns, x), x)
    )
    return max(0.0, min(first + second - both, first, second)) / unit


def _needs_no_zeros(estimator: _Estimator) -> bool:
    return estimator is None or isinstance(estimator, MaximumLikelihood)


def _margin(places: Rows, x: Floats) -> Floats:
    """The positive sums, in memory that follows the cells and not the table's shape."""
    if places.max() > places.size:
        places = np.unique(places, return_inverse=True)[1]
    sums = np.bincount(places, x).astype(np.float64, copy=False)
    return sums[sums > 0]


def _are_pmfs(cells: Cells, groups: Rows, size: int) -> NDArray[np.bool_]:
    """Which groups of cells are pmfs. The others must be whole counts."""
    pmfs: NDArray[np.bool_] = abs(np.bincount(groups, cells.counts, size) - 1) <= PMF_SUM_TOLERANCE
    weights = (cells.counts != np.floor(cells.counts)) & ~pmfs[groups]
    if weights.any():
        at = int(weights.argmax())
        raise ValueError(
            f"the count of {cells.describe(at)} is {cells.counts[at]}; allowing for unseen symbols "
            "needs whole counts, or a pmf that sums to 1. For weights, pass MaximumLikelihood()"
        )
    return pmfs


def _entropies(rows: Rows, x: Floats, are_pmfs: NDArray[np.bool_]) -> Floats:
    if not are_pmfs.any():
        return with_unseen(rows, x, are_pmfs.size)
    exact = are_pmfs[rows]
    estimates = with_unseen(rows[~exact], x[~exact], are_pmfs.size)
    return np.where(are_pmfs, plug_in(rows[exact], x[exact], are_pmfs.size), estimates)


def _estimate(estimator: _Estimator, counts: Any, empty: Any = False) -> Floats:
    """The estimator's pmfs, checked. It may answer an `empty` row with NaN."""
    if isinstance(estimator, type) or not callable(estimator):
        raise TypeError(f"the estimator is {estimator!r}; give an instance, such as AddBeta(1)")
    pmfs = read(estimator(counts), "the estimate")
    values = pmfs.values
    if np.any(empty) and len(values) == len(empty):
        unknown = empty[:, None] & np.isnan(pmfs.table).all(axis=1, keepdims=True)
        pmfs.values = np.where(unknown, 1 / values.shape[-1], values)
    require_pmf(pmfs, "the estimate")
    return values


def shannon_entropy(pmfs: Floats) -> Any:
    """In nats, along the last axis."""
    logs = np.log(pmfs, out=np.zeros_like(pmfs), where=pmfs > 0)
    return np.abs((pmfs * logs).sum(axis=-1))


def log_of_base(base: float) -> float:
    """Nats in one unit of entropy."""
    if not 1 < base < math.inf:
        raise ValueError(f"the base is {base}; give a number above 1, such as 2 for bits")
    return math.log(base)
