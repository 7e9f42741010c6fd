"""The input rules of the bounds, for a function of two pairs of counts and their priors."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._families.binomial import invalid_pair, is_invalid
from confest._frames.containers import evaluate
from confest._frames.row_priors import checked_shapes, is_one_prior, is_pair
from confest._inputs.counts import ASK_FOR_NAN, first_row, in_chunks, invalid_row, unless_missing
from confest._inputs.numbers import MOST_TRIALS, as_numbers
from confest._inputs.parameters import check_alphas

_COUNTS = ("n_a", "x_a", "n_b", "x_b")
_LEAST_SHAPE = 1e-12
_SHAPE_RANGE = "to compare rates, both shapes must be from 1e-12 to 2**53"
_CHUNK = 1 << 11  # Ctrl-C is seen between chunks


def given_shapes(counts: tuple[Any, ...], prior: Any, priors: Any) -> tuple[Any, ...]:
    """No shapes, the two of a shared prior, or A's two and then B's."""
    if priors is not None:
        if prior is not None:
            raise TypeError("give prior, for both sides, or priors, one for each; not both")
        if not _is_two_pairs(priors):
            raise ValueError(
                f"priors is {priors!r:.60}; give A's shapes and B's, such as ((20, 380), (2, 38))"
            )
        return *checked_prior(priors[0]), *checked_prior(priors[1])
    if prior is None:
        return ()
    if _is_two_pairs(prior):
        columns = isinstance(prior, tuple) and not isinstance(prior[0], tuple)
        if not columns or all(map(np.isscalar, counts)):
            raise ValueError(
                f"prior is {prior!r:.60}, but it is the one (a, b) that both sides share; "
                "for a prior on each side, pass it as priors=; "
                "for one on each row, give a tuple (a, b) of arrays"
            )
    return checked_prior(prior)


def _is_two_pairs(given: Any) -> bool:
    if isinstance(given, np.ndarray):
        return bool(given.shape == (2, 2))
    return is_pair(given) and all(map(is_pair, given))


def checked_prior(prior: Any) -> tuple[Any, Any]:
    """As `checked_shapes`, within the range that a comparison takes."""
    a, b = checked_shapes(prior)
    if is_one_prior(a, b) and not _LEAST_SHAPE <= min(a, b) <= max(a, b) <= MOST_TRIALS:
        raise ValueError(f"prior is ({a}, {b}); {_SHAPE_RANGE}")
    return a, b


def apply_to_two_pairs(kernel: Callable[..., Any], invalid: str, alpha: Any, *row: Any) -> Any:
    """Run a picklable kernel on (alpha, n_a, x_a, n_b, x_b) and any shapes that follow.

    It gets short float64 arrays, all NaN where a row is invalid. The result keeps the container.
    """
    return evaluate(partial(_on_arrays, kernel, invalid), *row, alpha)


def _on_arrays(kernel: Callable[..., Any], invalid: str, *operands: Any) -> Any:
    row = list(map(as_numbers, operands[:-1], (*_COUNTS, *["prior"] * 4)))
    alpha = as_numbers(operands[-1], "alpha")
    check_alphas(alpha)
    result = np.empty(np.broadcast(alpha, *row).shape)
    flat, start = result.reshape(-1), 0
    if invalid == "raise":
        _check(*row)
    for chunk in in_chunks(alpha, *row, size=_CHUNK):
        doubles = [values.astype(np.float64, copy=False) for values in chunk]
        if (unusable := _is_invalid(*chunk[1:])).any():
            doubles = [np.where(unusable, np.nan, values) for values in doubles]
        flat[start : start + len(unusable)] = kernel(*doubles)
        start += len(unusable)
    return result[()]


def _is_invalid(*row: NDArray[Any]) -> NDArray[np.bool_]:
    found = [is_invalid(*row[:2]), is_invalid(*row[2:4]), *map(_is_out_of_range, row[4:])]
    return unless_missing(reduce(np.logical_or, found), *row)


def _is_out_of_range(shape: NDArray[Any]) -> NDArray[np.bool_]:
    return (shape < np.float64(_LEAST_SHAPE)) | (shape > np.int64(MOST_TRIALS))


def _check(*arrays: NDArray[Any]) -> None:
    if not (found := first_row(_is_invalid, True, *arrays)):
        return
    position, (n_a, x_a, n_b, x_b, *shapes) = found
    for side, n, x, whole in (("a", n_a, x_a, arrays[:2]), ("b", n_b, x_b, arrays[2:4])):
        if is_invalid(n, x):
            raise invalid_pair(position, n, x, whole, names=(f"n_{side}", f"x_{side}"))
    a, b = shapes[:2] if any(map(_is_out_of_range, shapes[:2])) else shapes[2:]
    raise invalid_row("prior", position, f"a = {a}, b = {b}; {_SHAPE_RANGE}", ASK_FOR_NAN)
