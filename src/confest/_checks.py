"""What counts, confidence levels and priors may be, and the errors that say so."""

import math
import numbers
import sys
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

MOST_TRIALS = 2**53
ASK_FOR_NAN = "pass invalid='nan' to get NaN for such entries"
_REAL = (numbers.Real, Decimal, np.bool_)
_CHUNK = 1 << 15  # a scan in pieces stays in cache, and its memory is bounded


class InvalidCountsError(ValueError):
    position: tuple[int, ...]  # for callers that know its label


def as_numbers(values: Any, name: str) -> NDArray[Any]:
    """An array of a type that the ufuncs take, with NaN for missing entries."""
    array = np.asarray(values)
    if array.dtype.kind in "biuf" and array.dtype.itemsize <= 8:
        return array
    floats = [_as_float(value, name) for value in array.flat]
    return np.array(floats, dtype=np.float64).reshape(array.shape)


def _as_float(value: Any, name: str) -> float:
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
        return math.nan
    if isinstance(value, np.timedelta64) or not isinstance(value, _REAL):
        shown = value.item() if isinstance(value, np.str_) else value
        raise TypeError(f"{name} holds {shown!r:.60}, which is not a real number; convert it first")
    number: Any = value
    try:
        rounded = float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf
    # Rounding must not bring a count into range.
    return rounded + 2 if rounded == MOST_TRIALS and number > MOST_TRIALS else rounded


def refuse_prior_as_alpha(alpha: Any) -> None:
    """A `BetaPrior` in alpha's place would otherwise pass for two confidence levels."""
    if isinstance(alpha, tuple) and getattr(alpha, "_fields", None) == ("a", "b"):
        raise TypeError(f"alpha is {alpha!r}; give a prior by name, as prior=...")


def checked_alpha(alpha: Any) -> float:
    """One confidence level."""
    if type(alpha) is not float:
        refuse_prior_as_alpha(alpha)
        array = as_numbers(alpha, "alpha")
        if array.ndim:
            raise TypeError(f"alpha has shape {array.shape}; give one number, such as 0.99")
        alpha = float(array)
    if not 0 <= alpha <= 1:
        raise ValueError(
            f"alpha is {alpha}, outside [0, 1]; give the confidence level as a fraction, "
            "such as 0.99 for 99%"
        )
    return float(alpha)


def check_alphas(alphas: NDArray[Any]) -> None:
    """An array of confidence levels, of which some may be missing."""
    for extreme in np.fmin, np.fmax:
        checked_alpha(extreme.reduce(alphas, axis=None, dtype=np.float64, initial=0.5))


def checked_prior(prior: Any) -> tuple[float, float]:
    """The two shapes of a beta prior."""
    try:
        a, b = prior
        if type(a) is not float or type(b) is not float:
            a, b = _as_float(a, "prior"), _as_float(b, "prior")
    except (TypeError, ValueError):
        raise ValueError(
            f"prior is {prior!r:.60}; give two numbers (a, b), such as (1, 1) or a BetaPrior"
        ) from None
    if not (0 < a < math.inf and 0 < b < math.inf):
        raise ValueError(
            f"prior is ({a}, {b}); both shapes must be finite and above 0, as in (0.5, 0.5)"
        )
    return a, b


def check_invalid_option(invalid: str) -> None:
    if invalid not in ("raise", "nan"):
        raise ValueError(f"invalid is {invalid!r}; give 'raise' or 'nan'")


def is_invalid(n: NDArray[Any], x: NDArray[Any]) -> NDArray[np.bool_]:
    """Which pairs are impossible. A pair with a missing count is missing, not invalid."""
    # A Python integer would be cast to the array's type, in which it may not fit.
    found: NDArray[np.bool_] = (x > n) | (x < 0) | (n > np.int64(MOST_TRIALS))
    return found & (n == n) & (x == x) if found.any() else found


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
