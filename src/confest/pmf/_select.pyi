import numpy as np
from numpy.typing import NDArray

def select_rows(
    counts: NDArray[np.float64], references: NDArray[np.float64], out: NDArray[np.float64]
) -> int: ...
def log_scale(counts: NDArray[np.float64], log_reference: NDArray[np.float64]) -> float: ...
