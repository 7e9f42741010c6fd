"""The bounds inside `numba.njit`. Only Numba imports this, through the entry point.

Compiled code calls `cython_api` where it can. The rest goes to the Python function, so that
errors, broadcasting and arrays of levels have one definition.
"""

# mypy: disable-error-code="untyped-decorator, no-untyped-call, attr-defined"

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite.binding import add_symbol
from numba import objmode, types
from numba.core.errors import TypingError
from numba.core.targetconfig import ConfigStack
from numba.extending import get_cython_function_address, overload, register_jitable

from confest._inputs.numbers import MOST_TRIALS
from confest.bounds import interval, lower_bound, upper_bound

# How an attempt in compiled code ended, from best to worst.
_DONE, _INVALID_ENTRIES, _NEEDS_PYTHON = range(3)
_CHUNK = 1 << 13  # converted counts stay in cache
_REAL, _REALS = types.float64, types.voidptr
_NUMBERS = (types.Integer, types.Float, types.Boolean)
# A caller's fastmath would otherwise be inherited, and remove the tests for NaN.
_EXACT: Any = {"fastmath": False}


def register() -> None:
    """The entry point. Importing the module has done the work."""


def _externals(suffix: str, signature: Any) -> list[Any]:
    """By name, not by address, so that compiled code can be cached."""
    found = []
    for name in f"lower_bound{suffix}", f"upper_bound{suffix}":
        add_symbol(f"confest_{name}", get_cython_function_address("confest.cython_api", name))
        found.append(types.ExternalFunction(f"confest_{name}", signature))
    return found


_lower_one, _upper_one = _externals("_with_prior", _REAL(*[_REAL] * 5))
_lower_many, _upper_many = _externals(
    "_array_with_prior", types.intc(_REALS, _REALS, _REAL, _REAL, _REAL, _REALS, types.intp)
)
_lower_rows, _upper_rows = _externals(
    "_array_with_row_priors", types.intc(_REALS, _REALS, _REAL, _REALS, _REALS, _REALS, types.intp)
)


def _compiled(choose: Callable[..., Any]) -> Any:
    """A function for compiled code alone, whose body `choose` picks from the arguments' types."""
    return overload(choose, jit_options=_EXACT, strict=False)(choose)


def _is_array(kind: Any) -> bool:
    return isinstance(kind, types.Array)


@_compiled
def _as_real(value: Any, is_count: Any) -> Any:
    if not isinstance(value, types.Integer):
        return lambda value, is_count: np.float64(value)
    # Converting would round 2**53 + 1 into range. A negative integer is as invalid.
    most = np.uint64(MOST_TRIALS)
    return lambda value, is_count: (
        np.inf if is_count and np.uint64(value) > most else np.float64(value)
    )


@_compiled
def _flat(values: Any) -> Any:
    if _is_array(values) and values.ndim > 1:
        return lambda values: values.ravel()
    return lambda values: values


@_compiled
def _packed(values: Any, is_count: Any, start: Any, count: Any, buffer: Any) -> Any:
    """A chunk of a number or a flat array as contiguous doubles, in place if it is that already."""

    def repeat(values: Any, is_count: bool, start: int, count: int, buffer: Any) -> Any:
        for k in range(0 if start else count):
            buffer[k] = _as_real(values, is_count)
        return buffer

    def convert(values: Any, is_count: bool, start: int, count: int, buffer: Any) -> Any:
        chunk = values[start:]
        for k in range(count):
            buffer[k] = _as_real(chunk[k], is_count)
        return buffer

    if not _is_array(values):
        return repeat
    if values.dtype == _REAL and values.layout == "C" and values.aligned:
        return lambda values, is_count, start, count, buffer: values[start:]
    return convert


@_compiled
def _fits(values: Any, shape: Any) -> Any:
    if _is_array(values):
        return lambda values, shape: values.shape == shape
    return lambda values, shape: True


@register_jitable(**_EXACT)
def _is_prior(a: Any, b: Any) -> Any:
    return 0 < a < np.inf and 0 < b < np.inf


@_compiled
def _run_chunk(
    lower: Any, n: Any, x: Any, level: Any, a: Any, b: Any, start: Any, out: Any, buffers: Any
) -> Any:
    def one_prior(
        lower: bool,
        n: Any,
        x: Any,
        level: float,
        a: Any,
        b: Any,
        start: int,
        out: Any,
        buffers: Any,
    ) -> Any:
        if not _is_prior(a, b):
            return _NEEDS_PYTHON
        given = (n.ctypes, x.ctypes, level, np.float64(a), np.float64(b), out.ctypes, len(out))
        return _lower_many(*given) if lower else _upper_many(*given)

    def row_priors(
        lower: bool,
        n: Any,
        x: Any,
        level: float,
        a: Any,
        b: Any,
        start: int,
        out: Any,
        buffers: Any,
    ) -> Any:
        first = _packed(a, False, start, len(out), buffers[2])
        second = _packed(b, False, start, len(out), buffers[3])
        given = (n.ctypes, x.ctypes, level, first.ctypes, second.ctypes, out.ctypes, len(out))
        return _lower_rows(*given) if lower else _upper_rows(*given)

    return row_priors if _is_array(a) or _is_array(b) else one_prior


