"""Credible bounds on a rate, from counts of trials and successes."""

# mypy: disable-error-code="overload-overlap"
# (The first overload that fits decides, and the last takes anything.)

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeAlias, TypedDict, TypeVar, Unpack, overload

import numpy as np

from confest import _core
from confest._inputs.containers import evaluate, is_lazy
from confest._inputs.counts import check_counts
from confest._inputs.kinds import (
    Column,
    Container,
    ContainerPrior,
    FloatSeries,
    Invalid,
    Kind,
    Scalar,
    Series,
)
from confest._inputs.numbers import MOST_TRIALS, Floats, as_numbers
from confest._inputs.parameters import (
    LOW_ALPHA,
    check_alphas,
    check_invalid_option,
    checked_if_single,
)
from confest._inputs.row_priors import checked_shapes, is_one_prior

__all__ = ["interval", "lower_bound", "upper_bound"]

_End = TypeVar("_End")
_Pair: TypeAlias = tuple[_End, _End]

_UNIFORM = (1, 1)
_SCALARS = frozenset({int, float, np.int64, np.float64})
_PAIRS_FOR_A_PLAN = 10_000  # with fewer for each level, solving costs less than planning


class _Options(TypedDict, total=False):
    prior: Iterable[float]
    invalid: Invalid


class _Out(TypedDict, total=False):
    invalid: Invalid
    out: Floats | None
    where: Any


class _Outs(TypedDict, total=False):
    invalid: Invalid
    out: tuple[Floats, Floats] | None
    where: Any


class _OneOut(_Out, total=False):
    prior: Iterable[Any]


