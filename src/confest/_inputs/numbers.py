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
    if array.dtype.kind in "biuf" and array.dtype.itemsize <= 8:
        return array
    floats = [as_float(value, name) for value in array.flat]
    return np.array(floats, dtype=np.float64).reshape(array.shape)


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
