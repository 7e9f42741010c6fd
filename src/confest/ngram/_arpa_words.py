"""The vocabulary as the compiled reader and writer of ARPA files take it."""

import numpy as np
from numpy.typing import NDArray


def spelled(tokens: list[str]) -> tuple[bytes, NDArray[np.int64]]:
    """The tokens in UTF-8, each with a space after it, and where each starts, by code."""
    spellings = " ".join(["", *tokens, ""]).encode()  # No token has code 0.
    ends = np.flatnonzero(np.frombuffer(spellings, np.uint8) == ord(" ")) + 1
    return spellings, np.append(0, ends)
