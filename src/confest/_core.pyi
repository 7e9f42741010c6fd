from typing import Any

import numpy as np
from numpy.typing import NDArray

SIMD_PATH: str
SIMD_PATHS: list[str]
HAS_AVX2: bool

lower_bound: np.ufunc
upper_bound: np.ufunc
betaincinv: np.ufunc
betainccinv: np.ufunc
lower_bound_with_prior: np.ufunc
upper_bound_with_prior: np.ufunc
solved_lower_bound: np.ufunc
solved_upper_bound: np.ufunc
gammaincinv: np.ufunc
gammainccinv: np.ufunc
exposure_lower_bound: np.ufunc
exposure_upper_bound: np.ufunc
solved_exposure_lower_bound: np.ufunc
solved_exposure_upper_bound: np.ufunc
probability_above: np.ufunc
probability_below: np.ufunc
exposure_probability_above: np.ufunc
exposure_probability_below: np.ufunc
probability_of_gain: np.ufunc
least_gain: np.ufunc

def fill_with_draws(
    out: NDArray[np.float64],
    is_gamma: bool,
    columns: list[NDArray[Any]],
    key: int,
    positions: NDArray[np.int64] | int,
) -> bool: ...
