"""The compiled parts of the ARPA reader. This file owns their memory."""

cimport cython
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memmove

from confest._kernel.arrays cimport (
    NPY_FLOAT64,
    NPY_INT32,
    NPY_INT64,
    NPY_UINT8,
    data_of,
    import_array,
    size_of,
)
from confest.ngram._arpa_linking cimport counting_sort, descend
from confest.ngram._arpa_parsing cimport OVERREAD, Lexicon, Rows, Slot, index_words, parse_lines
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
        spellings += bytes(OVERREAD)
        slots = np.zeros((2 * len(starts), sizeof(Slot) // sizeof(double)))
        self.memory = spellings, starts, slots
        self.lexicon.spellings, self.lexicon.slots = spellings, <Slot*>doubles(slots)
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
        padded = text + bytes(OVERREAD)
        end = parse_lines(padded, begin, len(text), &line, &self.lexicon, &rows, words)
        used = slice(rows.count)
        return end, line, words, tokens[:, used], log_prob[used], log_scale[used], lines[used]


def find_nodes(first_child, token, ngrams):
    """The node of the n-gram in each column, or a negative number, as `descend` gives."""
    cdef const int32_t* starts = ints(first_child)
    cdef const int32_t* tokens = ints(token)
    nodes = ngrams[0].copy()
    cdef int32_t* node = ints(nodes)
    cdef const int32_t* wanted
    cdef Py_ssize_t done, count = size_of(nodes)
    for row in ngrams[1:]:
        row = np.ascontiguousarray(row)
        wanted = ints(row)
        for done in range(0, count, BLOCK):
            descend(starts, tokens, node + done, wanted + done, <int>min(count - done, <int>BLOCK))
    return nodes


def sort_rows(rows, keys, starts, result):
    """See `counting_sort`. None stands for all the rows in order."""
    cdef const int32_t* given = NULL if rows is None else ints(rows)
    counting_sort(ints(keys), given, size_of(keys), ints(starts), size_of(starts) - 1, ints(result))


def open_gaps(items, Py_ssize_t width, places):
    """Move items of `width` bytes into the room at their end, to leave a gap before each place."""
    cdef char* first = <char*>data_of(items, NPY_UINT8)
    cdef const int32_t* place = ints(places)
    cdef Py_ssize_t i, begin, end = size_of(items) - size_of(places) * width
    for i in range(size_of(places), 0, -1):
        begin = place[i - 1] * width
        memmove(first + begin + i * width, first + begin, end - begin)
        end = begin
