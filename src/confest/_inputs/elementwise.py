"""The input rules of the bounds, for any other function of the counts, or of them and a prior."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._inputs.containers import evaluate
from confest._inputs.counts import (
    ASK_FOR_NAN,
    check_counts,
    in_chunks,
    is_invalid,
)
from confest._inputs.numbers import MOST_TRIALS, Floats, as_numbers
from confest._inputs.parameters import check_invalid_option
from confest._inputs.row_priors import checked_shapes

Kernel = Callable[[Floats, Floats], Any]
KernelWithPrior = Callable[[Floats, Floats, Floats, Floats], Any]
_Arrays = Sequence[NDArray[Any]]

_PIECE = 1 << 14  # a formula's temporary arrays then stay in cache


def apply(
    kernel: Kernel, n: Any, x: Any, *, invalid: str = "raise", in_pieces: bool = False
) -> Any:
    """Run a picklable kernel on checked and paired counts, keeping the caller's container.

    The kernel gets two float64 arrays of one shape, with NaN in both where a pair is missing or
    invalid. It must not write to them. With `in_pieces`, they are short and have one dimension.
    """
    check_invalid_option(invalid)
    return evaluate(partial(_on_arrays, kernel, invalid, in_pieces), n, x)


def apply_with_prior(
    kernel: KernelWithPrior,
    n: Any,
    x: Any,
    prior: Any,
    *,
    invalid: str = "raise",
    in_pieces: bool = False,
) -> Any:
    """As `apply`, for a kernel of (n, x, a, b). Either shape may be a number or a container."""
    check_invalid_option(invalid)
    return evaluate(partial(_on_arrays, kernel, invalid, in_pieces), n, x, *checked_shapes(prior))


def _on_arrays(
    kernel: Callable[..., Any], invalid: str, in_pieces: bool, *operands: Any, lazy: bool
) -> Any:
    strict = invalid == "raise" and not lazy
    if not in_pieces:
        return np.asarray(kernel(*usable_rows(*operands, strict=strict)), dtype=np.float64)[()]
    arrays = _as_arrays(*operands)
    result = np.empty(np.broadcast(*arrays).shape)
    flat, start = result.reshape(-1), 0
    for piece in in_chunks(*arrays, size=_PIECE):
        stop = start + len(piece[0])
        flat[start:stop] = kernel(*_usable(piece, arrays if strict else None, ASK_FOR_NAN))
        start = stop
    return result[()]


def usable_counts(
    n: Any, x: Any, *, strict: bool, way_out: str = ASK_FOR_NAN
) -> tuple[Floats, Floats]:
    """Plain arrays as a kernel gets them. An invalid pair is an error if `strict`, else NaN."""
    n, x = usable_rows(n, x, strict=strict, way_out=way_out)
    return n, x


def usable_rows(
    n: Any, x: Any, *prior: Any, strict: bool, way_out: str = ASK_FOR_NAN
) -> list[Floats]:
    """As `usable_counts`, with the two shapes of each row's prior after the counts, if given."""
    arrays = _as_arrays(n, x, *prior)
    return _usable(np.broadcast_arrays(*arrays), arrays if strict else None, way_out)


def _as_arrays(n: Any, x: Any, *prior: Any) -> list[NDArray[Any]]:
    return [as_numbers(n, "n"), as_numbers(x, "x"), *(as_numbers(s, "prior") for s in prior)]


def _usable(arrays: _Arrays, whole: _Arrays | None, way_out: str) -> list[Floats]:
    """An invalid row is an error if `whole` is given, which names its position there."""
    doubles = [array.astype(np.float64, copy=False) for array in arrays]
    n, x, *prior = arrays
    if not n.size or _is_clean(n, x, prior):
        return doubles
    unusable = is_invalid(n, x, *prior)
    if whole and unusable.any():
        check_counts(whole[0], whole[1], way_out=way_out, prior=whole[2:])
    unusable = reduce(np.logical_or, map(np.isnan, doubles), unusable)
    return [np.where(unusable, np.nan, values) for values in doubles]


def _is_clean(n: NDArray[Any], x: NDArray[Any], prior: list[NDArray[Any]]) -> bool:
    """Whether no row is invalid or missing. NaN fails each of these comparisons."""
    counts = (x <= n).all() and x.min() >= 0 and n.max().item() <= MOST_TRIALS
    return bool(counts) and all(shape.min() > 0 and shape.max() < np.inf for shape in prior)
