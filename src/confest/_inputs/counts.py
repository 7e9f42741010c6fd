"""What a count and a pair of counts may be, and the errors that say so."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import MOST_TRIALS, Floats

ASK_FOR_NAN = "pass invalid='nan' to get NaN for such entries"
_BITS_OF_MOST_TRIALS = np.float64(MOST_TRIALS).view(np.uint64)
_CHUNK = 1 << 15  # a scan in pieces stays in cache, and its memory is bounded


class InvalidCountsError(ValueError):
    position: tuple[int, ...]  # for callers that know its label


def is_invalid(n: NDArray[Any], x: NDArray[Any]) -> NDArray[np.bool_]:
    """Which pairs are impossible. A pair with a missing count is missing, not invalid."""
    # A Python integer would be cast to the array's type, in which it may not fit.
    found: NDArray[np.bool_] = (x > n) | (x < 0) | (n > np.int64(MOST_TRIALS))
    return found & (n == n) & (x == x) if found.any() else found


def first_non_count(values: Floats) -> int | None:
    """Where the first of some contiguous doubles is missing, negative or too large, if one is."""
    # Read as integers, all of those have larger bits than the limit, so one scan clears the rest.
    bits = values.ravel().view(np.uint64)
    if not bits.size or bits[bits.argmax()] <= _BITS_OF_MOST_TRIALS:
        return None
    found = np.flatnonzero(~((values >= 0) & (values <= MOST_TRIALS)))
    return int(found[0]) if found.size else None  # -0.0 has large bits too


def check_counts(
    n: NDArray[Any], x: NDArray[Any], where: Any = True, way_out: str = ASK_FOR_NAN
) -> None:
    """Raise an error that names the first invalid pair, if there is one."""
    start = 0
    for trials, successes, selected in _chunks(n, x, where):
        found = is_invalid(trials, successes)
        if found.any() and (found := found & selected).any():
            at = int(found.argmax())
            shape = np.broadcast(n, x, where).shape
            position = tuple(map(int, np.unravel_index(start + at, shape)))
            swapped = not any((is_invalid(b, a) & w).any() for a, b, w in _chunks(n, x, where))
            error = InvalidCountsError(
                _describe(trials[at], successes[at], position, swapped, way_out)
            )
            error.position = position
            raise error
        start += len(found)


def _chunks(*arrays: Any) -> Iterator[Any]:
    return np.nditer(
        arrays, flags=["external_loop", "buffered", "zerosize_ok"], order="C", buffersize=_CHUNK
    )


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
    place = f" at position {position[0] if len(position) == 1 else position}" if position else ""
    return f"invalid counts{place}: n = {n}, x = {x}; {cause}. {remedy}"
