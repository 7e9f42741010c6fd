from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._frames.labels import Codes, Counts

LONGEST_ANTECEDENT: int

def number_baskets(
    baskets: Iterable[Any], items_of: Callable[[Any, int], Iterable[Any]]
) -> tuple[Counts, Codes, list[Any]]: ...
def tidy_rows(starts: Counts, entries: Codes, renamed: Codes) -> tuple[Counts, Codes]: ...
def first_equal_rows(starts: Counts, entries: Codes) -> Codes: ...

class Search:
    def __init__(
        self,
        *,
        holders: tuple[Counts, Codes],
        distinct_holders: tuple[Counts, Codes],
        baskets: tuple[Counts, Codes],
        repeats: Codes,
        labels: Codes,
        twins_before: Codes,
        allowed: NDArray[np.bool_],
        wanted: NDArray[np.bool_],
        group_of: Codes,
        group_counts: Codes,
        first_order: Codes,
        n_baskets: int,
        by: str,
        alpha: float,
        keep_redundant: bool,
        top: int,
        max_antecedent: int,
    ) -> None: ...
    def begin(self, length: int) -> None: ...
    def stop(self) -> None: ...
    def steps_done(self) -> int: ...
    def rules(self) -> tuple[Codes, Codes, Counts, Counts, NDArray[np.float64]]: ...

class Worker:
    def __init__(self, search: Search) -> None: ...
    def walk(self) -> int: ...
