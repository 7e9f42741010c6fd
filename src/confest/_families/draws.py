"""From arrays to the kernel's draws, for the beta and the gamma."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from confest import _core
from confest._inputs.numbers import Floats, as_doubles

# Each row's position; or the first, if they are consecutive.
Positions: TypeAlias = NDArray[np.int64] | int


def drawn(
    is_gamma: bool,
    operands: Sequence[Any],
    key: int,
    positions: Positions,
    size: tuple[int, ...] = (),
) -> tuple[Floats, bool]:
    """A draw for each row of two counts and a prior, which broadcast, and whether any is NaN."""
    out = np.empty(np.broadcast_shapes(np.broadcast(*operands, positions).shape, size))
    columns = [_column(np.asarray(operand), out.shape) for operand in operands]
    if isinstance(positions, np.ndarray):
        positions = np.require(np.broadcast_to(positions, out.shape), np.int64, ["C", "A"])
    return out, _core.fill_with_draws(out, is_gamma, columns, key, positions)


def _column(array: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    if array.dtype != np.int64:
        array = as_doubles(array)
    return np.require(array if array.size == 1 else np.broadcast_to(array, shape), None, ["C", "A"])
