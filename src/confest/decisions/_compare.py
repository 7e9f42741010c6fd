"""Is B's rate above A's, and by how much?"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from confest import _core
from confest._frames.overloads import Invalid
from confest._inputs.numbers import Floats
from confest._inputs.parameters import check_invalid_option, checked_if_single
from confest.decisions._two_pairs import apply_to_two_pairs, checked_shared_prior


class Comparison(NamedTuple):
    """The probability that B's rate is above A's, and an interval for B's rate less A's."""

    probability: Any
    low: Any
    high: Any


def compare(
    n_a: Any,
    x_a: Any,
    n_b: Any,
    x_b: Any,
    alpha: Any = 0.99,
    *,
    prior: Iterable[Any] = (1, 1),
    interval: bool = True,
    invalid: Invalid = "raise",
) -> Comparison:
    """The probability that B's rate is above A's, and an interval for the difference, B - A.

    Parameters
    ----------
    n_a, x_a, n_b, x_b : numbers, arrays, or pandas, Polars, Arrow, xarray or Dask collections
        Trials and successes of A, then of B. They are paired, and may be missing or fractional,
        as the counts of `lower_bound`.
    alpha : float or array
        The probability that the interval holds the difference; its two tails are equal.
    prior : pair of floats, arrays or columns
        The shapes (a, b) of the beta prior that each rate has, independently of the other. They
        may be from 1e-12 to ``2**53``.
    interval : bool
        False gives the probability alone, much faster. Both ends are then None.
    invalid : {"raise", "nan"}
        What to do with impossible counts, and a row's prior that is out of range. Lazy inputs
        always give NaN.

    Returns
    -------
    A named tuple (probability, low, high), each in the kind of container that was passed. The
    probability is within 1e-9, and each tail within 1e-6.

    Examples
    --------
    >>> import confest
    >>> probability, low, high = confest.compare(20_000, 92, 20_000, 115, 0.95)
    >>> print(f"{probability:.3f} {low:.4f} {high:.4f}")
    0.945 -0.0003 0.0026
    """
    check_invalid_option(invalid)
    row = (n_a, x_a, n_b, x_b, *checked_shared_prior(prior))
    alpha = checked_if_single(alpha)
    if not interval:
        return Comparison(apply_to_two_pairs(_probability, invalid, *row), None, None)
    kernels = (_probability, _low, _high)
    return Comparison(*(apply_to_two_pairs(kernel, invalid, *row, alpha) for kernel in kernels))


def _probability(*row: Floats) -> Any:
    return _core.probability_of_gain(*row[:6])


def _low(*row: Floats) -> Any:
    return _core.least_gain(*row[:6], (1 - row[6]) / 2) + 0.0  # never -0.0


def _high(*row: Floats) -> Any:
    return 0.0 - _low(*row[2:4], *row[:2], *row[4:])
