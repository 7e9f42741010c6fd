"""Credible bounds on a rate, from counts of trials and successes."""

# mypy: disable-error-code="overload-overlap"
# (The first overload that fits decides, and the last takes anything.)

from collections.abc import Iterable
from typing import Any, TypeAlias, TypedDict, TypeVar, Unpack, overload

import numpy as np

from confest._families.binomial import BINOMIAL, UNIFORM
from confest._frames.overloads import (
    Column,
    Container,
    ContainerPrior,
    FloatSeries,
    Invalid,
    Kind,
    Scalar,
    Series,
)
from confest._inputs.numbers import Floats
from confest.bounds._quantiles import both_ends, quantile

__all__ = ["interval", "lower_bound", "upper_bound"]

_End = TypeVar("_End")
_Pair: TypeAlias = tuple[_End, _End]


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
    prior: Iterable[Any] = UNIFORM,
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
        The confidence level, from 0.5 to 1. statsmodels' ``alpha`` is 1 minus this.
    prior : pair of floats, arrays or columns
        The shapes (a, b) of a beta prior. The default is uniform. Arrays and columns give each
        row its own prior, and are paired, missing or invalid as the counts are.
    invalid : {"raise", "nan"}
        What to do with ``x > n``, negative or infinite counts, ``n > 2**53``, and a row's prior
        that is not positive and finite. Lazy inputs (Dask collections, Polars expressions) raise
        when they are computed.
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
    return quantile(BINOMIAL, True, False, n, x, alpha, prior, invalid, out, where)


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
    prior: Iterable[Any] = UNIFORM,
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
    return quantile(BINOMIAL, False, False, n, x, alpha, prior, invalid, out, where)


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
    prior: Iterable[Any] = UNIFORM,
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
    return both_ends(BINOMIAL, n, x, alpha, prior, invalid, out, where)
