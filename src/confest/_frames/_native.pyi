import numpy as np
from numpy.typing import NDArray

def number_texts(
    chunks: list[tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.bool_] | None]], seed: int
) -> NDArray[np.int64]: ...
def holds_word(text: NDArray[np.uint8], word: bytes) -> bool: ...
