"""Maximum entropy: the estimator, and the reading of its constraints."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from confest._frames.columns import column_values
from confest._frames.symbols import (
    Labelled,
    PerSymbol,
    leading_labels,
    read_matching,
    symbol_positions,
)
from confest._inputs.numbers import Floats, as_doubles, as_numbers
from confest.pmf._estimators import PmfEstimator

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class MaxEntropy(PmfEstimator):
    """The pmf of greatest entropy that agrees with the counts on some marginals.

    Parameters
    ----------
    features : sequence of sets, array_like, sparse matrix or DataFrame
        Events, each a ``set`` of symbols; or a matrix with a row for each feature and a column
        for each symbol. A marginal is an event's probability, or a feature's mean.
    epsilon : float or array_like
        How far each marginal may be from its target.
    penalty : float or array_like
        If positive, the marginals are not enforced. The estimate is instead the
        p ~ exp(weights @ features) that maximises log-likelihood - penalty * sum(weights ** 2).
    targets : array_like, optional
        Marginals to meet in place of the observed ones.

    Raises
    ------
    ValueError
        When called, if no pmf meets the targets. The message names features that conflict.
    RuntimeError
        When called, if the optimiser cannot reach the accuracy below.

    Notes
    -----
    If `features` is a pandas DataFrame, a Series or dict for `epsilon`, `penalty` or `targets` is
    matched to its index.

    Marginals are met within 1e-9 of each feature's range. With no observations and no targets,
    the estimate is uniform.

    Examples
    --------
    >>> from confest.pmf import MaxEntropy
    >>> MaxEntropy([{0, 1}])([7, 1, 2, 0]).round(6)
    array([0.4, 0.4, 0.1, 0.1])
    >>> MaxEntropy([{0, 1}], epsilon=0.1)([7, 1, 2, 0]).round(6)
    array([0.35, 0.35, 0.15, 0.15])
    """

    features: Any
    _: KW_ONLY
    epsilon: PerSymbol = 0.0
    penalty: PerSymbol = 0.0
    targets: PerSymbol | None = None

    def __post_init__(self) -> None:
        for name in ("epsilon", "penalty"):
            value = _numbers(getattr(self, name), name)
            if not (np.isfinite(value) & (value >= 0)).all():
                raise ValueError(f"{name} is {value}; it must be finite and not negative")
        if self.targets is not None and not np.isfinite(_numbers(self.targets, "targets")).all():
            raise ValueError(f"targets is {self.targets}; every target must be finite")

    def _estimate(self, counts: Labelled) -> Floats:
        from confest.pmf._dual import Dual

        features, offsets = _without_offsets(_feature_matrix(self.features, counts))
        size = features.shape[0]
        epsilon = self._per_feature("epsilon", size)
        penalty = self._per_feature("penalty", size)
        given = None if self.targets is None else self._per_feature("targets", size) - offsets
        pmfs = np.full(counts.table.shape, 1 / features.shape[1])
        for row, pmf in zip(counts.table, pmfs, strict=True):
            n = row.sum()
            if n == 0 and given is None:
                continue
            # With no observations, any penalty outweighs the likelihood and frees its feature.
            kept = np.flatnonzero((penalty == 0) | (n > 0))
            if kept.size:
                targets = features @ (row / n) if given is None else given
                ridge = penalty[kept] / (n or 1)
                pmf[:] = Dual(features[kept], targets[kept], epsilon[kept], ridge, kept).solve()
        return pmfs

    def _per_feature(self, name: str, size: int) -> Floats:
        values = getattr(self, name)
        array = _numbers(values, name)
        if array.shape not in ((), (size,)):
            raise ValueError(
                f"{name} has shape {array.shape}, but there are {size} features; "
                "give one number, or one for each feature"
            )
        names = leading_labels(self.features)
        labels = values if isinstance(values, Mapping) else leading_labels(values)
        if isinstance(values, Mapping) or (names is not None and labels is not None):
            wanted = range(size) if names is None else names
            return array[_positions(list(labels), list(wanted), name)]
        return np.broadcast_to(array, (size,))


def _numbers(values: Any, name: str) -> Floats:
    plain = list(values.values()) if isinstance(values, Mapping) else column_values(values)
    return as_doubles(as_numbers(plain, name))


def _positions(labels: list[Any], wanted: list[Any], name: str) -> list[int]:
    if labels == wanted:
        return list(range(len(labels)))
    positions = {label: position for position, label in enumerate(labels)}
    try:
        return [positions.pop(label) for label in wanted]
    except KeyError as error:
        raise ValueError(
            f"{name} has no value for the feature {error.args[0]!r}; "
            "give each feature's label once, or give a list"
        ) from None


def _feature_matrix(features: Any, counts: Labelled) -> "csr_array":
    from scipy.sparse import csr_array, issparse

    if isinstance(features, Set):
        features = [features]
    if isinstance(features, Sequence) and all(isinstance(event, Set) for event in features):
        return _indicators(features, counts)
    k = counts.values.shape[-1]
    if not issparse(features):
        try:
            features = read_matching(features, Labelled(np.empty(k), counts.symbols), "a feature")
        except ValueError as error:
            raise ValueError(
                f"cannot read the features as a matrix (an event must be a set): {error}"
            ) from None
        features = features.table
    matrix: csr_array = csr_array(features, dtype=np.float64)
    if matrix.ndim != 2 or matrix.shape[1] != k:
        raise ValueError(
            f"the features have shape {matrix.shape}, but the counts have {k} symbols; "
            "give a row for each feature and a column for each symbol"
        )
    if not np.isfinite(matrix.data).all():
        raise ValueError("a feature holds NaN or infinity; every value must be finite")
    return matrix


def _without_offsets(features: "csr_array") -> tuple["csr_array", Floats]:
    """Shift each feature until its range reaches 0, or an offset would swamp the tolerance."""
    shifted = features.copy()
    shifted.sum_duplicates()
    least, most = (end(axis=1).toarray().ravel() for end in (shifted.min, shifted.max))
    # A constant is left alone, so that a target for it keeps its room for rounding.
    offsets = np.where(least < most, np.clip(0, least, most), 0)
    shifted.data -= np.repeat(offsets, np.diff(shifted.indptr))
    return shifted, offsets


def _indicators(events: Sequence[Set[Any]], counts: Labelled) -> "csr_array":
    from scipy.sparse import csr_array

    positions = symbol_positions(counts)
    try:
        columns = [at for event in events for at in sorted(positions[s] for s in event)]
    except KeyError as error:
        raise ValueError(
            f"an event holds the symbol {error.args[0]!r}, which the counts lack; "
            "list it with a count of 0"
        ) from None
    starts = np.cumsum([0, *map(len, events)])
    entries = np.ones(len(columns)), np.array(columns, dtype=np.intp), starts
    return csr_array(entries, shape=(len(events), len(positions)))