class _TwoOuts(_Outs, total=False):
    prior: Iterable[Any]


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
def lower_bound(
    n: Any, x: Any, alpha: Any = ..., *, prior: ContainerPrior, **kw: Unpack[_Out]
) -> Any: ...
@overload
def lower_bound(n: Any, x: Any, alpha: Any = ..., **kw: Unpack[_OneOut]) -> Floats: ...
def lower_bound(
    n: Any,
    x: Any,
    alpha: Any = 0.99,
    *,
    prior: Iterable[Any] = _UNIFORM,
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
    prior : pair of floats, arrays or columns
        The shapes (a, b) of a beta prior. The default is uniform. Arrays and columns give each
        row its own prior, and are paired, missing or invalid as the counts are.
    invalid : {"raise", "nan"}
        What to do with ``x > n``, negative or infinite counts, ``n > 2**53``, and a row's prior
        that is not positive and finite. Lazy inputs (Dask collections, Polars expressions) always
        give NaN.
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
    >>> confest.lower_bound(10, 3, prior=([1, 60], [1, 190])).round(3)
    array([0.084, 0.184])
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
def upper_bound(
    n: Any, x: Any, alpha: Any = ..., *, prior: ContainerPrior, **kw: Unpack[_Out]
) -> Any: ...
@overload
def upper_bound(n: Any, x: Any, alpha: Any = ..., **kw: Unpack[_OneOut]) -> Floats: ...
def upper_bound(
    n: Any,
    x: Any,
    alpha: Any = 0.99,
    *,
    prior: Iterable[Any] = _UNIFORM,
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
def interval(
    n: Any, x: Any, alpha: Any = ..., *, prior: ContainerPrior, **kw: Unpack[_Outs]
) -> _Pair[Any]: ...
@overload
def interval(n: Any, x: Any, alpha: Any = ..., **kw: Unpack[_TwoOuts]) -> _Pair[Floats]: ...
def interval(
    n: Any,
    x: Any,
    alpha: Any = 0.99,
    *,
    prior: Iterable[Any] = _UNIFORM,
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
    shapes, alpha = checked_shapes(prior), checked_if_single(alpha)
    # The first result must not overwrite what the second is computed from.
    first = low
    if isinstance(low, np.ndarray) and any(
        _may_view(low, v) for v in (n, x, alpha, where, *shapes)
    ):
        first = low.copy()
    ends = (
        _quantile(False, True, n, x, alpha, shapes, invalid, first, where),
        _quantile(True, True, n, x, alpha, shapes, invalid, high, where),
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
    prior: Iterable[Any],
    invalid: str,
    out: Any,
    where: Any,
) -> Any:
    """The point with probability alpha above or below it; or (1 - alpha) / 2, if two-sided."""
    shapes: tuple[Any, ...] = ()
    if prior is _UNIFORM:
        one_prior = True
        ufunc = _core.lower_bound if from_above else _core.upper_bound
    else:
        shapes = a, b = checked_shapes(prior)
        one_prior = is_one_prior(a, b)
        ufunc = _core.lower_bound_with_prior if from_above else _core.upper_bound_with_prior
    check_invalid_option(invalid)
    if not (type(alpha) is float and LOW_ALPHA < alpha <= 1):
        alpha = checked_if_single(alpha)
        alpha = float(alpha) if isinstance(alpha, float) else alpha
    one_pair = type(n) in _SCALARS and type(x) in _SCALARS and out is None and where is True
    if one_pair and one_prior and type(alpha) is float and 0 <= x <= n <= MOST_TRIALS:
        # The general path costs more than the bound.
        return ufunc(float(n), float(x), (1 - alpha) / 2 if two_sided else alpha, *shapes)
    function = partial(_on_arrays, ufunc, from_above, two_sided, invalid)
    operands = (n, x, alpha, *(shapes or (1.0, 1.0)))
    if out is None:
        return evaluate(function, *operands, *(() if where is True else (where,)))
    if not (isinstance(out, np.ndarray) and out.dtype.kind == "f"):
        raise TypeError("out must be a NumPy array of floats, such as numpy.empty(len(n))")
    if any(map(is_lazy, (*operands, where))):
        raise TypeError("a lazy result cannot be written to out; leave out= off, or compute first")
    result = evaluate(function, *operands, where, out.view(np.ndarray))
    if np.ma.isMaskedArray(out):
        masked: Any = out
        masked.mask = np.where(where, np.ma.getmaskarray(result), np.ma.getmaskarray(out))
    return out


def _on_arrays(
    ufunc: np.ufunc,
    from_above: bool,
    two_sided: bool,
    invalid: str,
    n: Any,
    x: Any,
    alpha: Any,
    a: Any,
    b: Any,
    where: Any = True,
    out: Any = None,
    *,
    lazy: bool,
) -> Any:
    n, x = as_numbers(n, "n"), as_numbers(x, "x")
    unchecked = () if is_one_prior(a, b) else (as_numbers(a, "prior"), as_numbers(b, "prior"))
    shapes = unchecked or (a, b)
    many_levels = False
    if type(alpha) is not float:
        alpha = as_numbers(alpha, "alpha")
        if lazy:
            alpha = np.where((alpha < 0) | (alpha > 1), np.nan, alpha)
        # A lazy chunk cannot tell what the others hold.
        many_levels = check_alphas(alpha) or (lazy and alpha.ndim > 0)
    if two_sided:  # exact, where (1 + alpha) / 2 would round away the digits of a small tail
        alpha = np.subtract(1, alpha, dtype=np.float64) / 2
    if where is not True:
        where = as_numbers(where, "where")
        where = where if where.dtype == bool else (where != 0) & (where == where)
    strict = invalid == "raise" and not lazy
    if out is not None and strict:
        check_counts(n, x, where, prior=unchecked)
    if out is None and where is not True:
        out = np.full(np.broadcast(n, x, alpha, *shapes, where).shape, np.nan)
    # The kernel chooses its route for each run of NumPy's loop, and a call may be cut into many.
    # Choosing here, once, makes equal inputs tie.
    operands = (n, x, alpha, *shapes)
    run: Callable[[], Any]
    if not many_levels:
        run = partial(ufunc, *operands[: ufunc.nin], out=out, where=where)
    elif not lazy and _has_few_levels(operands, out, where):
        run = partial(_level_by_level, ufunc, operands, out, where)
    else:
        solved = _core.solved_lower_bound if from_above else _core.solved_upper_bound
        run = partial(solved, *operands, out=out, where=where)
    # The kernel flags invalid rows as it goes, so valid ones are never scanned twice.
    try:
        with np.errstate(invalid="raise" if strict else "ignore"):
            return run()[()]
    except FloatingPointError:
        pass
    check_counts(n, x, where, prior=unchecked)
    with np.errstate(invalid="ignore"):
        return run()[()]


def _has_few_levels(operands: tuple[Any, ...], out: Any, where: Any) -> bool:
    """Whether each level serves enough pairs for a plan, and may be written before the next."""
    result = np.broadcast(*operands, where, out)
    if result.size < _PAIRS_FOR_A_PLAN * operands[2].size:
        return False
    return out is None or (
        out.shape == result.shape and not any(_may_view(out, v) for v in (*operands, where))
    )


def _level_by_level(ufunc: np.ufunc, operands: tuple[Any, ...], out: Any, where: Any) -> Any:
    if out is None:
        out = np.empty(np.broadcast(*operands).shape)
    levels = (1,) * (out.ndim - operands[2].ndim) + operands[2].shape
    spread = [np.broadcast_to(operand, out.shape) for operand in operands[: ufunc.nin]]
    for level in np.ndindex(levels):
        part = tuple(k if size > 1 else slice(None) for k, size in zip(level, levels, strict=True))
        selected = where is True or np.broadcast_to(where, out.shape)[part]
        ufunc(*(operand[part] for operand in spread), out=out[part], where=selected)
    return out
