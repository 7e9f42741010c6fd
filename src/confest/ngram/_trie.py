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
MARKERS = ("<s>", "</s>", "<unk>")
# In place of a smoothing's name, for a model that was read from an ARPA file.
ARPA = "arpa"

MAX_ORDER = 10
# A token adds at most one node for each order, and nodes are numbered in 32 bits.
MAX_TOKENS = 200_000_000


class Counts(NamedTuple):
    """The n-grams of a text."""

    first_child: Ints  # the children of context c are first_child[c] up to first_child[c + 1]
    token: Ints  # the last token of each node
    occurrences: Ints
    suffix: Ints  # the node without its first token
    level_starts: list[int]  # the first node of each length from 1 up, then the number of nodes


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
