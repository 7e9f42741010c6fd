"""What a number is, and how a missing one is held."""

import math
import numbers
import sys
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
MOST_TRIALS = 2**53
_REAL = (numbers.Real, Decimal, np.bool_)


def as_numbers(values: Any, name: str) -> NDArray[Any]:
    """An array of a type that the ufuncs take, with NaN for missing entries."""
    array = np.asarray(values)
    if _is_plain(array):
        mixed = isinstance(values, list | tuple) and array.dtype == np.float64
        if not (mixed and _reaches_limit(array) and (array == MOST_TRIALS).any()):
            return array
        array = np.array(values, dtype=object)  # an integer beside a float may have been rounded
    floats = [as_float(value, name) for value in array.flat]
    return np.array(floats, dtype=np.float64).reshape(array.shape)


def _is_plain(array: NDArray[Any]) -> bool:
    return array.dtype.kind in "biuf" and array.dtype.itemsize <= 8


def _reaches_limit(doubles: NDArray[Any]) -> bool:
    """Whether any may be 2**53 or more. On a few numbers, argmax is far quicker than max."""
    return doubles.size > 0 and not doubles.item(doubles.argmax()) < MOST_TRIALS


def as_doubles(numbers: NDArray[Any], *, copy: bool = False) -> Floats:
    """What `as_numbers` gave, as contiguous float64, with no count rounded into range."""
    doubles = np.array(numbers, dtype=np.float64, order="C", copy=copy or None)
    if numbers.dtype.kind in "iu" and _reaches_limit(doubles):
        doubles[numbers == MOST_TRIALS + 1] = MOST_TRIALS + 2
    return doubles


def with_missing(values: NDArray[Any], missing: Any) -> NDArray[Any]:
    """A copy with NaN where `missing` is true: doubles, or objects if these are not yet numbers."""
    if not _is_plain(values):
        # astype(object) would turn nanosecond times into integers.
        objects = np.fromiter(values.flat, object, values.size).reshape(values.shape)
        return np.where(missing, np.nan, objects)
    doubles = as_doubles(values, copy=True)
    np.copyto(doubles, np.nan, where=missing)
    return doubles


def as_float(value: Any, name: str) -> float:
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


def flat_floats(values: Any) -> Floats:
    """Numbers from any container, with NaN for missing entries."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    return np.asarray(values, dtype=np.float64).ravel()
