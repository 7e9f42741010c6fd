"""Choosing rules by their items."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._frames.labels import NO_ITEM, as_python, clean, in_order, positions

Named = Iterable[Hashable] | Hashable | None


def listed(named: Named) -> Sequence[Hashable] | None:
    """One item or several as a list. None stands for every item, and a tuple may be either."""
    if named is None or isinstance(named, tuple):
        return named
    if isinstance(named, str | bytes) or not isinstance(named, Iterable):
        return [named]
    return list(as_python(named))


def chosen_items(
    side: str, named: Named, labels: Sequence[Hashable], baskets: str = "basket"
) -> NDArray[np.bool_]:
    """Which of the labels were named for this side of a rule."""
    if (items := listed(named)) is None:
        return np.ones(len(labels), dtype=np.bool_)
    if isinstance(items, tuple) and items in labels:
        items = [items]
    codes = positions([clean(item) for item in items], labels)
    if NO_ITEM in codes:
        raise ValueError(
            f"the {side} {items[int(codes.argmin())]!r} is in no {baskets}; "
            f"items look like {list(labels[:3])}"
        )
    return np.isin(np.arange(len(labels)), codes)


class Items(np.ndarray[Any, np.dtype[np.object_]]):
    """A column in which a tuple is one value. NumPy would compare with each of its parts."""

    def __eq__(self, other: object) -> Any:
        return np.asarray(self) == self._operand(other)

    def __ne__(self, other: object) -> Any:
        return np.asarray(self) != self._operand(other)

    def _operand(self, other: object) -> object:
        if self.dtype == np.object_ and isinstance(other, tuple):
            return np.fromiter([other], dtype=np.object_).reshape(())
        return other


class Antecedents(Items):
    """A column of tuples, each of which equals its items in any order, or its one item."""

    def _operand(self, other: Any) -> object:
        if not (self.size and isinstance(self.flat[0], tuple)):  # As after astype(str).
            return super()._operand(other)
        if isinstance(other, list):
            if any(isinstance(value, tuple) for value in other):  # One for each row.
                return np.fromiter(other, dtype=np.object_)
        elif not isinstance(other, tuple | set | frozenset):
            if np.ndim(other) or isinstance(other, np.ndarray):
                return other
            other = [other]
        return super()._operand(in_order(map(clean, other)))
