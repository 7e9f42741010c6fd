"""The SQL functions in Python, over Arrow columns, and the errors that the native ones share."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa

from confest._families.binomial import BINOMIAL
from confest._frames.containers import run_on_chunk
from confest._frames.vectors import one_or_each, vector_numbers
from confest._inputs.numbers import Floats
from confest._inputs.parameters import check_alphas, checked_if_single, checked_rates

DEFAULT_ALPHA = 0.99
_WAY_OUT = "put the call inside TRY(...) to get NULL for such rows"
Forms = dict[str, Callable[..., pa.Array]]


def _forms(fill: Callable[..., None], level: str) -> Forms:
    """A function of any number of arguments would take named ones too, and ignore the names."""
    score = partial(_scores, fill, level)
    shortest: Forms = {"n, x": lambda n, x: score(n, x)} if level == "alpha" else {}
    return shortest | {
        f"n, x, {level}": lambda n, x, third: score(n, x, third),
        f"n, x, {level}, a, b": lambda n, x, third, a, b: score(n, x, third, a, b),
    }


def _scores(fill: Callable[..., None], level_name: str, *columns: pa.ChunkedArray) -> pa.Array:
    n, x = vector_numbers(columns[0], "n"), vector_numbers(columns[1], "x")
    level = one_or_each(columns[2], level_name) if len(columns) > 2 else DEFAULT_ALPHA
    a = b = 1.0
    if len(columns) == 5:
        a, b = one_or_each(columns[3], "a"), one_or_each(columns[4], "b")
    # In Arrow's memory, which any thread can free without the GIL, even while Python exits.
    size = len(n)
    values, known = pa.allocate_buffer(8 * size), None
    scores = np.frombuffer(values, np.float64)
    with np.errstate(invalid="ignore"):
        fill(n, x, level, a, b, scores)
    if math.isnan(scores[scores.argmax()]):  # NaN wins, and this is NumPy's quickest search for it
        _check_counts(n, x, a, b)
        known = pa.allocate_buffer((size + 7) // 8)
        np.frombuffer(known, np.uint8)[:] = np.packbits(scores == scores, bitorder="little")
    return pa.Array.from_buffers(pa.float64(), size, [known, values])


def _check_counts(n: Any, x: Any, a: Any, b: Any) -> None:
    run_on_chunk(BINOMIAL.check, n, x, True, _WAY_OUT, (np.asarray(a), np.asarray(b)))


def refuse(is_tail: bool, columns: Sequence[bytes]) -> NoReturn:
    """Raise the error for the columns of doubles that a native function found invalid."""
    n, x, level, a, b = (np.frombuffer(column) for column in columns)
    if is_tail:
        checked_rates(level.squeeze(), 1)
    else:
        check_alphas(level)
    _check_counts(n, x, a, b)
    raise AssertionError("the native check of the arguments differs from Python's")


def _tails(ufunc: np.ufunc, n: Any, x: Any, rate: Any, a: Any, b: Any, out: Floats) -> None:
    rate = checked_rates(rate, 1)
    _check_counts(n, x, a, b)  # first: unlike the bounds, the tails take only valid counts
    ufunc(n, x, rate, a, b, out=out)


def _bounds(ufunc: np.ufunc, n: Any, x: Any, alpha: Any, a: Any, b: Any, out: Floats) -> None:
    if isinstance(alpha, float):
        ufunc(n, x, alpha if math.isnan(alpha) else checked_if_single(alpha), a, b, out=out)
    else:
        _by_level(ufunc, n, x, alpha, a, b, out)


def _by_level(ufunc: np.ufunc, n: Any, x: Any, alphas: Any, a: Any, b: Any, out: Floats) -> None:
    """One call for each level, so that a row's bits don't depend on the rows that came with it."""
    check_alphas(alphas)
    order = np.argsort(alphas)[: np.count_nonzero(alphas == alphas)]  # NaN sorts last
    n, x, levels, a, b = (v[order] for v in np.broadcast_arrays(n, x, alphas, a, b))
    starts = np.unique(levels, return_index=True)[1].tolist()
    in_order = np.empty(len(order))
    for rows in map(slice, starts, [*starts[1:], None]):
        ufunc(n[rows], x[rows], levels[rows], a[rows], b[rows], out=in_order[rows])
    out[:] = np.nan
    out[order] = in_order


# DuckDB may call a function after the cursor that registered it has let it go, so these must
# live as long as the module.
FUNCTIONS = {
    "lower_bound": _forms(partial(_bounds, BINOMIAL.planned[True]), "alpha"),
    "upper_bound": _forms(partial(_bounds, BINOMIAL.planned[False]), "alpha"),
    "probability_above": _forms(partial(_tails, BINOMIAL.tails[True]), "rate"),
    "probability_below": _forms(partial(_tails, BINOMIAL.tails[False]), "rate"),
}
