"""The layout of a model: a trie of n-grams in flat arrays.

Nodes are numbered by length, then by context, then by last token. Node 0 is the empty context,
node 1 is ``<s>`` (a context that is nobody's child), and the vocabulary follows from node 2, so a
token's code is its node. The nodes that can be contexts, all but the longest, come first.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import Floats

Ints: TypeAlias = NDArray[np.int32]

START = 1
FIRST_PREDICTED = 2
UNKNOWN = 3
FIRST_WORD = 4
MARKERS = ("<s>", "</s>", "<unk>")
# In place of a smoothing's name, for a model that was read from an ARPA file.
ARPA = "arpa"

MAX_ORDER = 10
MAX_TOKENS = 400_000_000
MAX_NODES = 2_000_000_000  # they are numbered in 32 bits


class Counts(NamedTuple):
    """The n-grams of a text."""

    first_child: Ints  # the children of context c are first_child[c] up to first_child[c + 1]
    token: Ints  # the last token of each node
    occurrences: Ints
    suffix: Ints  # the node without its first token
    level_starts: list[int]  # the first node of each length from 1 up, then the number of nodes

    def packed(self) -> "Tallies":
        cells = np.column_stack([self.occurrences, self.suffix]).ravel().view(np.float64)
        return Tallies(self.first_child, self.token, cells, self.level_starts)


class Tallies(NamedTuple):
    """`Counts` as they are made, in a form that can turn into a model without a copy."""

    first_child: Ints
    token: Ints
    cells: Floats  # each node's occurrences and suffix, in the 8 bytes of its future probability
    level_starts: list[int]

    def unpacked(self) -> Counts:
        occurrences, suffix = self.cells.view(np.int32).reshape(-1, 2).T.copy()
        return Counts(self.first_child, self.token, occurrences, suffix, self.level_starts)


class Backoff(NamedTuple):
    """Conditional probabilities in back-off form.

    After context c, a child has its own ``prob``. Any other token has
    ``min(scale[c] * q, ceiling[c])``, where q is its probability after the suffix of c.
    A model that caps nothing has an empty ``ceiling``.
    """

    first_child: Ints
    token: Ints
    prob: Floats
    scale: Floats
    ceiling: Floats
