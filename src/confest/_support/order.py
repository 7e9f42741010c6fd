"""The order of a ranking: highest first, ties as they came, NaN last."""

import numpy as np
from numpy.typing import NDArray


def best_first(scores: NDArray[np.float64], top: int | None = None) -> NDArray[np.intp]:
    """The positions of the ``top`` highest scores, or of all."""
    keys = ascending_keys(scores)
    if top is None or top >= keys.size:
        return _stable_argsort(keys)
    contenders = np.flatnonzero(keys <= np.partition(keys, top)[top])
    return contenders[_stable_argsort(keys[contenders])[:top]]


def best_first_within(
    scores: NDArray[np.float64], categories: NDArray[np.int64], top: int | None = None
) -> NDArray[np.intp]:
    """As `best_first` inside each category, and the categories by their rising numbers."""
    order = best_first(scores)
    keys = categories[order]
    bits = keys.size.bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        keys = np.unique(keys, return_inverse=True)[1]
    by_category = _stable_argsort(keys << bits)  # clear of the bits that positions take
    order, keys = order[by_category], keys[by_category]
    if top is None or top >= order.size:
        return order
    # A row is kept unless the one `top` places before it is of its category too.
    kept: NDArray[np.bool_] = np.append(np.ones(top, bool), keys[top:] != keys[: keys.size - top])
    return order[kept]


def ascending_keys(scores: NDArray[np.float64]) -> NDArray[np.int64]:
    """Integers that rise as the scores fall."""
    largest = np.iinfo(np.int64).max
    keys = (0.0 - scores).view(np.int64)  # unlike negation, this gives both zeros one key
    np.bitwise_xor(keys, largest, out=keys, where=keys < 0)
    keys[np.isnan(scores)] = largest
    return keys


def _stable_argsort(keys: NDArray[np.int64]) -> NDArray[np.intp]:
    """``np.argsort(keys, kind="stable")``, several times faster.

    NumPy's plain sort is vectorised and its stable argsort is not. So each position rides through
    a plain sort in the low bits of its key. Only keys that differ in those bits alone can then be
    out of order, and the stable sort is quick on what is nearly sorted.
    """
    low_bits = (1 << keys.size.bit_length()) - 1
    packed = keys & ~low_bits
    packed |= np.arange(keys.size)
    packed.sort()
    packed &= low_bits
    order = packed.astype(np.intp, copy=False)
    keys = keys[order]
    if (keys[1:] < keys[:-1]).any():
        return order[np.argsort(keys, kind="stable")]
    return order
