"""The arrays behind a table of rules."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from confest._frames.labels import NO_ITEM, Codes, Counts
from confest._inputs.numbers import Floats
from confest.rules._items import Antecedents, Items

NUMBERS = ("n", "x", "support", "confidence", "lift", "score")
NAMES = ("antecedent", "consequent", *NUMBERS)


@dataclass(frozen=True, eq=False)
class Columns:
    """Items are positions in `labels`. Counts are stored, and the measures derived from them."""

    labels: tuple[Hashable, ...]
    item_counts: Counts
    n_baskets: int
    antecedent: Codes  # A row for each rule, padded on the right with NO_ITEM.
    consequent: Codes
    n: Counts
    x: Counts
    score: Floats

    def __len__(self) -> int:
        return len(self.x)

    @property
    def support(self) -> Floats:
        return self.x / self.n_baskets

    @property
    def confidence(self) -> Floats:
        return self.x / self.n

    @property
    def lift(self) -> Floats:
        return self.confidence / (self.item_counts[self.consequent] / self.n_baskets)

    def take(self, rows: Any) -> Self:
        stored = ("antecedent", "consequent", "n", "x", "score")
        return replace(self, **{name: getattr(self, name)[rows] for name in stored})

    def antecedent_lists(self) -> tuple[Counts, Codes]:
        """Where each antecedent starts, and all their items end to end."""
        filled = self.antecedent != NO_ITEM
        return np.concatenate([[0], np.cumsum(filled.sum(axis=1))]), self.antecedent[filled]

    def distinct_antecedents(self) -> tuple[list[tuple[Hashable, ...]], NDArray[np.integer]]:
        """Each different antecedent as a tuple of labels, and which one each rule has."""
        if self.antecedent.shape[1] == 1:  # Much quicker than comparing rows.
            rows, which = np.unique(self.antecedent[:, 0], return_inverse=True)
            return [(self.labels[i],) for i in rows.tolist()], which
        rows, which = np.unique(self.antecedent, axis=0, return_inverse=True)
        tuples = [tuple(self.labels[i] for i in row if i != NO_ITEM) for row in rows.tolist()]
        return tuples, which.ravel()

    def distinct_consequents(self) -> tuple[list[Hashable], NDArray[np.integer]]:
        items, which = np.unique(self.consequent, return_inverse=True)
        return [self.labels[i] for i in items.tolist()], which

    def column(self, name: str) -> NDArray[Any]:
        if name in NUMBERS:
            return np.array(getattr(self, name))
        distinct = self.distinct_antecedents if name == "antecedent" else self.distinct_consequents
        values, which = distinct()
        column = np.fromiter(values, dtype=np.object_, count=len(values)).take(which)
        if name == "antecedent":
            return column.view(Antecedents)
        return column.view(Items) if any(isinstance(item, tuple) for item in values) else column
