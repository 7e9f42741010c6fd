import numpy as np
from numpy.typing import NDArray

def first_outside(values: NDArray[np.float64], largest: float) -> int: ...
def worst_ratios(
    counts: NDArray[np.float64],
    pmfs: NDArray[np.float64],
    sum_tolerance: float,
    out: NDArray[np.float64],
) -> tuple[int, int]: ...
