"""What a ranking must be told about a kind of count: how to read it, and how to score it.

Both parts travel to the workers of a cluster, so they must pickle.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from confest._frames.series import holds_integers
from confest._frames.tables import Table
from confest._inputs.numbers import Floats

# Arrays that add up over a group's rows. A row with a missing count is NaN in all of them.
# The first is held to the limit of 2**53, so no count may exceed it.
Terms: TypeAlias = tuple[Floats, ...]
# A prior's parameters, each one number for all rows or an array with one for each.
Shapes: TypeAlias = tuple[float | Floats, ...]

# What an error about an impossible row suggests.
WAY_OUT = "leave such rows out with invalid='skip'"


class Total(NamedTuple):
    """A column of the result that shows the sums of one term."""

    name: str
    term: int
    whole: bool


def column_total(table: Table, name: str, term: int) -> Total:
    """A total that keeps the name of its column, and is whole if that is."""
    return Total(name, term, holds_integers(table.get_column(name)))


class Counts(Protocol):
    """How a table holds its counts."""

    @property
    def columns(self) -> Sequence[tuple[str, str]]:
        """The columns that are read, each as (the argument that named it, its name)."""

    @property
    def new_columns(self) -> Sequence[str]:
        """The totals that are named after no column of the input."""

    def impossible(self, table: Table) -> NDArray[np.bool_]:
        """The rows that `read` would refuse."""

    def read(self, table: Table) -> Terms:
        """Each row's terms, or an error that names the first impossible row."""

    def totals(self, table: Table) -> Sequence[Total]:
        """How sums are shown. It may look at the columns' types, but not at their values."""

    def settled(self, sums: Terms) -> Terms:
        """Sums made valid again, where rounding each on its own has left them at odds."""


@runtime_checkable
class Tallied(Protocol):
    """Counts with so many terms that they are summed without ever holding each row's."""

    def tallies(self, table: Table, keys: Sequence[str]) -> tuple[Table, Terms]:
        """The keys of each group, in the order of their first rows, and its checked terms."""


class Prior(Protocol):
    """Where the prior of each ranked row comes from."""

    @property
    def columns(self) -> Sequence[str]:
        """The columns that are read. Sums keep them as keys."""

    @property
    def needs_all_rows(self) -> bool:
        """Whether `shapes` must see the ranked rows together, as a fit does."""

    def shapes(self, rows: Table, terms: Terms) -> Shapes:
        """The prior of these rows, of which there may be none."""


@runtime_checkable
class Summarised(Protocol):
    """A fitted prior that is the same for all rows, and needs only a summary of them."""

    def shapes_of_parts(self, parts: Iterable[Terms]) -> Shapes | None:
        """What `shapes` gives for the parts together. None if it needs the rows after all."""


class Scoring(Protocol):
    """What counts and their prior are worth."""

    @property
    def detail_names(self) -> Sequence[str]:
        """The columns that `details` gives, the prior's parameters last."""

    def scores(self, terms: Terms, shapes: Shapes) -> Floats:
        """A score for each row, or NaN."""

    def details(self, terms: Terms, shapes: Shapes) -> Sequence[Floats]:
        """More about the rows that are kept."""


def shapes_at(shapes: Shapes, rows: NDArray[np.intp] | slice) -> Shapes:
    return tuple(shape[rows] if isinstance(shape, np.ndarray) else shape for shape in shapes)
