"""The probability that a rate of events is on one side of a threshold."""

from collections.abc import Iterable
from typing import Any

from confest._families.poisson import POISSON
from confest._frames.overloads import Invalid
from confest.decisions._tails import tail
from confest.exposure._bounds import FLAT


def probability_above(
    exposure: Any,
    events: Any,
    rate: Any,
    *,
    prior: Iterable[Any] = FLAT,
    invalid: Invalid = "raise",
) -> Any:
    """The probability that the true rate is above `rate`, after `events` in `exposure`.

    Parameters
    ----------
    exposure, events, prior, invalid
        As for `lower_bound`.
    rate : float, array or column
        The threshold, 0 or more, in events for a unit of exposure.

    Returns
    -------
    float64 values, in the kind of container that was passed. With no exposure and a prior's rate
    of 0, nothing is known, and the result is NaN.

    Examples
    --------
    >>> from confest import exposure
    >>> exposure.probability_above([0.5, 50], [2, 100], 2.5).round(3)
    array([0.868, 0.012])
    """
    return tail(POISSON, True, exposure, events, rate, prior, invalid)


def probability_below(
    exposure: Any,
    events: Any,
    rate: Any,
    *,
    prior: Iterable[Any] = FLAT,
    invalid: Invalid = "raise",
) -> Any:
    """The probability that the true rate is below `rate`.

    The arguments are those of `probability_above`.

    Examples
    --------
    >>> from confest import exposure
    >>> print(f"{exposure.probability_below(1000, 0, 0.003):.3f}")  # no fault in a thousand hours
    0.950
    """
    return tail(POISSON, False, exposure, events, rate, prior, invalid)
