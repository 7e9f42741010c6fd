"""The gamma prior on a rate of events."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from confest._families.poisson import POISSON
from confest._frames.pairing import paired_counts


class _Parameters(NamedTuple):
    shape: float
    rate: float


class GammaPrior(_Parameters):
    """The prior Gamma(shape, rate): a named pair, for ``prior=`` in `confest.exposure`.

    Parameters
    ----------
    shape, rate : float
        They act as events and exposure added to every row. The rate may be 0.

    Examples
    --------
    >>> from confest.exposure import GammaPrior
    >>> GammaPrior(3, 200).mean
    0.015
    """

    __slots__ = ()

    def __new__(cls, shape: float, rate: float) -> Self:
        return super().__new__(cls, *POISSON.checked_prior((shape, rate)))

    @classmethod
    def _make(cls, iterable: Iterable[float]) -> Self:  # type: ignore[override]
        """The named tuple's own, which `_replace` calls, would bypass the check."""
        return cls(*iterable)

    @property
    def mean(self) -> float:
        """The events expected in a unit of exposure, before any is seen."""
        return self.shape / self.rate if self.rate else math.inf

    @classmethod
    def fit(cls, exposure: Any, events: Any) -> Self:
        """Fit the prior to many rows (empirical Bayes). Valid rows always give an answer.

        Rows that differ no more than chance would make them get a narrow prior, and few rows a
        wide one. With no events at all, the prior is weak, and its mean is half an event in the
        total exposure. With no exposure either, it is the flat (1, 0).

        Parameters
        ----------
        exposure, events : array_like
            As for `confest.exposure.lower_bound`. Rows with a missing value are skipped.

        Examples
        --------
        >>> from confest.exposure import GammaPrior
        >>> prior = GammaPrior.fit([120, 80, 400, 55, 900], [3, 9, 11, 0, 70])
        >>> round(prior.shape, 1), round(prior.mean, 3)
        (0.4, 0.05)
        """
        return cls(*POISSON.fit(POISSON.summary(paired_counts(exposure, events, POISSON))))
