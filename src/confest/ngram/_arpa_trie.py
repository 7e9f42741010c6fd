"""Gathers the n-grams of an ARPA file into the trie that scoring needs."""

import numpy as np

from confest._inputs.numbers import Floats
from confest.ngram._arpa_native import index_arpa_nodes, link_arpa_nodes
from confest.ngram._trie import FIRST_PREDICTED, MAX_NODES, START, Backoff, Ints

_COLUMNS = ("key", "suffix", "length", "prob", "scale")


class GrowingTrie:
    """The arrays of `Links` in _arpa_linking.pxd. Add the n-grams from the shortest up."""

    def __init__(self, prob: Floats, scale: Floats, declared: int) -> None:
        """Begin with the unigrams, by code. The `declared` total is a hint, and may be false."""
        self.size = self._code_count = len(prob)
        self._declared = declared
        self.key = np.arange(self.size, dtype=np.int64)
        self.suffix = np.zeros(self.size, np.int32)
        self.length = np.ones(self.size, np.uint8)
        self.prob, self.scale = prob, scale
        self.slots = np.zeros(1, np.int32)

    def add(self, tokens: Ints, prob: Floats, scale: Floats) -> Ints:
        """Add n-grams, one in each column of `tokens`. Return the columns that are repeats."""
        nodes = tokens[0].copy()
        for context_length in range(1, len(tokens)):
            self._reserve(context_length * len(nodes))
            newest = self.size - 1
            self.size = link_arpa_nodes(self, nodes, np.ascontiguousarray(tokens[context_length]))
        self.prob[nodes], self.scale[nodes] = prob, scale
        newest_before = np.maximum.accumulate(np.append(newest, nodes))[:-1]
        return np.flatnonzero(nodes <= newest_before).astype(np.int32)

    def finish(self, order: int) -> Backoff:
        """Number the nodes as _trie.py says. This uses the trie up."""
        del self.slots, self.suffix
        length = self.length[: self.size]
        # `source` leads from a final number to the node, and `number` back.
        source, number, token = (np.arange(self.size, dtype=np.int32) for _ in range(3))
        first_child = [np.array([FIRST_PREDICTED])]
        begin, end = START, self._code_count
        for level in range(2, order + 1):
            nodes = np.flatnonzero(length == level)
            keys = self.key[nodes]
            keys = number[keys >> 32].astype(np.int64) << 32 | keys & 0xFFFFFFFF
            ranking = keys.argsort()
            nodes, keys = nodes[ranking], keys[ranking]
            children = np.bincount((keys >> 32) - begin, minlength=end - begin)
            first_child.append((end + children.cumsum() - children).astype(np.int32))
            begin, end = end, end + len(nodes)
            source[begin:end], token[begin:end] = nodes, keys & 0xFFFFFFFF
            number[nodes] = np.arange(begin, end)
            del nodes, keys, ranking, children
        del self.key, number
        first_child.append(np.array([end]))
        scale = self.scale[source[:begin]]
        del self.scale
        prob = self.prob[source]
        return Backoff(np.concatenate(first_child, dtype=np.int32), token, prob, scale, np.empty(0))

    def _reserve(self, extra: int) -> None:
        needed = self.size + extra
        if needed <= len(self.key):
            return
        if needed > MAX_NODES:
            raise OverflowError
        # Hurry toward the declared size, but only as fast as the file bears it out.
        wanted = min(4 * needed, max(self._declared + 2 * extra, needed + needed // 4), MAX_NODES)
        del self.slots
        for name in _COLUMNS:
            column = getattr(self, name)
            larger = np.empty(wanted, column.dtype)
            larger[: self.size] = column[: self.size]
            setattr(self, name, larger)
        self.slots = np.zeros(2 * wanted, np.int32)
        index_arpa_nodes(self)
