from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from confest.rules._labels import Codes, Counts

LONGEST_ANTECEDENT: int

class Problem:
    n_items: int
    steps: int
    def __init__(
        self,
        *,
        holders: tuple[Counts, Codes],
        distinct_holders: tuple[Counts, Codes],
        distinct_baskets: tuple[Counts, Codes],
        repeats: Codes,
        labels: Codes,
        twins_before: Codes,
        wanted: NDArray[np.uint8],
        n_baskets: int,
        by_lift: bool,
        alpha: float,
        keep_redundant: bool,
        exact_score: Callable[[int, int, int], float],
    ) -> None: ...

class Leaders:
    def __init__(self, problem: Problem, capacity: int) -> None: ...
    def arrays(self, width: int) -> tuple[Codes, Codes, Counts, Counts]: ...

class Search:
    steps_done: int
    reached_length: bool
    def __init__(self, length: int) -> None: ...
    def stop(self) -> None: ...

class Walker:
    def __init__(self, problem: Problem, leaders: Leaders) -> None: ...
    def walk(self, search: Search) -> None: ...
