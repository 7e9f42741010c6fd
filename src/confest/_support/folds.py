"""Folds for cross-validation."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray


def dealt_folds(
    classes: NDArray[Any], count: int, random: Any
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Stratified folds. Unlike scikit-learn's, they accept a class with fewer rows than folds."""
    order = random.permutation(len(classes))
    folds = np.empty(len(classes), dtype=np.intp)
    folds[order[np.argsort(classes[order], kind="stable")]] = np.arange(len(classes)) % count
    for fold in range(min(count, len(classes))):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
