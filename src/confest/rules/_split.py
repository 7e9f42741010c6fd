"""Setting baskets aside at random, in a way that their order does not change."""

from numbers import Real

import numpy as np
from numpy.typing import NDArray

from confest._inputs.options import checked_seed
from confest.rules._incidence import Incidence


def split(data: Incidence, share: float, seed: int) -> tuple[Incidence, Incidence]:
    """The baskets that are kept, and those that are held out."""
    size = _held_out_size(share, data.n_baskets)
    # NumPy promises the same raw bits in every release, but not the same shuffles.
    bits = np.random.PCG64(checked_seed(seed))
    by_content = np.argsort(_fingerprints(data, bits.random_raw(len(data.labels))))
    # A ticket belongs to a place in that order, so equal baskets draw different ones.
    tickets = bits.random_raw(data.n_baskets)
    held_out = np.zeros(data.n_baskets, dtype=np.bool_)
    held_out[by_content[np.argpartition(tickets, size)[:size]]] = True
    return _only(data, ~held_out), _only(data, held_out)


def _held_out_size(share: object, n_baskets: int) -> int:
    if not isinstance(share, Real):
        raise TypeError(f"share is {share!r:.60}, but share must be a number, such as 0.3")
    if not 0 < float(share) < 1:
        raise ValueError(f"share is {share}, but share must be between 0 and 1; write 30% as 0.3")
    size = round(float(share) * n_baskets)
    if not 0 < size < n_baskets:
        raise ValueError(
            f"a share of {share} of {n_baskets:,} basket(s) leaves one part empty; "
            "use more baskets, or a share nearer 0.5"
        )
    return size


def _fingerprints(data: Incidence, item_keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The sum of each basket's keys, modulo 2**64."""
    sums = np.zeros(data.matrix.nnz + 1, dtype=np.uint64)
    np.cumsum(item_keys[data.matrix.indices], out=sums[1:])
    return np.diff(sums[data.matrix.indptr])


def _only(data: Incidence, chosen: NDArray[np.bool_]) -> Incidence:
    matrix = data.matrix[np.flatnonzero(chosen)]
    occurring = np.flatnonzero(np.bincount(matrix.indices))
    return Incidence(tuple(data.labels[i] for i in occurring.tolist()), matrix[:, occurring])
