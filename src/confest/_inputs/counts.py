"""What every kind of count shares: the search for an invalid row, and the error that names it."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import MOST_TRIALS, Floats

ASK_FOR_NAN = "pass invalid='nan' to get NaN for such entries"
_BITS_OF_MOST_TRIALS = np.float64(MOST_TRIALS).view(np.uint64)
_CHUNK = 1 << 15  # a scan in chunks stays in cache, and its memory is bounded


class OneOutcomeError(ValueError):
    absent: str  # "successes", "failures" or "events"


class InvalidCountsError(ValueError):
    position: tuple[int, ...]  # for callers that know its label


def unless_missing(found: NDArray[np.bool_], *arrays: NDArray[Any]) -> NDArray[np.bool_]:
    if found.any():
        for values in arrays:
            found = found & (values == values)
    return found


def first_non_count(values: Floats) -> int | None:
    """Where the first of some contiguous doubles is missing, negative or too large, if one is."""
    # Read as integers, all of those have larger bits than the limit, so one scan clears the rest.
    bits = values.ravel().view(np.uint64)
    if not bits.size or bits[bits.argmax()] <= _BITS_OF_MOST_TRIALS:
        return None
    found = np.flatnonzero(~((values >= 0) & (values <= MOST_TRIALS)))
    return int(found[0]) if found.size else None  # -0.0 has large bits too


def first_row(
    test: Callable[..., NDArray[np.bool_]], where: Any, *arrays: NDArray[Any]
) -> tuple[tuple[int, ...], list[Any]] | None:
    """The position and the values of the first selected row that passes a test."""
    start = 0
    for selected, *columns in in_chunks(where, *arrays):
        found = test(*columns)
        if found.any() and (found := found & selected).any():
            at = int(found.argmax())
            position = np.unravel_index(start + at, np.broadcast(where, *arrays).shape)
            return tuple(map(int, position)), [column[at] for column in columns]
        start += len(found)
    return None


def invalid_row(
    part: str, position: tuple[int, ...], cause: str, way_out: str, hint: str = ""
) -> InvalidCountsError:
    place = f" at position {position[0] if len(position) == 1 else position}" if position else ""
    error = InvalidCountsError(
        f"invalid {part}{place}: {cause}. {hint}Correct the {part}, or {way_out}."
    )
    error.position = position
    return error


def in_chunks(*arrays: Any, size: int = _CHUNK) -> Iterator[Any]:
    """Broadcast arrays, a flat chunk of each at a time, in C order."""
    return np.nditer(
        arrays, flags=["external_loop", "buffered", "zerosize_ok"], order="C", buffersize=size
    )
