"""Counts as plain arrays, for code that looks at all of them together."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._checks import InvalidCountsError
from confest._elementwise import apply

Floats = NDArray[np.float64]


def paired_counts(n: Any, x: Any) -> tuple[Floats, Floats]:
    """Check and pair counts as the bounds do. Both come back flat, and NaN if either is missing."""
    try:
        return flat_floats(apply(_trials, n, x)), flat_floats(apply(_successes, n, x))
    except InvalidCountsError as error:
        # Whatever calls this has no such option.
        error.args = (re.sub(r"pass invalid='nan'[^.]*", "leave such rows out", str(error)),)
        raise


def flat_floats(values: Any) -> Floats:
    """Numbers from any container, with NaN for missing entries."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    return np.asarray(values, dtype=np.float64).ravel()


def _trials(n: Floats, x: Floats) -> Floats:
    return n


def _successes(n: Floats, x: Floats) -> Floats:
    return x
