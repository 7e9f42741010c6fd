"""What the caller says of a table, and what a page needs to know of it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes


class Request(NamedTuple):
    """`counts` has the columns by role, and `sides` the threshold by its side."""

    counts: Mapping[str, Any]
    label: Sequence[str]
    within: Sequence[str]
    alpha: float | None
    prior: tuple[float, float] | None
    sides: Mapping[str, float | str]
    cluster: Sequence[str]


class Column(NamedTuple):
    """A column of numbers, its heading, and how one of them is spelled."""

    name: str
    heading: str
    spell: Callable[[float], str]


class Picture(NamedTuple):
    """`draw` is told whether it draws for a phone. Sizes are in inches, with a phone's second."""

    draw: Callable[[Axes, bool], object]
    widths: tuple[float, float]
    height: float
    caption: str


class Contents(NamedTuple):
    """`columns` begins with the estimate. `names` gives those of the rows at some positions."""

    title: str
    within: Sequence[str]
    name_heading: str
    names: Callable[[Sequence[int]], list[str]]
    columns: list[Column]
    is_ordered: bool
    findings: list[str]
    method: list[str]
    picture: Picture | None
