"""What every estimator of a pmf shares, and the two that are one formula."""

# mypy: disable-error-code="overload-overlap"

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn, overload

import numpy as np

from confest._frames.overloads import FloatSeries, Frame, Series, Symbol, XarrayOrDask
from confest._frames.symbols import Labelled, PerSymbol, read_counts
from confest._inputs.numbers import Floats, as_float


class PmfEstimator(ABC):
    """The common type of this package's estimators: immutable, picklable and callable.

    Examples
    --------
    >>> from confest.pmf import AddBeta, PmfEstimator
    >>> isinstance(AddBeta(1), PmfEstimator)
    True
    """

    @overload
    def __call__(self, counts: XarrayOrDask) -> Floats: ...
    @overload
    def __call__(self, counts: Mapping[Symbol, Any]) -> dict[Symbol, float]: ...
    @overload
    def __call__(self, counts: Frame) -> Frame: ...
    @overload
    def __call__(self, counts: Series) -> FloatSeries: ...
    @overload
    def __call__(self, counts: PerSymbol) -> Floats: ...
    def __call__(self, counts: Any) -> Any:
        """Estimate the pmf behind some counts.

        Parameters
        ----------
        counts : array_like, mapping, Series or DataFrame
            One count a symbol, with 0 for an unseen one. A table is estimated row by row.

        Returns
        -------
        ndarray, dict, Series or DataFrame
            Probabilities, with the labels of `counts`.
        """
        table = read_counts(counts)
        return table.wrap(self._estimate(table))

    @abstractmethod
    def _estimate(self, counts: Labelled) -> Floats:
        """One pmf for each row of ``counts.table``."""


@dataclass(frozen=True)
class MaximumLikelihood(PmfEstimator):
    """The observed frequencies, n_i / n. Counts that are all zero are refused, or NaN in a table.

    Examples
    --------
    >>> from confest.pmf import MaximumLikelihood
    >>> MaximumLikelihood()({"a": 3, "b": 1, "c": 0})
    {'a': 0.75, 'b': 0.25, 'c': 0.0}
    """

    def _estimate(self, counts: Labelled) -> Floats:
        totals: Floats = counts.table.sum(axis=1, keepdims=True)
        if counts.values.ndim == 1 and not totals.all():
            refuse_empty()
        return counts.table / np.where(totals > 0, totals, np.nan)


def refuse_empty() -> NoReturn:
    raise ValueError(
        "every count is 0, so all pmfs are equally likely; use an estimator that smooths, "
        "such as AddBeta(1)"
    )


@dataclass(frozen=True)
class AddBeta(PmfEstimator):
    """The posterior mean under a symmetric Dirichlet prior, (n_i + beta) / (n + k beta).

    Parameters
    ----------
    beta : float
        1 is Laplace's rule, 0.5 Krichevsky and Trofimov's, and 0 maximum likelihood.

    Examples
    --------
    >>> from confest.pmf import AddBeta
    >>> AddBeta(1)([4, 1, 0])
    array([0.625, 0.25 , 0.125])
    """

    beta: float = 1.0

    def __post_init__(self) -> None:
        if not 0 <= as_float(self.beta, "beta") < math.inf:
            raise ValueError(f"beta is {self.beta}; give a finite number, 0 or more")

    def _estimate(self, counts: Labelled) -> Floats:
        if self.beta == 0:
            return MaximumLikelihood()._estimate(counts)
        weights = counts.table + float(self.beta)
        weights /= max(float(self.beta), 1)  # so that no beta overflows the sum
        weights /= weights.sum(axis=1, keepdims=True)
        return weights
