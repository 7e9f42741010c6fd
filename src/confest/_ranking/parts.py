"""A table too large to hold, as the command line hands it to a ranking."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Parts:
    """`read` gives one Arrow table or more, and the same rows at each call if `rereadable`.

    A column may be integers in one part and floats in another. `on_sums` is shown the sums of all
    the groups before they are ranked, in the order of their first rows.
    """

    read: Callable[[], Iterable[Any]]
    rereadable: bool = True
    on_sums: Callable[[Any], None] = lambda sums: None
