from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import Floats

class Sweep:
    log_odds: Floats
    doubt: Floats
    scores: Floats
    weights: Floats
    curvatures: Floats
    covariance: Floats
    chain_covariances: list[Floats]
    variances: list[Floats]
    absorbed: list[Floats]
    def __init__(
        self,
        n: Floats,
        x: Floats,
        regressors: Floats,
        chains: Sequence[object],
        coefficients: Floats,
        log_spreads: Floats,
        effects: Sequence[Floats],
        *,
        exposures: bool,
    ) -> None: ...
    def run(self) -> None: ...
    def doubt_without(self, weights: Floats) -> Floats: ...

def nested(
    children: NDArray[np.int32], codes: NDArray[np.int32], parents: NDArray[np.int32]
) -> bool: ...
