"""What a count, a pair of counts and its row's prior may be, and the errors that say so."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import MOST_TRIALS, Floats
from confest._inputs.parameters import checked_prior

ASK_FOR_NAN = "pass invalid='nan' to get NaN for such entries"
_BITS_OF_MOST_TRIALS = np.float64(MOST_TRIALS).view(np.uint64)
_CHUNK = 1 << 15  # a scan in pieces stays in cache, and its memory is bounded


class NoFitError(ValueError):
    """The counts are valid, but no prior of the family fits them."""


class InvalidCountsError(ValueError):
    position: tuple[int, ...]  # for callers that know its label


def is_invalid(n: NDArray[Any], x: NDArray[Any], *prior: NDArray[Any]) -> NDArray[np.bool_]:
    """Which rows are impossible. One with a missing count or shape is missing, not invalid."""
    # A Python integer would be cast to the array's type, in which it may not fit.
    found: NDArray[np.bool_] = (x > n) | (x < 0) | (n > np.int64(MOST_TRIALS))
    for shape in prior:
        found = found | (shape <= 0) | np.isinf(shape)
    return unless_missing(found, n, x, *prior)


def unless_missing(found: NDArray[np.bool_], *arrays: NDArray[Any]) -> NDArray[np.bool_]:
    if found.any():
        for values in arrays:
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
    if not (found := first_row(is_invalid, where, n, x, *prior)):
        return
    position, (trials, successes, *shapes) = found
    if not is_invalid(trials, successes):
        cause = f"a = {shapes[0]}, b = {shapes[1]}; both shapes must be finite and above 0"
        raise invalid_row("prior", position, cause, way_out)
    raise invalid_pair(position, trials, successes, (n, x), where, way_out)


def invalid_pair(
    position: tuple[int, ...],
    n: Any,
    x: Any,
    whole: Sequence[NDArray[Any]],
    where: Any = True,
    way_out: str = ASK_FOR_NAN,
    names: tuple[str, str] = ("n", "x"),
) -> InvalidCountsError:
    """The error for one pair out of the two `whole` arrays."""
    first, second = names
    cause, hint = f"{first} = {n}, {second} = {x}; {_cause(n, x)}", ""
    if not first_row(is_invalid, where, whole[1], whole[0]):
        hint = (
            f"Are the arguments swapped? Trials come first, then successes: ({first}, {second}). "
        )
    elif 0 < n < x < np.inf:
        hint = "If x counts events in an exposure, such as faults in hours, use confest.exposure. "
    return invalid_row("counts", position, cause, way_out, hint)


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
    """Broadcast arrays, a flat piece of each at a time, in C order."""
    return np.nditer(
        arrays, flags=["external_loop", "buffered", "zerosize_ok"], order="C", buffersize=size
    )


def _cause(n: Any, x: Any) -> str:
    if n < 0 or x < 0:
        return "counts cannot be negative"
    if np.isinf(n) or np.isinf(x):
        return "counts must be finite"
    return "there are more successes than trials" if x > n else "n is above the limit of 2**53"


def _is_clean(n: NDArray[Any], x: NDArray[Any], *prior: NDArray[Any]) -> bool:
    # NaN fails each of these comparisons.
    counts = (x <= n).all() and x.min() >= 0 and n.max().item() <= MOST_TRIALS
    return bool(counts) and all(shape.min() > 0 and shape.max() < np.inf for shape in prior)


class PairRule(NamedTuple):
    """What one kind of pair may be. Each test takes the two arrays, and then a prior's, if any."""

    names: tuple[str, str]  # of a function's arguments
    roles: tuple[str, str]  # of a table's columns
    is_clean: Callable[..., bool]  # quickly: no row is invalid or missing
    is_invalid: Callable[..., NDArray[np.bool_]]
    check: Callable[..., None]
    checked_prior: Callable[[Any], tuple[float, float]]


TRIALS = PairRule(
    ("n", "x"), ("trials", "successes"), _is_clean, is_invalid, check_counts, checked_prior
)