@_compiled
def _attempt(lower: Any, two_sided: Any, n: Any, x: Any, alpha: Any, a: Any, b: Any) -> Any:
    """One bound, and how the attempt ended."""

    def numbers(lower: bool, two_sided: bool, n: Any, x: Any, alpha: Any, a: Any, b: Any) -> Any:
        if not (0.5 <= alpha <= 1 and _is_prior(a, b)):
            return np.nan, _NEEDS_PYTHON
        level = (1 - np.float64(alpha)) / 2 if two_sided else np.float64(alpha)
        given = (_as_real(n, True), _as_real(x, True), level, np.float64(a), np.float64(b))
        bound = _lower_one(*given) if lower else _upper_one(*given)
        return bound, _INVALID_ENTRIES if bound != bound and n == n and x == x else _DONE

    def arrays(lower: bool, two_sided: bool, n: Any, x: Any, alpha: Any, a: Any, b: Any) -> Any:
        shape = (n, x, a, b)[leading].shape
        bounds = np.empty(shape)
        same_shape = _fits(n, shape) and _fits(x, shape) and _fits(a, shape) and _fits(b, shape)
        if not (same_shape and 0.5 <= alpha <= 1 and bounds.size):
            return bounds, _NEEDS_PYTHON
        level = (1 - np.float64(alpha)) / 2 if two_sided else np.float64(alpha)
        all_n, all_x, all_a, all_b, out = _flat(n), _flat(x), _flat(a), _flat(b), _flat(bounds)
        buffers = np.empty((4, min(len(out), _CHUNK)))
        worst = _DONE
        for start in range(0, len(out), _CHUNK):
            part = out[start : start + _CHUNK]
            trials = _packed(all_n, True, start, len(part), buffers[0])
            successes = _packed(all_x, True, start, len(part), buffers[1])
            ended = _run_chunk(lower, trials, successes, level, all_a, all_b, start, part, buffers)
            worst = max(worst, ended)
        return bounds, worst

    ranks = {kind.ndim for kind in (n, x, alpha, a, b) if _is_array(kind)}
    if not ranks:
        return numbers
    if len(ranks) == 1 and 0 not in ranks and not _is_array(alpha):
        leading = [_is_array(kind) for kind in (n, x, a, b)].index(True)
        return arrays
    empty = (0,) * max(ranks)
    if empty:
        return lambda lower, two_sided, n, x, alpha, a, b: (np.empty(empty), _NEEDS_PYTHON)
    return lambda lower, two_sided, n, x, alpha, a, b: (np.nan, _NEEDS_PYTHON)


def _result_type(n: Any, x: Any, alpha: Any, prior: Any) -> Any:
    """An argument that was left out arrives as its default, or as `Omitted`."""
    kinds = [n, x, alpha]
    if not isinstance(prior, tuple | types.Omitted):
        if not (isinstance(prior, types.BaseTuple) and len(prior) == 2):
            raise TypingError(f"prior is {prior}; give a tuple (a, b) of numbers or arrays")
        kinds += prior.types
    for kind in kinds:
        if not isinstance(
            kind.dtype if _is_array(kind) else kind, (*_NUMBERS, float, types.Omitted)
        ):
            raise TypingError(f"confest takes real numbers and NumPy arrays of them, not {kind}")
    rank = max(kind.ndim if _is_array(kind) else 0 for kind in kinds)
    return types.Array(_REAL, rank, "C") if rank else _REAL


def _is_parallel(invalid: Any) -> bool:
    """Whether the caller may be a prange loop, which loses exceptions and leaves results unset."""
    flags = ConfigStack.top_or_none()
    parallel = flags is not None and flags.auto_parallel.enabled
    if parallel and getattr(invalid, "literal_value", None) != "nan":
        raise TypingError(
            "with parallel=True, Numba can lose the error for invalid counts and return garbage; "
            "write invalid='nan' in the call"
        )
    return parallel


def _in_c_order(result: Any) -> Any:
    return (
        tuple(map(_in_c_order, result))
        if type(result) is tuple
        else np.asarray(result, order="C")[()]
    )


def _overload(function: Any) -> None:
    lower, two_sided = function is lower_bound, function is interval

    @overload(function, jit_options=_EXACT, strict=False, prefer_literal=True)
    def choose(
        n: Any, x: Any, alpha: Any = 0.99, prior: Any = (1, 1), invalid: Any = "raise"
    ) -> Any:
        end = _result_type(n, x, alpha, prior)
        result_type = types.UniTuple(end, 2) if two_sided else end
        never_raises = _is_parallel(invalid) and not any(
            map(_is_array, (n, x, alpha, *getattr(prior, "types", ())))
        )

        def call(
            n: Any, x: Any, alpha: Any = 0.99, prior: Any = (1, 1), invalid: Any = "raise"
        ) -> Any:
            a, b = prior
            first, ended = _attempt(lower, two_sided, n, x, alpha, a, b)
            if (
                never_raises
                or (invalid == "raise" and ended == _DONE)
                or (invalid == "nan" and ended != _NEEDS_PYTHON)
            ):
                if two_sided:
                    return first, _attempt(True, True, n, x, alpha, a, b)[0]
                return first
            with objmode(result=result_type):
                result = _in_c_order(function(n, x, alpha, prior=(a, b), invalid=invalid))
            return result

        # Cached code is linked by name, so the three functions must not share one.
        call.__qualname__ = function.__name__
        return call


for _function in lower_bound, upper_bound, interval:
    _overload(_function)
