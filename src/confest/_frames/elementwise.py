"""The input rules of the bounds, for any other function of the counts."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._families.binomial import BINOMIAL
from confest._families.family import PairFamily
from confest._frames.containers import evaluate
from confest._inputs.counts import ASK_FOR_NAN, in_chunks
from confest._inputs.numbers import Floats, as_numbers
from confest._inputs.parameters import check_invalid_option

Kernel = Callable[[Floats, Floats], Any]
_Arrays = Sequence[NDArray[Any]]

_CHUNK = 1 << 14  # a formula's temporary arrays then stay in cache


def apply(kernel: Kernel, n: Any, x: Any, *, invalid: str = "raise", chunked: bool = False) -> Any:
    """Run a picklable kernel on checked and paired counts, keeping the caller's container.

    The kernel gets two float64 arrays of one shape, with NaN in both where a pair is missing or
    invalid. It must not write to them. With `chunked`, they are short and have one dimension.
    """
    check_invalid_option(invalid)
    return evaluate(partial(_on_arrays, kernel, invalid == "raise", chunked), n, x)


def _on_arrays(kernel: Kernel, strict: bool, chunked: bool, n: Any, x: Any) -> Any:
    if not chunked:
        return np.asarray(kernel(*usable_rows(n, x, strict=strict)), dtype=np.float64)[()]
    arrays = _as_arrays(BINOMIAL, n, x)
    result = np.empty(np.broadcast(*arrays).shape)
    flat, start = result.reshape(-1), 0
    for chunk in in_chunks(*arrays, size=_CHUNK):
        stop = start + len(chunk[0])
        flat[start:stop] = kernel(*_usable(BINOMIAL, chunk, arrays if strict else None))
        start = stop
    return result[()]


def usable_rows(
    n: Any, x: Any, *, strict: bool, way_out: str = ASK_FOR_NAN, family: PairFamily = BINOMIAL
) -> list[Floats]:
    """Plain arrays as a kernel gets them. An invalid row is an error if `strict`, else NaN."""
    arrays = _as_arrays(family, n, x)
    return _usable(family, np.broadcast_arrays(*arrays), arrays if strict else None, way_out)


def _as_arrays(family: PairFamily, n: Any, x: Any) -> list[NDArray[Any]]:
    return list(map(as_numbers, (n, x), family.arguments))


def _usable(
    family: PairFamily, arrays: _Arrays, whole: _Arrays | None, way_out: str = ASK_FOR_NAN
) -> list[Floats]:
    """An invalid row is an error if `whole` is given, which names its position there."""
    doubles = [array.astype(np.float64, copy=False) for array in arrays]
    if not arrays[0].size or family.is_clean(*arrays):
        return doubles
    unusable = family.is_invalid(*arrays)
    if whole and unusable.any():
        family.check(whole[0], whole[1], way_out=way_out)
    unusable = reduce(np.logical_or, map(np.isnan, doubles), unusable)
    return [np.where(unusable, np.nan, values) for values in doubles]
