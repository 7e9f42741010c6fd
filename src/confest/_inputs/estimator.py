"""What an estimator may be, and the one way to call it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import Floats, flat_floats


def check_estimator(estimator: object) -> None:
    if isinstance(estimator, type) or not callable(estimator):
        raise TypeError(
            f"estimator is {estimator!r}; give one that is called as estimator(n, x), "
            "such as confest.LowerBound()"
        )


def scores_of(
    estimator: Callable[[Floats, Floats], object], n: NDArray[Any], x: NDArray[Any]
) -> Floats:
    """One score for each pair of counts, or NaN. The estimator gets float64, and never no rows."""
    if not n.size:
        return np.empty(0)
    scores = flat_floats(estimator(np.asarray(n, np.float64), np.asarray(x, np.float64)))
    if scores.size != n.size:
        raise ValueError(
            f"the estimator gave {scores.size} scores for {n.size} rows; "
            "it must give one score for each pair of counts"
        )
    return scores
