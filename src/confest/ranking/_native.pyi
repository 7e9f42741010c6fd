from typing import Any

import numpy as np
from numpy.typing import NDArray

def rows_above(
    n: NDArray[Any], x: NDArray[Any], slope: float, offset: float, fewest: float, bounded: bool
) -> NDArray[np.intp]: ...
def counts_below(points: NDArray[np.float64], values: NDArray[np.float64]) -> NDArray[np.int64]: ...
def sure_places(drawn: NDArray[np.float64], beyond: int) -> NDArray[np.float64]: ...
