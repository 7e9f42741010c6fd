"""The compiled parts of the ARPA reader. This file owns their memory."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t

from confest._kernel.arrays cimport (
    NPY_FLOAT64,
    NPY_INT32,
    NPY_INT64,
    NPY_UINT8,
    data_of,
    import_array,
    size_of,
)
from confest.ngram._arpa_linking cimport Links, child_of, index_nodes
from confest.ngram._arpa_parsing cimport Lexicon, Rows, index_words, parse_lines

import numpy as np

import_array()


cdef int32_t* ints(array) except NULL:
    return <int32_t*>data_of(array, NPY_INT32)


cdef double* doubles(array) except NULL:
    return <double*>data_of(array, NPY_FLOAT64)


@cython.final
cdef class ArpaParser:
    """Parses n-gram lines into the codes of the words that `spelled` lists."""

    cdef tuple memory
    cdef Lexicon lexicon

    def __cinit__(self, bytes spellings, starts):
        slots = np.zeros(min(4 * len(starts), 2**32), np.int32)
        self.memory = spellings, starts, slots
        self.lexicon.spellings, self.lexicon.slots = spellings, ints(slots)
        self.lexicon.starts = <int64_t*>data_of(starts, NPY_INT64)
        self.lexicon.slot_count = len(slots)
        index_words(&self.lexicon, len(starts) - 1)

    def parse(self, bytes text, Py_ssize_t begin, int length):
        """Where parsing stopped, then the words, tokens, two logarithms and offset of each row."""
        # A line has at least two bytes a field, and one more row is tried than is kept.
        cdef Py_ssize_t capacity = (len(text) - begin) // (2 * length + 2) + 1
        tokens, offset = np.empty((length, capacity), np.int32), np.empty(capacity, np.int32)
        log_prob, log_scale = np.empty((2, capacity))
        cdef Rows rows = Rows(
            length, 0, capacity, ints(tokens), doubles(log_prob), doubles(log_scale), ints(offset)
        )
        cdef list words = []
        end = parse_lines(text, begin, len(text), &self.lexicon, &rows, words)
        used = slice(rows.count)
        return end, words, tokens[:, used], log_prob[used], log_scale[used], offset[used]


cdef Links links_of(trie):
    cdef Links links
    links.key, links.suffix = <int64_t*>data_of(trie.key, NPY_INT64), ints(trie.suffix)
    links.length, links.size = <uint8_t*>data_of(trie.length, NPY_UINT8), trie.size
    links.prob, links.scale = doubles(trie.prob), doubles(trie.scale)
    links.slots, links.slot_count = ints(trie.slots), size_of(trie.slots)
    return links


def index_arpa_nodes(trie):
    """Fill the empty hash table of a GrowingTrie."""
    cdef Links links = links_of(trie)
    with nogil:
        index_nodes(&links)


def link_arpa_nodes(trie, nodes, tokens):
    """Replace each of `nodes` by its child for a token, and return the new size of the trie."""
    cdef Links links = links_of(trie)
    cdef int32_t* node = ints(nodes)
    cdef const int32_t* token = ints(tokens)
    cdef Py_ssize_t i, count = size_of(nodes)
    with nogil:
        for i in range(count):
            node[i] = child_of(&links, node[i], token[i])
    return links.size
