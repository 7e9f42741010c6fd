"""q-values: for each row, the mean of the error probabilities that are no larger than its own."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import Floats


def running_means(rising: Floats, ties: NDArray[np.intp]) -> Floats:
    """The q-value of each distinct error probability, given how many rows have it."""
    means = (rising * ties).cumsum() / ties.cumsum()
    # Rounding must not put a mean above its largest term, or out of order.
    return np.maximum.accumulate(np.minimum(means, rising))


@dataclass(frozen=True, eq=False)
class Errors:
    """The distinct error probabilities of the rows that are likelier right than wrong."""

    rising: Floats
    ties: NDArray[np.intp]
    tested: int

    @classmethod
    def of(cls, errors: Floats) -> Self:
        tested = int(np.count_nonzero(errors == errors))
        return cls(*np.unique(errors[errors <= 0.5], return_counts=True), tested)

    @classmethod
    def merged(cls, batches: Iterable[Self]) -> Self:
        held: list[Self] = []
        for batch in batches:
            held.append(batch)
            if sum(each.rising.size for each in held[1:]) > held[0].rising.size:
                held = [cls._joined(held)]
        return cls._joined(held) if held[1:] else held[0]

    @classmethod
    def _joined(cls, held: list[Self]) -> Self:
        rising, places = np.unique(np.concatenate([e.rising for e in held]), return_inverse=True)
        ties = np.bincount(places, np.concatenate([e.ties for e in held])).astype(np.intp)
        return cls(rising, ties, sum(each.tested for each in held))

    @cached_property
    def _means(self) -> Floats:
        return np.append(running_means(self.rising, self.ties), 1)

    def q_values(self, errors: Floats) -> Floats:
        """Of some of the rows. One that is likelier wrong than right gets 1."""
        return np.where(errors == errors, self._means[self.rising.searchsorted(errors)], np.nan)

    def discoveries(self, level: float) -> int:
        return int(self.ties[self._means[:-1] <= level].sum())
