import numpy as np
from numpy.typing import NDArray

def first_outside(values: NDArray[np.float64], largest: float) -> int: ...
def worst_ratios(
    counts: NDArray[np.float64],
    pmfs: NDArray[np.float64],
    sum_tolerance: float,
    out: NDArray[np.float64],
) -> tuple[int, int]: ...
def select_rows(
    counts: NDArray[np.float64], references: NDArray[np.float64], out: NDArray[np.float64]
) -> int: ...
def log_scale(counts: NDArray[np.float64], log_reference: NDArray[np.float64]) -> float: ...
