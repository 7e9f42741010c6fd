"""The Dirichlet prior on the shares of a rating's levels."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Self

from confest._families.ratings import Ratings, checked_prior_counts, usable_levels
from confest._frames.containers import computed, evaluate
from confest._frames.levels import level_columns
from confest._inputs.numbers import Floats
from confest._inputs.parameters import LevelCounts
from confest._inputs.scales import values_of_columns


class DirichletPrior(LevelCounts):
    """A Dirichlet prior: a tuple of counts, for ``prior=`` in `confest.ratings`.

    Parameters
    ----------
    counts : iterable of float
        One for each level, above 0. They act as ratings added to every row.

    Examples
    --------
    >>> from confest.ratings import DirichletPrior
    >>> prior = DirichletPrior([1, 1, 2])
    >>> prior.strength, prior.mean
    (4.0, (0.25, 0.25, 0.5))
    """

    __slots__ = ()

    def __new__(cls, counts: Iterable[float]) -> Self:
        return super().__new__(cls, checked_prior_counts(counts))

    def __repr__(self) -> str:
        return f"DirichletPrior({list(self)})"

    @property
    def strength(self) -> float:
        """How many ratings the prior is worth."""
        return math.fsum(self)

    @property
    def mean(self) -> tuple[float, ...]:
        """The share of each level that is expected before any rating."""
        return tuple(count / self.strength for count in self)

    @classmethod
    def fit(cls, counts: Any, *, values: Any = None) -> Self:
        """Fit the prior to many rows (empirical Bayes). Valid rows always give an answer.

        A level that nobody used gets a small count, and rows that differ no more than chance
        would make them get a strong prior. With no ratings at all, each level gets one count.

        Parameters
        ----------
        counts : array or table
            A column for each level, as for `confest.ratings.lower_bound`. Rows with a missing
            count are skipped.
        values : sequence of float, optional
            What each level is worth. The prior is no stronger than the spread of the rows' mean
            ratings supports. The default is as for `confest.ratings.lower_bound`.

        Examples
        --------
        >>> from confest.ratings import DirichletPrior
        >>> prior = DirichletPrior.fit([[0, 9, 1], [0, 2, 14], [0, 5, 6], [0, 1, 0]])
        >>> [round(share, 1) for share in prior.mean], min(prior) > 0
        ([0.0, 0.5, 0.4], True)
        """
        columns, names = level_columns(counts)
        family = Ratings(tuple(values_of_columns(values, len(columns), names)))
        levels = _in_memory(columns)
        return cls(family.fit(family.summary((sum(levels[1:], levels[0]), *levels))))


def _in_memory(columns: Sequence[Any]) -> list[Floats]:
    """Checked and flat, whatever held them."""
    found: list[Floats] = []

    def keep(*arrays: Any) -> Floats:
        found.extend(usable_levels(arrays, strict=True, way_out="leave such rows out"))
        return found[0]

    evaluate(keep, *computed(*columns))
    return [column.ravel() for column in found]
