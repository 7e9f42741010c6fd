"""Credible bounds on a mean rating."""

from functools import partial
from typing import Any

from confest._families.ratings import Ratings, checked_prior_counts, usable_levels
from confest._frames.containers import evaluate
from confest._frames.levels import level_columns
from confest._frames.overloads import Invalid
from confest._inputs.parameters import check_invalid_option, checked_alpha
from confest._inputs.scales import values_of_columns


def lower_bound(
    counts: Any,
    alpha: float = 0.99,
    *,
    values: Any = None,
    prior: Any = None,
    invalid: Invalid = "raise",
) -> Any:
    """The rating that the true mean rating exceeds with probability about `alpha`.

    It is a quantile of the beta distribution that has the mean and variance of the mean rating
    under the Dirichlet posterior. That is exact for two levels, and an approximation for more.

    Parameters
    ----------
    counts : array, table, or list of columns
        How many chose each level: the last axis of an array, or the columns of a pandas, Polars,
        Arrow or Dask table. Counts may be fractional. A missing one gives a missing result.
    alpha : float
        The confidence level, in [0, 1].
    values : sequence of float, optional
        What each column's level is worth, in the columns' order. The default is 1, 2, and so on.
    prior : float or sequence of float, optional
        The ratings added to each level, such as a `DirichletPrior`. The default is one a level.
    invalid : {"raise", "nan"}
        What to do with a negative count, or a row that sums to more than ``2**53``. Lazy inputs
        always give NaN.

    Returns
    -------
    A float64 value for each row, on the scale of `values`. A table gives its own kind of column.

    Examples
    --------
    >>> from confest import ratings
    >>> ratings.lower_bound([[0, 0, 0, 0, 2], [3, 2, 10, 45, 140]]).round(2)
    array([2.27, 4.4 ])
    """
    return _bound(True, counts, alpha, values, prior, invalid)


def upper_bound(
    counts: Any,
    alpha: float = 0.99,
    *,
    values: Any = None,
    prior: Any = None,
    invalid: Invalid = "raise",
) -> Any:
    """The rating that the true mean rating stays below with probability about `alpha`.

    The arguments are those of `lower_bound`.

    Examples
    --------
    >>> from confest import ratings
    >>> print(f"{ratings.upper_bound([30, 8, 2], values=[-1, 0, 1]):.2f}")
    -0.41
    """
    return _bound(False, counts, alpha, values, prior, invalid)


def _bound(lower: bool, counts: Any, alpha: Any, values: Any, prior: Any, invalid: str) -> Any:
    check_invalid_option(invalid)
    columns, names = level_columns(counts)
    values = values_of_columns(values, len(columns), names)
    prior = checked_prior_counts(prior, len(columns))
    function = partial(_on_arrays, lower, checked_alpha(alpha), values, prior, invalid)
    found = evaluate(function, *columns)
    # A column's name would say that these are that level's counts.
    return found.alias("") if names and hasattr(type(found), "alias") else found


def _on_arrays(
    lower: bool,
    alpha: float,
    values: tuple[float, ...],
    prior: tuple[float, ...],
    invalid: str,
    *columns: Any,
    lazy: bool,
) -> Any:
    counts = usable_levels(columns, strict=invalid == "raise" and not lazy)
    return Ratings(values).bound(lower, (counts[0], *counts), prior, alpha)[()]
