"""The input rules of the bounds, for a function of two pairs of counts that share a prior."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._families.binomial import invalid_pair, is_invalid
from confest._frames.containers import evaluate
from confest._frames.row_priors import checked_shapes, is_one_prior
from confest._inputs.counts import ASK_FOR_NAN, first_row, in_chunks, invalid_row, unless_missing
from confest._inputs.numbers import MOST_TRIALS, as_numbers
from confest._inputs.parameters import check_alphas

_NAMES = ("n_a", "x_a", "n_b", "x_b", "prior", "prior", "alpha")
_LEAST_SHAPE = 1e-12
_SHAPE_RANGE = "to compare rates, both shapes must be from 1e-12 to 2**53"
_PIECE = 1 << 11  # Ctrl-C is seen between pieces


def checked_shared_prior(prior: Any) -> tuple[Any, Any]:
    """As `checked_shapes`, within the range that a comparison takes."""
    a, b = checked_shapes(prior)
    if is_one_prior(a, b) and not _LEAST_SHAPE <= min(a, b) <= max(a, b) <= MOST_TRIALS:
        raise ValueError(f"prior is ({a}, {b}); {_SHAPE_RANGE}")
    return a, b


def apply_to_two_pairs(kernel: Callable[..., Any], invalid: str, *operands: Any) -> Any:
    """Run a picklable kernel on (n_a, x_a, n_b, x_b, a, b), and on alpha if that follows.

    It gets short float64 arrays, all NaN where a row is invalid. The result keeps the container.
    """
    return evaluate(partial(_on_arrays, kernel, invalid), *operands)


def _on_arrays(kernel: Callable[..., Any], invalid: str, *operands: Any, lazy: bool) -> Any:
    arrays = list(map(as_numbers, operands, _NAMES))
    if len(arrays) == len(_NAMES):
        if lazy:
            arrays[-1] = np.where((arrays[-1] < 0) | (arrays[-1] > 1), np.nan, arrays[-1])
        check_alphas(arrays[-1])
    result = np.empty(np.broadcast(*arrays).shape)
    flat, start = result.reshape(-1), 0
    if invalid == "raise" and not lazy:
        _check(*arrays[:6])
    for piece in in_chunks(*arrays, size=_PIECE):
        doubles = [values.astype(np.float64, copy=False) for values in piece]
        if (unusable := _is_invalid(*piece[:6])).any():
            doubles = [np.where(unusable, np.nan, values) for values in doubles]
        flat[start : start + len(unusable)] = kernel(*doubles)
        start += len(unusable)
    return result[()]


def _is_invalid(*row: NDArray[Any]) -> NDArray[np.bool_]:
    found = [is_invalid(*row[:2]), is_invalid(*row[2:4])]
    found += [
        (shape < np.float64(_LEAST_SHAPE)) | (shape > np.int64(MOST_TRIALS)) for shape in row[4:]
    ]
    return unless_missing(reduce(np.logical_or, found), *row)


def _check(*arrays: NDArray[Any]) -> None:
    if not (found := first_row(_is_invalid, True, *arrays)):
        return
    position, (n_a, x_a, n_b, x_b, a, b) = found
    for side, n, x, whole in (("a", n_a, x_a, arrays[:2]), ("b", n_b, x_b, arrays[2:4])):
        if is_invalid(n, x):
            raise invalid_pair(position, n, x, whole, names=(f"n_{side}", f"x_{side}"))
    raise invalid_row("prior", position, f"a = {a}, b = {b}; {_SHAPE_RANGE}", ASK_FOR_NAN)
