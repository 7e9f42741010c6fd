"""Which rates are really above or below a threshold, and how many such calls will be wrong."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from confest._families.binomial import BINOMIAL, UNIFORM
from confest._frames.containers import computed, evaluate
from confest._frames.overloads import Invalid
from confest._inputs.numbers import as_numbers
from confest._support.order import best_first
from confest.decisions._compare import compare
from confest.decisions._draws import posterior_draws
from confest.decisions._q_values import running_means
from confest.decisions._tails import tail

__all__ = ["compare", "draw", "probability_above", "probability_below", "q_values"]


def probability_above(
    n: Any, x: Any, rate: Any, *, prior: Iterable[Any] = UNIFORM, invalid: Invalid = "raise"
) -> Any:
    """The probability that the true rate is above `rate`, after `x` successes in `n`.

    It is the upper tail of the posterior, Beta(x + a, n - x + b). A small probability keeps its
    digits, so call `probability_below` in place of subtracting this from 1.

    Parameters
    ----------
    n, x, prior, invalid
        As for `confest.lower_bound`.
    rate : float, array or column
        The threshold, in [0, 1]. An array or column is paired as the counts are.

    Returns
    -------
    float64 values, in the kind of container that was passed.

    Examples
    --------
    >>> import confest
    >>> confest.probability_above([1, 100], [1, 95], 0.9).round(3)
    array([0.19 , 0.946])
    """
    return tail(BINOMIAL, True, n, x, rate, prior, invalid)


def probability_below(
    n: Any, x: Any, rate: Any, *, prior: Iterable[Any] = UNIFORM, invalid: Invalid = "raise"
) -> Any:
    """The probability that the true rate is below `rate`.

    The arguments are those of `probability_above`.

    Examples
    --------
    >>> import confest
    >>> print(f"{confest.probability_below(99, 99, 0.1):.3g}")
    1e-100
    """
    return tail(BINOMIAL, False, n, x, rate, prior, invalid)


def draw(
    n: Any,
    x: Any,
    *,
    prior: Iterable[Any] = UNIFORM,
    size: int | Sequence[int] | None = None,
    rng: "np.random.Generator | int | None" = None,
    invalid: Invalid = "raise",
) -> Any:
    """A random rate from each row's posterior, Beta(x + a, n - x + b).

    Parameters
    ----------
    n, x, prior, invalid
        As for `confest.lower_bound`. A Dask collection is computed, and a Polars expression is
        refused.
    size : int or tuple of int, optional
        The shape of the result, as in NumPy: ``(1000, len(n))`` gives 1000 draws of each row.
    rng : numpy.random.Generator or int, optional
        A generator, or a seed. Without one, every call gives new draws.

    Returns
    -------
    float64 values, in the kind of container that was passed. With `size`, a NumPy array.

    Examples
    --------
    >>> import confest
    >>> rates = confest.draw([10, 1000], [3, 300], size=(100_000, 2), rng=0)
    >>> rates.std(axis=0).round(2)
    array([0.13, 0.01])
    """
    return posterior_draws(BINOMIAL, n, x, prior, size, rng, invalid)


def q_values(error_probabilities: Any) -> Any:
    """For each row, the mean of the error probabilities that are no larger than its own.

    Among the rows with a q-value of 0.05 or less, at most 5% are expected to be wrong calls. That
    holds as far as the prior does, so fit one: the uniform prior fails for rare outcomes.

    Parameters
    ----------
    error_probabilities : array or column
        The probability that each row's call is wrong. To find rates above a threshold, pass
        `probability_below` it. These are not p-values. All entries of a table or array are one
        family, and a Dask collection is computed.

    Returns
    -------
    float64 values, in the kind of container that was passed. Ties share a q-value. Missing entries
    stay missing, and count for nothing.

    Examples
    --------
    >>> import confest
    >>> confest.q_values([0.2, 0.01, None, 0.03])
    array([0.08, 0.01,  nan, 0.02])
    """
    return evaluate(_q_values, *computed(error_probabilities))


def _q_values(given: Any) -> Any:
    array = as_numbers(given, "error_probabilities")
    errors = array.astype(np.float64, copy=False).ravel()
    if (strays := errors[(errors < 0) | (errors > 1)]).size:
        raise ValueError(f"error_probabilities holds {strays[0]}; give probabilities, from 0 to 1")
    order = best_first(-errors)[: np.count_nonzero(errors == errors)]
    rising = errors[order]
    ends = np.flatnonzero(np.diff(rising, append=np.inf)) + 1  # of each run of ties
    values, ties = rising[ends - 1], np.diff(ends, prepend=0)
    found = np.full(errors.size, np.nan)
    found[order] = running_means(values, ties).repeat(ties)
    return found.reshape(array.shape)[()]
