"""Entropy and mutual information, as plug-in estimates."""

import math
from collections.abc import Callable
from typing import Any, overload

import numpy as np

from confest._frames.overloads import OneRow
from confest._frames.symbols import PerSymbol, is_sparse, read, read_counts
from confest._inputs.counts import first_non_count
from confest._inputs.numbers import Floats, as_doubles, as_numbers
from confest.pmf._estimators import MaximumLikelihood, PmfEstimator
from confest.pmf._frequencies import require_pmf

_FREQUENCIES = MaximumLikelihood()


@overload
def entropy(
    counts: OneRow, estimator: Callable[[Any], Any] = ..., *, base: float = ...
) -> float: ...
@overload
def entropy(
    counts: PerSymbol, estimator: Callable[[Any], Any] = ..., *, base: float = ...
) -> Any: ...
def entropy(
    counts: Any, estimator: Callable[[Any], Any] = _FREQUENCIES, *, base: float = math.e
) -> Any:
    """The entropy of the pmf that an estimator gives for some counts.

    Parameters
    ----------
    counts : array_like, mapping, Series or DataFrame
        One count a symbol. A table gives one entropy a row; flatten it for the joint entropy.
    estimator : callable
        Any function from counts to a pmf; maximum likelihood by default.
    base : float
        Of the logarithm: nats by default, 2 for bits.

    Returns
    -------
    float, ndarray or Series

    Examples
    --------
    >>> from confest.pmf import MLS, entropy
    >>> entropy([2, 0, 0], base=2), entropy([2, 0, 0], MLS(), base=2)
    (0.0, 1.5)
    """
    unit = log_of_base(base)
    table = read_counts(counts)
    # Some containers' labels don't survive wrapping, and a reference is matched by them.
    given = counts if isinstance(estimator, PmfEstimator) else table.wrap(table.values)
    pmfs = _estimate(estimator, given).reshape(table.table.shape)
    return table.wrap_rows(shannon_entropy(pmfs) / unit)


def mutual_information(
    counts: PerSymbol, estimator: Callable[[Any], Any] = _FREQUENCIES, *, base: float = math.e
) -> float:
    """The mutual information between the rows and the columns of a table of counts.

    Parameters
    ----------
    counts : array_like, sparse matrix or DataFrame
        A two-way table. A sparse one is made dense, except for maximum likelihood.
    estimator : callable
        Estimates the joint pmf, from all the cells as one flat array, row after row. The
        marginals are its sums, so the result is never negative.
    base : float
        Of the logarithm: nats by default, 2 for bits.

    Examples
    --------
    >>> from confest.pmf import MLS, mutual_information
    >>> table = [[1, 0], [0, 1]]
    >>> mutual_information(table, base=2), mutual_information(table, MLS(), base=2)
    (1.0, 0.0)
    """
    unit = log_of_base(base)
    rows, columns, p = _joint(counts, estimator)
    conditional = p / np.bincount(rows, p)[rows]
    nats = float(p @ (np.log(conditional) - np.log(np.bincount(columns, p)[columns])))
    return max(nats, 0.0) / unit


def _joint(counts: Any, estimator: Callable[[Any], Any]) -> tuple[Any, Any, Floats]:
    """The row, column and probability of each cell that has any."""
    if is_sparse(counts) and counts.ndim == 2 and isinstance(estimator, MaximumLikelihood):
        # Empty cells stay empty, so the table need never be dense.
        cells = counts.tocoo(copy=True)
        cells.data = as_doubles(as_numbers(cells.data, "counts"))
        cells = cells.tocsr().tocoo()
        if cells.nnz:
            bad = first_non_count(cells.data)
            if bad is not None:  # refused under its row and column, not its place in storage
                read_counts({(int(cells.row[bad]), int(cells.col[bad])): cells.data[bad]})
            p = _estimate(estimator, cells.data)
            return cells.row[p > 0], cells.col[p > 0], p[p > 0]
    table = read_counts(counts).values
    if table.ndim != 2:
        raise ValueError("counts has one dimension; mutual information needs a two-way table")
    joint = _estimate(estimator, table.ravel()).reshape(table.shape)
    rows, columns = np.nonzero(joint)
    return rows, columns, joint[rows, columns]


def _estimate(estimator: Callable[[Any], Any], counts: Any) -> Floats:
    if isinstance(estimator, type) or not callable(estimator):
        raise TypeError(f"the estimator is {estimator!r}; give an instance, such as AddBeta(1)")
    pmfs = read(estimator(counts), "the estimate")
    require_pmf(pmfs, "the estimate")
    return pmfs.values


def shannon_entropy(pmfs: Floats) -> Any:
    """In nats, along the last axis."""
    logs = np.log(pmfs, out=np.zeros_like(pmfs), where=pmfs > 0)
    return np.abs((pmfs * logs).sum(axis=-1))


def log_of_base(base: float) -> float:
    """Nats in one unit of entropy."""
    if not 1 < base < math.inf:
        raise ValueError(f"the base is {base}; give a number above 1, such as 2 for bits")
    return math.log(base)
