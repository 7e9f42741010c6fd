"""What a count, a pair of counts and its row's prior may be, and the errors that say so."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import MOST_TRIALS, Floats

ASK_FOR_NAN = "pass invalid='nan' to get NaN for such entries"
_BITS_OF_MOST_TRIALS = np.float64(MOST_TRIALS).view(np.uint64)
_CHUNK = 1 << 15  # a scan in pieces stays in cache, and its memory is bounded


class InvalidCountsError(ValueError):
    position: tuple[int, ...]  # for callers that know its label


def is_invalid(n: NDArray[Any], x: NDArray[Any], *prior: NDArray[Any]) -> NDArray[np.bool_]:
    """Which rows are impossible. One with a missing count or shape is missing, not invalid."""
    # A Python integer would be cast to the array's type, in which it may not fit.
    found: NDArray[np.bool_] = (x > n) | (x < 0) | (n > np.int64(MOST_TRIALS))
    for shape in prior:
        found = found | (shape <= 0) | np.isinf(shape)
    if found.any():
        for values in n, x, *prior:
            found = found & (values == values)
    return found


def are_invalid_votes(x: Floats, failed: Floats) -> NDArray[np.bool_]:
    """As `is_invalid`, for successes and failures."""
    fewer, more = np.minimum(x, failed), np.maximum(x, failed)
    return (fewer < 0) | (fewer > MOST_TRIALS - more)  # a sum could round back down to the limit


def are_invalid_events(x: Floats) -> NDArray[np.bool_]:
    """As `is_invalid`, for the outcomes of single trials."""
    return np.asarray((x != 0) & (x != 1) & ~np.isnan(x))


def first_non_count(values: Floats) -> int | None:
    """Where the first of some contiguous doubles is missing, negative or too large, if one is."""
    # Read as integers, all of those have larger bits than the limit, so one scan clears the rest.
    bits = values.ravel().view(np.uint64)
    if not bits.size or bits[bits.argmax()] <= _BITS_OF_MOST_TRIALS:
        return None
    found = np.flatnonzero(~((values >= 0) & (values <= MOST_TRIALS)))
    return int(found[0]) if found.size else None  # -0.0 has large bits too


def check_counts(
    n: NDArray[Any],
    x: NDArray[Any],
    where: Any = True,
    way_out: str = ASK_FOR_NAN,
    prior: Sequence[NDArray[Any]] = (),
) -> None:
    """Raise an error that names the first invalid row, if there is one."""
    start = 0
    for selected, *columns in in_chunks(where, n, x, *prior):
        found = is_invalid(*columns)
        if found.any() and (found := found & selected).any():
            at = int(found.argmax())
            shape = np.broadcast(n, x, where, *prior).shape
            position = tuple(map(int, np.unravel_index(start + at, shape)))
            trials, successes, *shapes = (column[at] for column in columns)
            if is_invalid(trials, successes):
                swaps = (is_invalid(b, a) & w for a, b, w in in_chunks(n, x, where))
                swapped = not any(swap.any() for swap in swaps)
                message = _describe(trials, successes, position, swapped, way_out)
            else:
                message = (
                    f"invalid prior{_place(position)}: a = {shapes[0]}, b = {shapes[1]}; "
                    f"both shapes must be finite and above 0. Correct the prior, or {way_out}."
                )
            error = InvalidCountsError(message)
            error.position = position
            raise error
        start += len(found)


def in_chunks(*arrays: Any, size: int = _CHUNK) -> Iterator[Any]:
    """Broadcast arrays, a flat piece of each at a time, in C order."""
    return np.nditer(
        arrays, flags=["external_loop", "buffered", "zerosize_ok"], order="C", buffersize=size
    )


def _place(position: tuple[int, ...]) -> str:
    return f" at position {position[0] if len(position) == 1 else position}" if position else ""


def _describe(n: Any, x: Any, position: tuple[int, ...], swapped: bool, way_out: str) -> str:
    if n < 0 or x < 0:
        cause = "counts cannot be negative"
    elif np.isinf(n) or np.isinf(x):
        cause = "counts must be finite"
    elif x > n:
        cause = "there are more successes than trials"
    else:
        cause = "n is above the limit of 2**53"
    remedy = f"Correct the counts, or {way_out}."
    if swapped:
        remedy = f"Are the arguments swapped? Trials come first, then successes: (n, x). {remedy}"
    return f"invalid counts{_place(position)}: n = {n}, x = {x}; {cause}. {remedy}"
