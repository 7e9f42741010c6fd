"""Priors, given or fitted to the counts at hand."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from confest._families.binomial import BINOMIAL
from confest._frames.pairing import paired_counts
from confest._inputs.numbers import Floats, as_float
from confest.priors._dirichlet import DirichletPrior
from confest.priors._gamma import GammaPrior
from confest.priors._model import PriorModel

__all__ = ["LOW_FREQUENCY_RATES", "BetaPrior", "DirichletPrior", "GammaPrior", "PriorModel"]

LOW_FREQUENCY_RATES: tuple[float, ...] = tuple(
    sorted({x / n for n in range(1, 6) for x in range(n + 1)})
)
"""The rates that five trials or fewer can give, which Kikuchi et al. leave out of their fit."""

# Fractional counts can give a rate so near 0 that the shape to match it would underflow.
_NEGLIGIBLE_RATE = 1e-100


class _Shapes(NamedTuple):
    a: float
    b: float


class BetaPrior(_Shapes):
    """The prior Beta(a, b): a named pair, accepted wherever ``prior=`` is.

    Parameters
    ----------
    a, b : float
        Positive shapes, which act as successes and failures added to every row.

    Examples
    --------
    >>> import confest
    >>> prior = confest.BetaPrior(2, 6)
    >>> prior, prior.mean
    (BetaPrior(a=2.0, b=6.0), 0.25)
    >>> print(confest.lower_bound(10, 3, prior=prior).round(4))
    0.0822
    """

    __slots__ = ()

    def __new__(cls, a: float, b: float) -> Self:
        return super().__new__(cls, *BINOMIAL.checked_prior((a, b)))

    @classmethod
    def _make(cls, iterable: Iterable[float]) -> Self:  # type: ignore[override]
        """The named tuple's own, which `_replace` calls, would bypass the check."""
        return cls(*iterable)

    @property
    def mean(self) -> float:
        """The rate expected before any trial."""
        return self.a / (self.a + self.b)

    @classmethod
    def fit(
        cls,
        n: Any,
        x: Any,
        method: Literal["likelihood", "moments"] = "likelihood",
        *,
        exclude: Iterable[float] = (),
    ) -> Self:
        """Fit the prior to many rows of counts (empirical Bayes).

        Parameters
        ----------
        n, x : array_like
            Trials and successes, as for `confest.lower_bound`. Rows with a missing count or with
            no trials say nothing about the prior, and are skipped.
        method : {"likelihood", "moments"}
            "likelihood" is the fit of ``prior="fit"`` in `confest.rank`, and always answers. With
            many rows it is the maximum of the beta-binomial likelihood. With few it is wider, as
            they leave the spread of rates in doubt. "moments" matches the mean and variance of
            the observed rates ``x / n``, as Kikuchi et al. do. It counts sampling noise as
            spread, so its prior is too wide where ``n`` is small.
        exclude : iterable of float
            Observed rates that "moments" leaves out. The paper's choice is
            ``confest.priors.LOW_FREQUENCY_RATES``.

        Raises
        ------
        ValueError
            If a count is invalid, or if "moments" has no answer: there are fewer than two rows,
            the rates do not vary, or every rate is 0 or 1.

        Examples
        --------
        >>> import confest
        >>> prior = confest.BetaPrior.fit([20, 35, 50, 8, 0], [2, 14, 9, 5, 0])
        >>> round(prior.a, 2), round(prior.b, 2)
        (0.55, 1.17)
        """
        if method not in ("likelihood", "moments"):
            raise ValueError(f"method is {method!r}; give 'likelihood' or 'moments'")
        excluded = _checked_rates(exclude)
        if excluded.size and method != "moments":
            raise ValueError(
                "exclude= goes with method='moments'; the likelihood already allows for rates "
                "from few trials, and leaving them out would bias it"
            )
        n, x = paired_counts(n, x)
        if method == "likelihood":
            return cls(*BINOMIAL.fit(BINOMIAL.summary((n, x))))
        return cls(*_by_moments(x[n > 0] / n[n > 0], excluded))


def _checked_rates(exclude: Iterable[float]) -> Floats:
    if isinstance(exclude, str) or not isinstance(exclude, Iterable):
        raise TypeError(f"exclude is {exclude!r}; give a list of rates, such as [0, 1/2, 1]")
    rates = np.array([as_float(rate, "exclude") for rate in exclude])
    outside = rates[~((rates >= 0) & (rates <= 1))]
    if outside.size:
        raise ValueError(f"exclude holds {outside[0]}; give rates from 0 to 1")
    return rates


def _no_fit(cause: str) -> ValueError:
    return ValueError(f"no beta prior has these moments: {cause}; leave out method='moments'")


def _by_moments(rates: Floats, excluded: Floats) -> tuple[float, float]:
    for rate in excluded:
        # Weighted counts, such as 0.1 of 0.3, miss the rate they stand for by a rounding.
        rates = rates[np.abs(rates - rate) > 4 * np.spacing(rate)]
    if rates.size < 2:
        which = "whose rates are not excluded" if excluded.size else "with trials"
        raise _no_fit(f"a spread takes at least two rows {which}, and the data has {rates.size}")
    mean, variance = float(rates.mean()), float(rates.var())
    if mean <= _NEGLIGIBLE_RATE:
        raise _no_fit("there are no successes")
    if np.ptp(rates) <= 4 * np.spacing(mean) or variance == 0:
        raise _no_fit(f"the rates do not vary: all are {mean:.4g}")
    # This is mean * (1 - mean) - variance, in a form that rounding cannot make negative.
    strength = float((rates * (1 - rates)).mean()) / variance
    if strength == 0:
        raise _no_fit("every rate that is not excluded is 0 or 1")
    return mean * strength, (1 - mean) * strength
