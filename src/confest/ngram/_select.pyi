import numpy as np
from numpy.typing import NDArray

from confest.ngram._trie import Backoff, Counts

def select_contexts(
    counts: Counts, model: Backoff, backed_onto: NDArray[np.uint8], chained: bool
) -> None: ...
