import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import Floats
from confest.ngram._trie import Ints

def find_children(starts: Ints, token: Ints, nodes: Ints, wanted: Ints) -> None: ...
def sort_rows(rows: Ints, keys: Ints, key_count: int) -> tuple[Ints, Ints]: ...

class ArpaParser:
    def __init__(self, spellings: bytes, starts: NDArray[np.int64]) -> None: ...
    def parse(
        self, text: bytes, begin: int, line: int, length: int
    ) -> tuple[int, int, list[bytes], Ints, Floats, Floats, NDArray[np.int64]]: ...
