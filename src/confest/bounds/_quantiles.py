"""From a user's arguments to the kernel's ufuncs, for the bounds of either family."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from confest import _core
from confest._families.binomial import BINOMIAL, UNIFORM
from confest._families.family import PairFamily
from confest._frames.columns import is_masked
from confest._frames.containers import evaluate, is_lazy
from confest._frames.row_priors import checked_shapes, is_one_prior
from confest._inputs.numbers import MOST_TRIALS, Floats, as_numbers
from confest._inputs.parameters import check_alphas, check_invalid_option, checked_if_single

_SCALARS = frozenset({int, float, np.int64, np.float64})
_PAIRS_FOR_A_PLAN = 10_000  # with fewer for each level, solving costs less than planning


def both_ends(
    family: PairFamily,
    n: Any,
    x: Any,
    alpha: Any,
    prior: Iterable[Any],
    invalid: str,
    out: Any,
    where: Any,
) -> tuple[Any, Any]:
    if out is not None and not (isinstance(out, tuple | list) and len(out) == 2):
        raise TypeError("interval has two results; give out=(low, high), a pair of arrays")
    low, high = (None, None) if out is None else out
    shapes, alpha = checked_shapes(prior, family), checked_if_single(alpha)
    # The first result must not overwrite what the second is computed from.
    first = low
    if isinstance(low, np.ndarray) and any(
        _may_view(low, v) for v in (n, x, alpha, where, *shapes)
    ):
        first = low.copy()
    ends = (
        quantile(family, False, True, n, x, alpha, shapes, invalid, first, where),
        quantile(family, True, True, n, x, alpha, shapes, invalid, high, where),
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


def quantile(
    family: PairFamily,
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
    if prior is UNIFORM and family is BINOMIAL:
        one_prior = True
        ufunc = _core.lower_bound if from_above else _core.upper_bound
    else:
        shapes = a, b = checked_shapes(prior, family)
        one_prior = is_one_prior(a, b)
        ufunc = family.planned[from_above]
    check_invalid_option(invalid)
    if not (type(alpha) is float and 0.5 <= alpha <= 1):
        alpha = checked_if_single(alpha)
    # These pairs are valid in both families.
    one_pair = type(n) in _SCALARS and type(x) in _SCALARS and out is None and where is True
    if one_pair and one_prior and type(alpha) is float and 0 <= x <= n <= MOST_TRIALS:
        # The general path costs more than the bound.
        return ufunc(float(n), float(x), (1 - alpha) / 2 if two_sided else alpha, *shapes)
    operands = (n, x, alpha, *(shapes or (1.0, 1.0)))
    # Only an array of levels, or `out`, needs to know.
    lazy = (out is not None or type(alpha) is not float) and any(map(is_lazy, (*operands, where)))
    solved = family.solved[from_above]
    function = partial(_on_arrays, family, ufunc, solved, two_sided, invalid, lazy)
    if out is None:
        return evaluate(function, *operands, *(() if where is True else (where,)))
    if not (isinstance(out, np.ndarray) and out.dtype.kind == "f"):
        raise TypeError("out must be a NumPy array of floats, such as numpy.empty(len(n))")
    if lazy:
        raise TypeError("a lazy result cannot be written to out; leave out= off, or compute first")
    result = evaluate(function, *operands, where, out.view(np.ndarray))
    if is_masked(out):
        masked: Any = out
        masked.mask = np.where(where, np.ma.getmaskarray(result), np.ma.getmaskarray(out))
    return out


def _on_arrays(
    family: PairFamily,
    ufunc: np.ufunc,
    solved: np.ufunc,
    two_sided: bool,
    invalid: str,
    lazy: bool,
    n: Any,
    x: Any,
    alpha: Any,
    a: Any,
    b: Any,
    where: Any = True,
    out: Any = None,
) -> Any:
    n, x = as_numbers(n, family.arguments[0]), as_numbers(x, family.arguments[1])
    unchecked = () if is_one_prior(a, b) else (as_numbers(a, "prior"), as_numbers(b, "prior"))
    shapes = unchecked or (a, b)
    many_levels = False
    if type(alpha) is not float:
        alpha = as_numbers(alpha, "alpha")
        # A lazy chunk cannot tell what the others hold.
        many_levels = check_alphas(alpha) or (lazy and alpha.ndim > 0)
    if two_sided:  # exact, where (1 + alpha) / 2 would round away the digits of a small tail
        alpha = np.subtract(1, alpha, dtype=np.float64) / 2
    if where is not True:
        where = as_numbers(where, "where")
        where = where if where.dtype == bool else (where != 0) & (where == where)
    strict = invalid == "raise"
    if out is not None and strict:
        family.check(n, x, where, prior=unchecked)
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
        run = partial(solved, *operands, out=out, where=where)
    return family.checked_result(run, strict, n, x, where, unchecked)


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
