"""Credible bounds on a rate, from counts of trials and successes."""

# mypy: disable-error-code="overload-overlap"
# (The first overload that fits decides, and the last takes anything.)

from collections.abc import Iterable
from functools import partial
from typing import Any, TypeAlias, TypedDict, TypeVar, Unpack, overload

import numpy as np

from confest import _core
from confest._inputs.containers import evaluate, is_lazy
from confest._inputs.counts import check_counts
from confest._inputs.kinds import Column, Container, FloatSeries, Invalid, Kind, Scalar, Series
from confest._inputs.numbers import MOST_TRIALS, Floats, as_numbers
from confest._inputs.parameters import (
    LOW_ALPHA,
    check_alphas,
    check_invalid_option,
    checked_if_single,
    checked_prior,
)

__all__ = ["interval", "lower_bound", "upper_bound"]

_End = TypeVar("_End")
_Pair: TypeAlias = tuple[_End, _End]

_UNIFORM = (1, 1)
_SCALARS = frozenset({int, float, np.int64, np.float64})


class _Options(TypedDict, total=False):
    prior: Iterable[float]
    invalid: Invalid


class _OneOut(_Options, total=False):
    out: Floats | None
    where: Any


class _TwoOuts(_Options, total=False):
    out: tuple[Floats, Floats] | None
    where: Any


@overload
def lower_bound(
    n: Scalar, x: Scalar, alpha: Scalar = ..., **kw: Unpack[_Options]
) -> np.float64: ...
@overload
def lower_bound(n: Kind, x: Any, alpha: Any = ..., **kw: Unpack[_OneOut]) -> Kind: ...
@overload
def lower_bound(n: Any, x: Kind, alpha: Any = ..., **kw: Unpack[_OneOut]) -> Kind: ...
@overload
def lower_bound(n: Series, x: Any, alpha: Any = ..., **kw: Unpack[_OneOut]) -> FloatSeries: ...
@overload
def lower_bound(n: Any, x: Series, alpha: Any = ..., **kw: Unpack[_OneOut]) -> FloatSeries: ...
@overload
def lower_bound(n: Column, x: Any, alpha: Any = ..., **kw: Unpack[_OneOut]) -> Any: ...
@overload
def lower_bound(n: Any, x: Column, alpha: Any = ..., **kw: Unpack[_OneOut]) -> Any: ...
@overload
def lower_bound(n: Any, x: Any, alpha: Container, **kw: Unpack[_OneOut]) -> Any: ...
@overload
def lower_bound(n: Any, x: Any, alpha: Any = ..., **kw: Unpack[_OneOut]) -> Floats: ...
def lower_bound(
    n: Any,
    x: Any,
    alpha: Any = 0.99,
    *,
    prior: Iterable[float] = _UNIFORM,
    invalid: Invalid = "raise",
    out: Floats | None = None,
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
        The confidence level, in [0, 1]. statsmodels' ``alpha`` is 1 minus this, so a single
        level of 0.1 or less draws a `UserWarning`.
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


@overload
def upper_bound(
    n: Scalar, x: Scalar, alpha: Scalar = ..., **kw: Unpack[_Options]
) -> np.float64: ...
@overload
def upper_bound(n: Kind, x: Any, alpha: Any = ..., **kw: Unpack[_OneOut]) -> Kind: ...
@overload
def upper_bound(n: Any, x: Kind, alpha: Any = ..., **kw: Unpack[_OneOut]) -> Kind: ...
@overload
def upper_bound(n: Series, x: Any, alpha: Any = ..., **kw: Unpack[_OneOut]) -> FloatSeries: ...
@overload
def upper_bound(n: Any, x: Series, alpha: Any = ..., **kw: Unpack[_OneOut]) -> FloatSeries: ...
@overload
def upper_bound(n: Column, x: Any, alpha: Any = ..., **kw: Unpack[_OneOut]) -> Any: ...
@overload
def upper_bound(n: Any, x: Column, alpha: Any = ..., **kw: Unpack[_OneOut]) -> Any: ...
@overload
def upper_bound(n: Any, x: Any, alpha: Container, **kw: Unpack[_OneOut]) -> Any: ...
@overload
def upper_bound(n: Any, x: Any, alpha: Any = ..., **kw: Unpack[_OneOut]) -> Floats: ...
def upper_bound(
    n: Any,
    x: Any,
    alpha: Any = 0.99,
    *,
    prior: Iterable[float] = _UNIFORM,
    invalid: Invalid = "raise",
    out: Floats | None = None,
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


@overload
def interval(
    n: Scalar, x: Scalar, alpha: Scalar = ..., **kw: Unpack[_Options]
) -> _Pair[np.float64]: ...
@overload
def interval(n: Kind, x: Any, alpha: Any = ..., **kw: Unpack[_TwoOuts]) -> _Pair[Kind]: ...
@overload
def interval(n: Any, x: Kind, alpha: Any = ..., **kw: Unpack[_TwoOuts]) -> _Pair[Kind]: ...
@overload
def interval(n: Series, x: Any, alpha: Any = ..., **kw: Unpack[_TwoOuts]) -> _Pair[FloatSeries]: ...
@overload
def interval(n: Any, x: Series, alpha: Any = ..., **kw: Unpack[_TwoOuts]) -> _Pair[FloatSeries]: ...
@overload
def interval(n: Column, x: Any, alpha: Any = ..., **kw: Unpack[_TwoOuts]) -> _Pair[Any]: ...
@overload
def interval(n: Any, x: Column, alpha: Any = ..., **kw: Unpack[_TwoOuts]) -> _Pair[Any]: ...
@overload
def interval(n: Any, x: Any, alpha: Container, **kw: Unpack[_TwoOuts]) -> _Pair[Any]: ...
@overload
def interval(n: Any, x: Any, alpha: Any = ..., **kw: Unpack[_TwoOuts]) -> _Pair[Floats]: ...
def interval(
    n: Any,
    x: Any,
    alpha: Any = 0.99,
    *,
    prior: Iterable[float] = _UNIFORM,
    invalid: Invalid = "raise",
    out: tuple[Floats, Floats] | None = None,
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
    prior, alpha = checked_prior(prior), checked_if_single(alpha)
    # The first result must not overwrite what the second is computed from.
    first = low
    if isinstance(low, np.ndarray) and any(_may_view(low, v) for v in (n, x, alpha, where)):
        first = low.copy()
    ends = (
        _quantile(False, True, n, x, alpha, prior, invalid, first, where),
        _quantile(True, True, n, x, alpha, prior, invalid, high, where),
    )
    if low is None or first is low:
        return ends
    low[...] = first
    return low, ends[1]


def _may_view(array: Floats, operand: Any) -> bool:
    """Any library's container may wrap the array's memory, or its mask, without saying so."""
    if type(operand) is np.ndarray and type(array) is np.ndarray:
        return np.may_share_memory(operand, array)
    return not isinstance(operand, int | float | np.generic)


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
    if not (type(alpha) is float and LOW_ALPHA < alpha <= 1):
        alpha = checked_if_single(alpha)
        alpha = float(alpha) if isinstance(alpha, float) else alpha
    one_pair = type(n) in _SCALARS and type(x) in _SCALARS and out is None and where is True
    if one_pair and type(alpha) is float and 0 <= x <= n <= MOST_TRIALS:
        # The general path costs more than the bound.
        return ufunc(float(n), float(x), (1 - alpha) / 2 if two_sided else alpha, *shapes)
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
