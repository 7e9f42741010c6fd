"""Priors, given or fitted to the counts at hand."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from confest._families.binomial import BINOMIAL, MAX_STRENGTH, TrialsSummary, most_likely_shapes
from confest._frames.pairing import paired_counts
from confest._inputs.numbers import Floats, as_float
from confest.priors._dirichlet import DirichletPrior
from confest.priors._gamma import GammaPrior
from confest.priors._model import PriorModel, without_terms

__all__ = ["LOW_FREQUENCY_RATES", "BetaPrior", "DirichletPrior", "GammaPrior", "PriorModel"]

LOW_FREQUENCY_RATES: tuple[float, ...] = tuple(
    sorted({x / n for n in range(1, 6) for x in range(n + 1)})
)
"""The rates that five trials or fewer can give, which Kikuchi et al. leave out of their fit."""

_REMEDY = "choose a prior yourself, such as the uniform (1, 1)"
# Fractional counts can give a rate so near 0 that the shape to match it would underflow.
_NEGLIGIBLE_RATE = 1e-100


class NoFitError(ValueError):
    """The counts are valid, but no prior of the family fits them."""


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
            "likelihood" maximises the beta-binomial likelihood. "moments" matches the mean and
            variance of the observed rates ``x / n``, as Kikuchi et al. do. It counts sampling
            noise as spread, so its prior is too wide where ``n`` is small.
        exclude : iterable of float
            Observed rates that "moments" leaves out. The paper's choice is
            ``confest.priors.LOW_FREQUENCY_RATES``.

        Returns
        -------
        BetaPrior

        Raises
        ------
        ValueError
            If a count is invalid, or if no prior fits: there are no successes or no failures,
            every rate is 0 or 1, or the rates differ no more than chance would make them.

        Examples
        --------
        >>> import confest
        >>> prior = confest.BetaPrior.fit([20, 35, 50, 8, 0], [2, 14, 9, 5, 0])
        >>> round(prior.a, 2), round(prior.b, 2)
        (2.87, 6.78)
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
            return cls._fit_parts([(n, x)])
        _require_a_spread(TrialsSummary([(n, x)]))
        return cls(*_by_moments(x[n > 0] / n[n > 0], excluded))

    @classmethod
    def _fit_parts(cls, parts: Iterable[Sequence[Floats]]) -> Self:
        """`fit`, for valid (n, x) that come a part at a time."""
        rows = TrialsSummary(parts)
        _require_a_spread(rows)
        try:
            return cls(*_by_likelihood(rows))
        except ValueError as error:  # so that a caller can tell it from a failure to read a part
            raise NoFitError(*error.args) from None


def fit_or_model(n: Floats, x: Floats) -> BetaPrior:
    """`BetaPrior.fit`, or ``PriorModel()``'s prior for a new row where that has no answer.

    The counts are valid already, and hold both a success and a failure.
    """
    try:
        return BetaPrior.fit(n, x)
    except ValueError:
        return BetaPrior(*without_terms(n, x))


def _checked_rates(exclude: Iterable[float]) -> Floats:
    if isinstance(exclude, str) or not isinstance(exclude, Iterable):
        raise TypeError(f"exclude is {exclude!r}; give a list of rates, such as [0, 1/2, 1]")
    rates = np.array([as_float(rate, "exclude") for rate in exclude])
    outside = rates[~((rates >= 0) & (rates <= 1))]
    if outside.size:
        raise ValueError(f"exclude holds {outside[0]}; give rates from 0 to 1")
    return rates


def _no_fit(cause: str, remedy: str = _REMEDY) -> ValueError:
    return NoFitError(f"no beta prior fits: {cause}; {remedy}")


def _require_two_rows(rows: int, which: str) -> None:
    if rows < 2:
        raise _no_fit(f"a spread takes at least two rows {which}, and the data has {rows}")


def _require_a_spread(rows: TrialsSummary) -> None:
    _require_two_rows(rows.rows, "with trials")
    trials, successes, failures = rows.sums
    negligible = _NEGLIGIBLE_RATE * max(trials, 1)
    if successes <= negligible:
        raise _no_fit("there are no successes, so every rate looks like 0")
    if failures <= negligible:
        raise _no_fit("there are no failures, so every rate looks like 1")
    if not rows.has_mixed_row:
        raise _no_fit(
            "every observed rate is 0 or 1",
            f"if a row is a single trial, sum the rows of each item first, or else {_REMEDY}",
        )


def _by_moments(rates: Floats, excluded: Floats) -> tuple[float, float]:
    for rate in excluded:
        # Weighted counts, such as 0.1 of 0.3, miss the rate they stand for by a rounding.
        rates = rates[np.abs(rates - rate) > 4 * np.spacing(rate)]
    _require_two_rows(rates.size, "whose rates are not excluded")
    mean, variance = float(rates.mean()), float(rates.var())
    if np.ptp(rates) <= 4 * np.spacing(mean) or variance == 0:
        raise _no_fit(f"the rates do not vary: all are {mean:.4g}")
    # This is mean * (1 - mean) - variance, in a form that rounding cannot make negative.
    strength = float((rates * (1 - rates)).mean()) / variance
    if strength == 0:
        raise _no_fit("every rate that is not excluded is 0 or 1")
    return mean * strength, (1 - mean) * strength


def _by_likelihood(rows: TrialsSummary) -> tuple[float, float]:
    a, b = most_likely_shapes(rows)
    if a == np.inf and rows.most_trials > MAX_STRENGTH / 100:  # such rows can show a finer spread
        raise _no_fit(
            f"the rates differ so little that a + b would be above {MAX_STRENGTH:.0e}, the limit "
            "(no overdispersion that the fit can measure)"
        )
    if a == np.inf:
        raise _no_fit(
            "the rates differ no more than chance would make them (no overdispersion), so one "
            f"rate of {rows.sums[1] / rows.sums[0]:.4g} explains every row"
        )
    if a == 0:
        raise _no_fit("the rates lie too near 0 and 1")
    return a, b
