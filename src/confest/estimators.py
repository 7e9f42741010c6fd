"""Estimators of a rate from trials and successes.

Each is immutable, hashable and picklable, is called as ``estimator(n, x)``, and follows the input
rules of `confest.lower_bound`.
"""

# mypy: disable-error-code="overload-overlap"

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Protocol, overload, runtime_checkable

import numpy as np

from confest import ufuncs
from confest._families.binomial import BINOMIAL
from confest._frames.elementwise import apply
from confest._frames.overloads import Column, FloatSeries, Invalid, Kind, Scalar, Series
from confest._inputs.numbers import Floats
from confest._inputs.parameters import check_min_support, checked_alpha, least_count
from confest._support.forks import fork_waits
from confest.bounds import lower_bound, upper_bound

__all__ = [
    "MLE",
    "ClopperPearson",
    "Estimator",
    "Laplace",
    "LowerBound",
    "PosteriorMean",
    "UpperBound",
    "Wald",
    "Wilson",
]


@runtime_checkable
class Estimator(Protocol):
    """Anything called as ``estimator(n, x)`` that gives one score for each pair of counts.

    A plain function qualifies. Each score should depend on its own pair alone, since a large
    table may be scored in chunks. NaN means "no score". The estimators of this package also take
    ``invalid="nan"``, as `confest.lower_bound` does.

    Examples
    --------
    >>> import confest
    >>> def net_votes(n, x):
    ...     return x - (n - x)
    >>> isinstance(net_votes, confest.Estimator), isinstance(confest.MLE(), confest.Estimator)
    (True, True)
    """

    def __call__(self, n: Any, x: Any, /) -> Any:
        """Score ``x`` successes in ``n`` trials, element by element."""


class _BuiltIn(ABC):
    """How every estimator of this module is called."""

    @overload
    def __call__(self, n: Scalar, x: Scalar, *, invalid: Invalid = ...) -> np.float64: ...
    @overload
    def __call__(self, n: Kind, x: Any, *, invalid: Invalid = ...) -> Kind: ...
    @overload
    def __call__(self, n: Any, x: Kind, *, invalid: Invalid = ...) -> Kind: ...
    @overload
    def __call__(self, n: Series, x: Any, *, invalid: Invalid = ...) -> FloatSeries: ...
    @overload
    def __call__(self, n: Any, x: Series, *, invalid: Invalid = ...) -> FloatSeries: ...
    @overload
    def __call__(self, n: Column, x: Any, *, invalid: Invalid = ...) -> Any: ...
    @overload
    def __call__(self, n: Any, x: Column, *, invalid: Invalid = ...) -> Any: ...
    @overload
    def __call__(self, n: Any, x: Any, *, invalid: Invalid = ...) -> Floats: ...
    def __call__(self, n: Any, x: Any, *, invalid: Invalid = "raise") -> Any:
        """Score ``x`` successes in ``n`` trials, element by element."""
        return self._score(n, x, invalid)

    @abstractmethod
    def _score(self, n: Any, x: Any, invalid: Invalid) -> Any:
        """Score counts in the caller's containers."""


@dataclass(frozen=True)
class _CredibleBound(_BuiltIn):
    alpha: float = 0.99
    prior: tuple[float, float] = (1, 1)

    def __post_init__(self) -> None:
        object.__setattr__(self, "alpha", checked_alpha(self.alpha))
        object.__setattr__(self, "prior", BINOMIAL.checked_prior(self.prior))


@dataclass(frozen=True)
class LowerBound(_CredibleBound):
    """The rate that the true one exceeds with posterior probability ``alpha``.

    Parameters
    ----------
    alpha : float
        The confidence level.
    prior : pair of float or BetaPrior
        The shapes of the beta prior; uniform by default.

    Examples
    --------
    >>> import confest
    >>> confest.LowerBound()([1, 100], [1, 90]).round(4)
    array([0.1   , 0.8105])
    """

    def _score(self, n: Any, x: Any, invalid: Invalid) -> Any:
        return lower_bound(n, x, self.alpha, prior=self.prior, invalid=invalid)


@dataclass(frozen=True)
class UpperBound(_CredibleBound):
    """The rate that the true one stays below with posterior probability ``alpha``.

    The parameters are those of `LowerBound`.

    Examples
    --------
    >>> import confest
    >>> confest.UpperBound()([1, 100], [0, 0]).round(4)
    array([0.9   , 0.0446])
    """

    def _score(self, n: Any, x: Any, invalid: Invalid) -> Any:
        return upper_bound(n, x, self.alpha, prior=self.prior, invalid=invalid)


@dataclass(frozen=True)
class _Formula(_BuiltIn):
    """An estimator written for plain arrays, which gets the input rules of the bounds here."""

    _CHUNKED: ClassVar[bool] = True

    def _score(self, n: Any, x: Any, invalid: Invalid) -> Any:
        return apply(self._evaluate, n, x, invalid=invalid, chunked=self._CHUNKED)

    @abstractmethod
    def _evaluate(self, n: Floats, x: Floats) -> Floats:
        """Score valid counts; a missing pair is NaN in both arrays."""


