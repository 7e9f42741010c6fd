"""The input rules of the bounds, for any other function of the two counts."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from confest._inputs.containers import evaluate
from confest._inputs.counts import ASK_FOR_NAN, check_counts, is_invalid
from confest._inputs.numbers import Floats, as_numbers
from confest._inputs.parameters import check_invalid_option

Kernel = Callable[[Floats, Floats], Any]


def apply(kernel: Kernel, n: Any, x: Any, *, invalid: str = "raise") -> Any:
    """Run a picklable kernel on checked and paired counts, keeping the caller's container.

    The kernel gets two float64 arrays of one shape, with NaN in both where a pair is missing or
    invalid. It must not write to them.
    """
    check_invalid_option(invalid)
    return evaluate(partial(_on_arrays, kernel, invalid), n, x)


def _on_arrays(kernel: Kernel, invalid: str, n: Any, x: Any, *, lazy: bool) -> Any:
    counts = usable_counts(n, x, strict=invalid == "raise" and not lazy)
    return np.asarray(kernel(*counts), dtype=np.float64)[()]


def usable_counts(
    n: Any, x: Any, *, strict: bool, way_out: str = ASK_FOR_NAN
) -> tuple[Floats, Floats]:
    """Plain arrays as a kernel gets them. An invalid pair is an error if `strict`, else NaN."""
    n, x = np.broadcast_arrays(as_numbers(n, "n"), as_numbers(x, "x"))
    unusable = is_invalid(n, x)
    if strict and unusable.any():
        check_counts(n, x, way_out=way_out)
    for counts in n, x:
        if counts.dtype.kind == "f":
            unusable = unusable | np.isnan(counts)
    n, x = n.astype(np.float64, copy=False), x.astype(np.float64, copy=False)
    if unusable.any():
        n, x = np.where(unusable, np.nan, n), np.where(unusable, np.nan, x)
    return n, x
