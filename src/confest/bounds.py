"""Credible bounds on a rate, from counts of trials and successes."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from confest import _core
from confest._inputs.containers import evaluate, is_lazy
from confest._inputs.counts import check_counts
from confest._inputs.numbers import MOST_TRIALS, as_numbers
from confest._inputs.parameters import (
    check_alphas,
    check_invalid_option,
    checked_alpha,
    checked_prior,
    refuse_prior_as_alpha,
)

__all__ = ["interval", "lower_bound", "upper_bound"]

_UNIFORM = (1, 1)
_SCALARS = frozenset({int, float, np.int64, np.float64})


def lower_bound(
    n: Any,
    x: Any,
    alpha: Any = 0.99,
    *,
    prior: Iterable[float] = _UNIFORM,
    invalid: Literal["raise", "nan"] = "raise",
    out: NDArray[np.float64] | None = None,
    where: Any = True,
) -> Any:
    """The rate that the true rate exceeds with probability `alpha`, after `x` successes in `n`.

    It is the ``1 - alpha`` quantile of the posterior, Beta(x + a, n - x + b).

    Parameters
    ----------
    n, x : numbers, arrays, or pandas, Polars, Arrow, xarray or Dask collections
        Trials, then successes: the reverse of SciPy's and statsmodels' order. They may be
        fractional. Labelled inputs are paired by label, and missing entries stay missing.
    alpha : float or array
        The confidence level, in [0, 1]. statsmodels' ``alpha`` is 1 minus this.
    prior : pair of floats
        The shapes (a, b) of a beta prior. The default is uniform.
    invalid : {"raise", "nan"}
        What to do with ``x > n``, negative or infinite counts, and ``n > 2**53``. Lazy inputs
        (Dask collections, Polars expressions) always give NaN.
    out : float64 array, optional
        Where to write the result. Invalid counts raise before anything is written.
    where : bool or array of bool
        Which entries to compute. The others keep their value in `out`, or else are NaN.

    Returns
    -------
    float64 values, in the kind of container that was passed.

    Examples
    --------
    >>> import confest
    >>> confest.lower_bound([1, 100], [1, 95]).round(4)
    array([0.1   , 0.8753])
    """
    return _quantile(True, False, n, x, alpha, prior, invalid, out, where)


def upper_bound(
    n: Any,
    x: Any,
    alpha: Any = 0.99,
    *,
    prior: Iterable[float] = _UNIFORM,
    invalid: Literal["raise", "nan"] = "raise",
    out: NDArray[np.float64] | None = None,
    where: Any = True,
) -> Any:
    """The rate that the true rate stays below with probability `alpha`.

    The arguments are those of `lower_bound`.

    Examples
    --------
    >>> import confest
    >>> print(f"{confest.upper_bound(1000, 0):.5f}")  # no defect in a thousand parts
    0.00459
    """
    return _quantile(False, False, n, x, alpha, prior, invalid, out, where)


def interval(
    n: Any,
    x: Any,
    alpha: Any = 0.99,
    *,
    prior: Iterable[float] = _UNIFORM,
    invalid: Literal["raise", "nan"] = "raise",
    out: tuple[NDArray[np.float64], NDArray[np.float64]] | None = None,
    where: Any = True,
) -> tuple[Any, Any]:
    """The (low, high) that hold the true rate with probability `alpha`, with equal tails.

    The arguments are those of `lower_bound`, except that `out` is a pair of arrays.

    Examples
    --------
    >>> import confest
    >>> low, high = confest.interval(100, 95, 0.95)
    >>> print(f"{low:.3f} {high:.3f}")
    0.888 0.978
    """
    if out is not None and not (isinstance(out, tuple | list) and len(out) == 2):
        raise TypeError("interval has two results; give out=(low, high), a pair of arrays")
    low, high = (None, None) if out is None else out
    if low is not None:
        # The first result must not overwrite what the second is computed from.
        n, x, alpha, where = (
            np.array(value) if type(value) is np.ndarray and np.may_share_memory(value, low)
            else value
            for value in (n, x, alpha, where)
        )  # fmt: skip
    prior = checked_prior(prior)
    return (
        _quantile(False, True, n, x, alpha, prior, invalid, low, where),
        _quantile(True, True, n, x, alpha, prior, invalid, high, where),
    )


def _quantile(
    from_above: bool,
    two_sided: bool,
    n: Any,
    x: Any,
    alpha: Any,
    prior: Iterable[float],
    invalid: str,
    out: Any,
    where: Any,
) -> Any:
    """The point with probability alpha above or below it; or (1 - alpha) / 2, if two-sided."""
    shapes = () if prior is _UNIFORM else checked_prior(prior)
    if shapes:
        ufunc = _core.lower_bound_with_prior if from_above else _core.upper_bound_with_prior
    else:
        ufunc = _core.lower_bound if from_above else _core.upper_bound
    check_invalid_option(invalid)
    if isinstance(alpha, float | int | np.generic | str | None):
        alpha = checked_alpha(alpha)
        one_pair = type(n) in _SCALARS and type(x) in _SCALARS and out is None and where is True
        if one_pair and 0 <= x <= n <= MOST_TRIALS:  # the general path costs more than the bound
            return ufunc(float(n), float(x), (1 - alpha) / 2 if two_sided else alpha, *shapes)
    else:
        refuse_prior_as_alpha(alpha)
    function = partial(_on_arrays, ufunc, shapes, two_sided, invalid)
    if out is None:
        return evaluate(function, n, x, alpha, *(() if where is True else (where,)))
    if not (isinstance(out, np.ndarray) and out.dtype.kind == "f"):
        raise TypeError("out must be a NumPy array of floats, such as numpy.empty(len(n))")
    if any(map(is_lazy, (n, x, alpha, where))):
        raise TypeError("a lazy result cannot be written to out; leave out= off, or compute first")
    result = evaluate(function, n, x, alpha, where, out.view(np.ndarray))
    if np.ma.isMaskedArray(out):
        masked: Any = out
        masked.mask = np.where(where, np.ma.getmaskarray(result), np.ma.getmaskarray(out))
    return out


def _on_arrays(
    ufunc: np.ufunc,
    shapes: tuple[float, ...],
    two_sided: bool,
    invalid: str,
    n: Any,
    x: Any,
    alpha: Any,
    where: Any = True,
    out: Any = None,
    *,
    lazy: bool,
) -> Any:
    n, x = as_numbers(n, "n"), as_numbers(x, "x")
    if type(alpha) is not float:
        alpha = as_numbers(alpha, "alpha")
        if lazy:
            alpha = np.where((alpha < 0) | (alpha > 1), np.nan, alpha)
        check_alphas(alpha)
    if two_sided:  # exact, where (1 + alpha) / 2 would round away the digits of a small tail
        alpha = np.subtract(1, alpha, dtype=np.float64) / 2
    if where is not True:
        where = as_numbers(where, "where")
        where = where if where.dtype == bool else (where != 0) & (where == where)
    strict = invalid == "raise" and not lazy
    if out is not None and strict:
        check_counts(n, x, where)
    if out is None and where is not True:
        out = np.full(np.broadcast(n, x, alpha, where).shape, np.nan)
    # The kernel flags invalid counts as it goes, so valid ones are never scanned twice.
    try:
        with np.errstate(invalid="raise" if strict else "ignore"):
            result = ufunc(n, x, alpha, *shapes, out=out, where=where)
    except FloatingPointError:
        pass
    else:
        return result[()]
    check_counts(n, x, where)
    return _on_arrays(ufunc, shapes, False, "nan", n, x, alpha, where, out, lazy=lazy)
