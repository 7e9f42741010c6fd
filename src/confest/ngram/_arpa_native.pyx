"""The compiled parts of the ARPA reader. This file owns their memory."""

cimport cython
from libc.stdint cimport int32_t, int64_t

from confest._kernel.arrays cimport (
    NPY_FLOAT64,
    NPY_INT32,
    NPY_INT64,
    data_of,
    import_array,
    size_of,
)
from confest.ngram._arpa_linking cimport counting_sort, descend
from confest.ngram._arpa_parsing cimport Lexicon, Rows, index_words, parse_lines
from confest.ngram._sentences cimport BLOCK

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

    def parse(self, bytes text, Py_ssize_t begin, int64_t line, int length):
        """The offset and line where parsing stopped, then the fields of `Rows`."""
        # A line has at least two bytes a field, and one more row is tried than is kept.
        cdef Py_ssize_t capacity = (len(text) - begin) // (2 * length + 2) + 1
        tokens, lines = np.empty((length, capacity), np.int32), np.empty(capacity, np.int64)
        log_prob, log_scale = np.empty((2, capacity))
        cdef Rows rows = Rows(
            length, 0, capacity, ints(tokens), doubles(log_prob), doubles(log_scale),
            <int64_t*>data_of(lines, NPY_INT64),
        )
        cdef list words = []
        end = parse_lines(text, begin, len(text), &line, &self.lexicon, &rows, words)
        used = slice(rows.count)
        return end, line, words, tokens[:, used], log_prob[used], log_scale[used], lines[used]


def find_children(starts, token, nodes, wanted):
    """Replace each of `nodes` by its child for a `wanted` token, as `descend` does."""
    cdef const int32_t* first = ints(starts)
    cdef const int32_t* tokens = ints(token)
    cdef const int32_t* sought = ints(wanted)
    cdef int32_t* node = ints(nodes)
    cdef Py_ssize_t done = 0, count = size_of(nodes)
    with nogil:
        while done < count:
            descend(first, tokens, node + done, sought + done, <int>min(count - done, <int>BLOCK))
            done += BLOCK


def sort_rows(rows, keys, Py_ssize_t key_count):
    """A permutation sorted stably by `keys[rows]`, and where each key starts in it."""
    result, starts = np.empty_like(rows), np.zeros(key_count + 1, np.int32)
    counting_sort(ints(keys), ints(rows), size_of(rows), ints(starts), key_count, ints(result))
    return result, starts
