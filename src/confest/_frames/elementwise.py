"""The input rules of the bounds, for any other function of the counts, or of them and a prior."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from confest._families.binomial import BINOMIAL
from confest._families.family import PairFamily
from confest._frames.containers import evaluate
from confest._frames.row_priors import checked_shapes
from confest._inputs.counts import ASK_FOR_NAN, in_chunks
from confest._inputs.numbers import Floats, as_numbers
from confest._inputs.parameters import check_invalid_option

Kernel = Callable[[Floats, Floats], Any]
_Arrays = Sequence[NDArray[Any]]

_PIECE = 1 << 14  # a formula's temporary arrays then stay in cache


class Beside(NamedTuple):
    """One more operand to pair with the counts, and what checks it: read(values)."""

    operand: Any
    read: Callable[[Any], Floats]


def apply(
    kernel: Kernel, n: Any, x: Any, *, invalid: str = "raise", in_pieces: bool = False
) -> Any:
    """Run a picklable kernel on checked and paired counts, keeping the caller's container.

    The kernel gets two float64 arrays of one shape, with NaN in both where a pair is missing or
    invalid. It must not write to them. With `in_pieces`, they are short and have one dimension.
    """
    check_invalid_option(invalid)
    return evaluate(partial(_on_arrays, BINOMIAL, kernel, invalid, in_pieces), n, x)


def apply_with_prior(
    kernel: Callable[..., Any],
    n: Any,
    x: Any,
    prior: Any,
    *,
    invalid: str = "raise",
    in_pieces: bool = False,
    family: PairFamily = BINOMIAL,
    beside: Beside | None = None,
) -> Any:
    """As `apply`, for a kernel of (n, x, a, b). Either shape may be a number or a container.

    What is `beside` comes fifth, in its own shape, and the arrays are then whole.
    """
    check_invalid_option(invalid)
    if beside:
        function = partial(_with_last, family, kernel, invalid, beside.read)
        return evaluate(function, n, x, *checked_shapes(prior, family), beside.operand)
    function = partial(_on_arrays, family, kernel, invalid, in_pieces)
    return evaluate(function, n, x, *checked_shapes(prior, family))


def _with_last(
    family: PairFamily,
    kernel: Callable[..., Any],
    invalid: str,
    read: Callable[[Any], Floats],
    *operands: Any,
) -> Any:
    last = read(operands[-1])
    rows = operands[:-1]
    return _on_arrays(family, lambda *row: kernel(*row, last), invalid, False, *rows)


def _on_arrays(
    family: PairFamily,
    kernel: Callable[..., Any],
    invalid: str,
    in_pieces: bool,
    *operands: Any,
) -> Any:
    strict = invalid == "raise"
    if not in_pieces:
        rows = usable_rows(*operands, strict=strict, family=family)
        return np.asarray(kernel(*rows), dtype=np.float64)[()]
    arrays = _as_arrays(family, *operands)
    result = np.empty(np.broadcast(*arrays).shape)
    flat, start = result.reshape(-1), 0
    for piece in in_chunks(*arrays, size=_PIECE):
        stop = start + len(piece[0])
        flat[start:stop] = kernel(*_usable(family, piece, arrays if strict else None, ASK_FOR_NAN))
        start = stop
    return result[()]


def usable_counts(
    n: Any, x: Any, *, strict: bool, way_out: str = ASK_FOR_NAN, family: PairFamily = BINOMIAL
) -> tuple[Floats, Floats]:
    """Plain arrays as a kernel gets them. An invalid pair is an error if `strict`, else NaN."""
    n, x = usable_rows(n, x, strict=strict, way_out=way_out, family=family)
    return n, x


def usable_rows(
    n: Any,
    x: Any,
    *prior: Any,
    strict: bool,
    way_out: str = ASK_FOR_NAN,
    family: PairFamily = BINOMIAL,
) -> list[Floats]:
    """As `usable_counts`, with the two shapes of each row's prior after the counts, if given."""
    arrays = _as_arrays(family, n, x, *prior)
    return _usable(family, np.broadcast_arrays(*arrays), arrays if strict else None, way_out)


def _as_arrays(family: PairFamily, n: Any, x: Any, *prior: Any) -> list[NDArray[Any]]:
    return [*map(as_numbers, (n, x), family.arguments), *(as_numbers(s, "prior") for s in prior)]


def _usable(
    family: PairFamily, arrays: _Arrays, whole: _Arrays | None, way_out: str
) -> list[Floats]:
    """An invalid row is an error if `whole` is given, which names its position there."""
    doubles = [array.astype(np.float64, copy=False) for array in arrays]
    if not arrays[0].size or family.is_clean(*arrays):
        return doubles
    unusable = family.is_invalid(*arrays)
    if whole and unusable.any():
        family.check(whole[0], whole[1], way_out=way_out, prior=whole[2:])
    unusable = reduce(np.logical_or, map(np.isnan, doubles), unusable)
    return [np.where(unusable, np.nan, values) for values in doubles]
