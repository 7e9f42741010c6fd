"""Credible bounds on a rate of events."""

from collections.abc import Iterable
from typing import Any

from confest._families.poisson import FLAT, POISSON
from confest._frames.overloads import Invalid
from confest._inputs.numbers import Floats
from confest.bounds._quantiles import both_ends, quantile


def lower_bound(
    exposure: Any,
    events: Any,
    alpha: Any = 0.99,
    *,
    prior: Iterable[Any] = FLAT,
    invalid: Invalid = "raise",
    out: Floats | None = None,
    where: Any = True,
) -> Any:
    """The rate that the true rate exceeds with probability `alpha`, after `events` in `exposure`.

    It is the ``1 - alpha`` quantile of the posterior, Gamma(events + shape, exposure + rate).

    Parameters
    ----------
    exposure, events : numbers, arrays, or pandas, Polars, Arrow, xarray or Dask collections
        The exposure, in any unit, and then the events, which may exceed it. They are paired, and
        may be missing or fractional, as the counts of `confest.lower_bound`.
    alpha : float or array
        The confidence level, in [0, 1].
    prior : pair of floats, arrays or columns
        The (shape, rate) of a gamma prior, such as a `GammaPrior`. The default is flat.
    invalid : {"raise", "nan"}
        What to do with negative or infinite values, events with no exposure, more than ``2**53``
        events, and a row's prior that is out of range. Lazy inputs always give NaN.
    out, where
        As for `confest.lower_bound`.

    Returns
    -------
    float64 values, in the kind of container that was passed. With no exposure and a prior's rate
    of 0, nothing is known: the lower bound is 0, and the upper bound is infinite.

    Examples
    --------
    >>> from confest import exposure
    >>> exposure.lower_bound([0.5, 50], [2, 100]).round(3)
    array([0.872, 1.582])
    """
    return quantile(POISSON, True, False, exposure, events, alpha, prior, invalid, out, where)


def upper_bound(
    exposure: Any,
    events: Any,
    alpha: Any = 0.99,
    *,
    prior: Iterable[Any] = FLAT,
    invalid: Invalid = "raise",
    out: Floats | None = None,
    where: Any = True,
) -> Any:
    """The rate that the true rate stays below with probability `alpha`.

    The arguments are those of `lower_bound`.

    Examples
    --------
    >>> from confest import exposure
    >>> print(f"{exposure.upper_bound(1000, 0, 0.95):.4f}")  # no fault in a thousand hours
    0.0030
    """
    return quantile(POISSON, False, False, exposure, events, alpha, prior, invalid, out, where)


def interval(
    exposure: Any,
    events: Any,
    alpha: Any = 0.99,
    *,
    prior: Iterable[Any] = FLAT,
    invalid: Invalid = "raise",
    out: tuple[Floats, Floats] | None = None,
    where: Any = True,
) -> tuple[Any, Any]:
    """The (low, high) that hold the true rate with probability `alpha`, with equal tails.

    The arguments are those of `lower_bound`, except that `out` is a pair of arrays.

    Examples
    --------
    >>> from confest import exposure
    >>> low, high = exposure.interval(50, 100, 0.95)
    >>> print(f"{low:.2f} {high:.2f}")
    1.65 2.43
    """
    return both_ends(POISSON, exposure, events, alpha, prior, invalid, out, where)
