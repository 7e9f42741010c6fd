"""How a prior that may differ from row to row is given."""

import math
from numbers import Number
from typing import Any

import numpy as np

from confest._families.binomial import BINOMIAL
from confest._families.family import PairFamily

_SINGLE = (float, int, np.generic, str, type(None), Number)
_REMEDY = "give a tuple (a, b) of numbers, arrays or columns"
_REMEDY_FOR_TABLE = f"{_REMEDY}, such as (table[:, 0], table[:, 1])"


def checked_shapes(prior: Any, family: PairFamily = BINOMIAL) -> tuple[Any, Any]:
    """Two valid floats; or else two operands, to be paired and checked with the counts."""
    if type(prior) is tuple and len(prior) == 2:
        a, b = prior
        if type(a) is float and type(b) is float and 0 < a < math.inf and 0 < b < math.inf:
            return prior
    else:
        a, b = two_parts(prior)
    if isinstance(a, _SINGLE) and isinstance(b, _SINGLE):
        return family.checked_prior(prior if isinstance(prior, tuple) else (a, b))
    return two_parts((a, b))


def is_one_prior(a: Any, b: Any) -> bool:
    """Whether `checked_shapes` found two numbers, which need no further check."""
    return type(a) is float and type(b) is float


def two_parts(prior: Any) -> tuple[Any, Any]:
    """Take any prior apart, without judging the values. A pair for each row is refused.

    With two rows, such pairs would unpack without complaint, and the wrong way round.
    """
    shape: Any = () if isinstance(prior, tuple) else getattr(prior, "shape", ())
    if len(shape) > 1:
        stacked = isinstance(prior, np.ndarray) and shape[0] == 2 and shape[-1] != 2
        if not stacked:
            raise ValueError(f"prior is a table of shape {shape}; {_REMEDY_FOR_TABLE}")
    try:
        a, b = prior
    except (TypeError, ValueError):
        raise ValueError(f"prior is {prior!r:.60}; {_REMEDY}, or a fitted prior") from None
    if isinstance(a, _SINGLE):
        return a, b
    could_be_rows = isinstance(a, tuple) or not isinstance(prior, tuple)
    two_by_two = could_be_rows and is_pair(a) and is_pair(b)
    if two_by_two or hasattr(type(a), "_fields"):  # the second: a BetaPrior for each row
        raise ValueError(f"prior is {prior!r:.60}, which may be a pair for each row; {_REMEDY}")
    return a, b


def is_pair(part: Any) -> bool:
    plain = isinstance(part, list | tuple) or (isinstance(part, np.ndarray) and part.ndim == 1)
    return plain and len(part) == 2