@dataclass(frozen=True)
class MLE(_Formula):
    """The observed rate ``x / n``, and NaN where there are no trials.

    Parameters
    ----------
    min_support : float
        Pairs with fewer successes than this get NaN, as Apriori ignores them. It is a count, not
        a share of the rows, so a value between 0 and 1 draws a `UserWarning`. Rounding is forgiven:
        ``0.28 * 50`` keeps 14 successes.

    Examples
    --------
    >>> import confest
    >>> confest.MLE(min_support=2)([0, 1, 4], [0, 1, 3])
    array([ nan,  nan, 0.75])
    """

    min_support: float = 0

    def __post_init__(self) -> None:
        check_min_support(self.min_support)

    def _evaluate(self, n: Floats, x: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.where(x >= least_count(self.min_support), x / n, np.nan)


@dataclass(frozen=True)
class Laplace(_Formula):
    """Add-one smoothing, ``(x + 1) / (n + 2)``: the posterior mean under the uniform prior.

    Examples
    --------
    >>> import confest
    >>> confest.Laplace()([0, 2], [0, 2])
    array([0.5 , 0.75])
    """

    def _evaluate(self, n: Floats, x: Floats) -> Floats:
        return (x + 1) / (n + 2)


@dataclass(frozen=True)
class PosteriorMean(_Formula):
    """The expected rate ``(x + a) / (n + a + b)``, which is Predictive Apriori's score.

    Parameters
    ----------
    prior : pair of float or BetaPrior
        The shapes ``(a, b)`` of the beta prior.

    Examples
    --------
    >>> import confest
    >>> confest.PosteriorMean((2, 6))([0, 2], [0, 2])
    array([0.25, 0.4 ])
    """

    prior: tuple[float, float]

    def __post_init__(self) -> None:
        object.__setattr__(self, "prior", BINOMIAL.checked_prior(self.prior))

    def _evaluate(self, n: Floats, x: Floats) -> Floats:
        a, b = self.prior
        return (x + a) / (n + a + b)


@dataclass(frozen=True)
class _ClassicalBound(_Formula):
    alpha: float = 0.99
    side: Literal["lower", "upper"] = "lower"

    def __post_init__(self) -> None:
        object.__setattr__(self, "alpha", checked_alpha(self.alpha))
        if self.side not in ("lower", "upper"):
            raise ValueError(f"side is {self.side!r}; give 'lower' or 'upper'")

    def _standard_errors(self) -> float:
        """How many standard errors the bound lies above the observed rate."""
        with fork_waits():
            from scipy.special import ndtri

        z = float(ndtri(self.alpha))
        return z if self.side == "upper" else -z


@dataclass(frozen=True)
class ClopperPearson(_ClassicalBound):
    """The one-sided bound that covers every true rate with probability ``alpha`` or more.

    The lower bound is 0 where x = 0, and the upper bound is 1 where x = n.

    Parameters
    ----------
    alpha : float
        The confidence level of this one side. statsmodels' two-sided ``proportion_confint``,
        which takes successes first, gives the same number at ``alpha=2 * (1 - alpha)``.
    side : {"lower", "upper"}

    Examples
    --------
    >>> import confest
    >>> confest.ClopperPearson()([10, 10], [0, 10]).round(4)
    array([0.   , 0.631])
    """

    _CHUNKED: ClassVar[bool] = False  # the kernel shares only long arrays among threads

    def _evaluate(self, n: Floats, x: Floats) -> Floats:
        # A shape of 0 is a point mass at the edge; 1 stands in for it until it is overwritten.
        if self.side == "lower":
            edge = x == 0
            return np.where(edge, 0.0, ufuncs.betainccinv(x + edge, n - x + 1, self.alpha))
        edge = x == n
        return np.where(edge, 1.0, ufuncs.betaincinv(x + 1, n - x + edge, self.alpha))


@dataclass(frozen=True)
class Wilson(_ClassicalBound):
    """The one-sided score bound, with no continuity correction.

    With no trials, the lower bound is 0 and the upper bound is 1.

    The parameters are those of `ClopperPearson`.

    Examples
    --------
    >>> import confest
    >>> confest.Wilson()([10, 10], [0, 10]).round(4)
    array([0.    , 0.6488])
    """

    def _evaluate(self, n: Floats, x: Floats) -> Floats:
        z = self._standard_errors()
        if math.isinf(z):
            return np.where(np.isnan(n), np.nan, float(z > 0))
        with np.errstate(invalid="ignore"):
            rate = x / n
            # The bounds are the roots of (n + z²)p² - (2x + z²)p + x²/n. The smaller one comes
            # from their product, which avoids the cancellation in the textbook formula.
            larger = x + z * z / 2 + abs(z) * np.sqrt(rate * (n - x) + z * z / 4)
            bound: Floats = larger / (n + z * z) if z > 0 else rate * (x / larger)
        if z > 0:
            bound[(bound > 1) | (x == n)] = 1
        elif z == 0:
            bound[x == 0] = 0
        bound[n == 0] = self.side == "upper"
        return bound


@dataclass(frozen=True)
class Wald(_ClassicalBound):
    """The one-sided normal approximation, clipped to [0, 1], and NaN where there are no trials.

    It is here for comparison: it takes one success in one trial for certainty.

    The parameters are those of `ClopperPearson`.

    Examples
    --------
    >>> import confest
    >>> confest.Wald()([1, 100], [1, 90]).round(4)
    array([1.    , 0.8302])
    """

    def _evaluate(self, n: Floats, x: Floats) -> Floats:
        z = self._standard_errors()
        with np.errstate(invalid="ignore"):
            rate = x / n
            bound: Floats = n - x  # built in place, first as the standard error
            bound *= rate
            np.sqrt(bound, out=bound)
            bound /= n
            # At alpha = 1 an error of 0 would be multiplied by infinity.
            np.multiply(bound, z, out=bound, where=math.isfinite(z) or bound != 0)
        bound += rate
        return bound.clip(0.0, 1.0, out=bound)
