import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import Floats
from confest.ngram._arpa_trie import GrowingTrie
from confest.ngram._trie import Ints

def index_arpa_nodes(trie: GrowingTrie) -> None: ...
def link_arpa_nodes(trie: GrowingTrie, nodes: Ints, tokens: Ints) -> int: ...

class ArpaParser:
    def __init__(self, spellings: bytes, starts: NDArray[np.int64]) -> None: ...
    def parse(
        self, text: bytes, begin: int, length: int
    ) -> tuple[int, list[bytes], Ints, Floats, Floats, Ints]: ...
