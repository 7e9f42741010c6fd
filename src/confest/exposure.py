"""Rates of events in an exposure, such as faults an hour or deaths against expected deaths."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeVar, cast

import numpy as np

from confest._families.poisson import FLAT, POISSON
from confest._frames.overloads import Invalid
from confest._inputs.numbers import Floats
from confest.bounds._quantiles import both_ends, quantile
from confest.decisions._draws import posterior_draws
from confest.decisions._tails import tail
from confest.priors import GammaPrior, PriorModel
from confest.ranking._count_columns import Pair
from confest.ranking._job import Score
from confest.ranking._options import Rate, Skip, checked_job
from confest.ranking._routes import rank_table

__all__ = [
    "GammaPrior",
    "draw",
    "interval",
    "lower_bound",
    "probability_above",
    "probability_below",
    "rank",
    "upper_bound",
]

_Frame = TypeVar("_Frame")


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
        The confidence level, from 0.5 to 1.
    prior : pair of floats, arrays or columns
        The (shape, rate) of a gamma prior, such as a `GammaPrior`. The default is flat.
    invalid : {"raise", "nan"}
        What to do with negative or infinite values, events with no exposure, more than ``2**53``
        events, and a row's prior that is out of range.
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


def draw(
    exposure: Any,
    events: Any,
    *,
    prior: Iterable[Any] = FLAT,
    size: int | Sequence[int] | None = None,
    rng: "np.random.Generator | int | None" = None,
    invalid: Invalid = "raise",
) -> Any:
    """A random rate from each row's posterior, Gamma(events + shape, exposure + rate).

    Parameters
    ----------
    exposure, events, prior, invalid
        As for `lower_bound`.
    size, rng
        As for `confest.draw`, which also says what becomes of lazy inputs.

    Returns
    -------
    float64 values, in the kind of container that was passed. With `size`, a NumPy array. With no
    exposure and a prior's rate of 0, nothing is known, and the result is NaN.

    Examples
    --------
    >>> from confest import exposure
    >>> print(exposure.draw(50, 99, size=100_000, rng=0).mean().round(2))
    2.0
    """
    return posterior_draws(POISSON, exposure, events, prior, size, rng, invalid)


def rank(
    frame: _Frame,
    exposure: str,
    events: str,
    by: str | Sequence[str] | None = None,
    *,
    top: int | None = None,
    score: Score | None = None,
    alpha: float = 0.99,
    above: Rate | None = None,
    below: Rate | None = None,
    ranks: bool = False,
    seed: int | np.random.Generator | None = None,
    cluster: str | Sequence[str] | None = None,
    prior: tuple[float | str, float | str] | Literal["fit"] | PriorModel | None = None,
    within: str | Sequence[str] | None = None,
    adjust: str | Sequence[str] | None = None,
    ascending: bool = False,
    details: bool = False,
    invalid: Skip = "raise",
) -> _Frame:
    """Sort a table by a bound on each row's rate of events, highest first.

    The tables, the result and the other options are those of `confest.rank`.

    Parameters
    ----------
    exposure, events : str
        The columns that hold them.
    prior : pair of float or str, "fit" or PriorModel, optional
        The (shape, rate) of a gamma prior, each a number or a column's name. By default it is
        fitted to the rows that are ranked, or flat if they have no event at all. ``details``
        shows it as ``prior_a`` and ``prior_b``. A `confest.PriorModel` gives each row its own.

    Examples
    --------
    >>> import pandas as pd
    >>> from confest import exposure
    >>> pumps = pd.DataFrame({"pump": ["a", "b"], "hours": [0.5, 50], "faults": [2, 100]})
    >>> exposure.rank(pumps, exposure="hours", events="faults").round(3)
      pump  hours  faults  score
    1    b   50.0     100  1.566
    0    a    0.5       2  0.367
    """
    job = checked_job(
        POISSON,
        Pair(POISSON, exposure, events),
        by=by,
        top=top,
        score=score,
        alpha=alpha,
        above=above,
        below=below,
        ranks=ranks,
        seed=seed,
        cluster=cluster,
        prior=prior,
        within=within,
        adjust=adjust,
        ascending=ascending,
        details=details,
        invalid=invalid,
    )
    return cast(_Frame, rank_table(frame, job))
