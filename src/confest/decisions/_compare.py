"""Is B's rate above A's, and by how much?"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from confest import _core
from confest._frames.overloads import Invalid
from confest._inputs.numbers import MOST_TRIALS, Floats
from confest._inputs.parameters import check_invalid_option, checked_if_single
from confest.decisions._two_pairs import apply_to_two_pairs, given_shapes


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
    prior: Iterable[Any] | None = None,
    priors: Iterable[Iterable[Any]] | None = None,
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
    prior : pair of floats, arrays or columns, optional
        The shapes (a, b) of the beta prior that each rate has, independently of the other. They
        may be from 1e-12 to ``2**53``. The default is centred on the rate of both sides together:
        with s successes and f failures in all, it is (1, (f + 1) / (s + 1)), or
        ((s + 1) / (f + 1), 1) if s is the larger.
    priors : pair of priors, optional
        A's prior and then B's, in place of `prior`.
    interval : bool
        False gives the probability alone, much faster. Both ends are then None.
    invalid : {"raise", "nan"}
        What to do with impossible counts, and a row's prior that is out of range.

    Returns
    -------
    A named tuple (probability, low, high), each in the kind of container that was passed. The
    probability is within 1e-9, and each tail within 1e-6.

    Examples
    --------
    >>> import confest
    >>> probability, low, high = confest.compare(20_000, 92, 20_000, 115, 0.95)
    >>> print(f"{probability:.3f} {low:.4f} {high:.4f}")
    0.945 -0.0003 0.0025
    """
    check_invalid_option(invalid)
    counts = n_a, x_a, n_b, x_b
    row = (*counts, *given_shapes(counts, prior, priors))
    alpha = checked_if_single(alpha)
    if not interval:  # which pairs nothing with alpha
        return Comparison(apply_to_two_pairs(_probability, invalid, 1.0, *row), None, None)
    kernels = (_probability, _low, _high)
    return Comparison(*(apply_to_two_pairs(kernel, invalid, alpha, *row) for kernel in kernels))


def pooled_prior(successes: Floats, failures: Floats) -> tuple[Floats, ...]:
    """Centred on the rate of all sides together, and worth one of the rarer outcome."""
    odds = (successes + 1) / (failures + 1), (failures + 1) / (successes + 1)
    return tuple(np.clip(shape, 1, MOST_TRIALS) for shape in odds)


def _probability(alpha: Floats, *row: Floats) -> Any:
    return _core.probability_of_gain(*_with_one_prior(*row))


def _low(alpha: Floats, *row: Floats) -> Any:
    return _core.least_gain(*_with_one_prior(*row), (1 - alpha) / 2) + 0.0  # never -0.0


def _high(alpha: Floats, *row: Floats) -> Any:
    return 0.0 - _low(alpha, *row[2:4], *row[:2], *row[6:], *row[4:6])


def _with_one_prior(
    n_a: Floats, x_a: Floats, n_b: Floats, x_b: Floats, *shapes: Floats
) -> tuple[Floats, ...]:
    """The kernel's arguments: counts and a shared prior that give the same difference of rates."""
    if len(shapes) == 2:
        return n_a, x_a, n_b, x_b, *shapes
    failed_a, failed_b = n_a - x_a, n_b - x_b
    if not shapes:
        return n_a, x_a, n_b, x_b, *pooled_prior(x_a + x_b, failed_a + failed_b)
    # Each side's prior joins its counts. The kernel takes x from n, which would lose the digits of
    # a few failures among many successes, so there it compares the rates of failure, A's less B's.
    posteriors = np.add((x_a, failed_a, x_b, failed_b), shapes)
    mirrored = posteriors[0] + posteriors[2] > posteriors[1] + posteriors[3]
    a, b, c, d = np.where(mirrored, posteriors[::-1], posteriors)
    first, second = np.minimum(a, c), np.minimum(b, d)
    x_a, x_b = a - first, c - first
    return x_a + (b - second), x_a, x_b + (d - second), x_b, first, second
