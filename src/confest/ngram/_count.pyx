# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
"""Counts n-grams in linear time, with no hashing or comparison sort.

Visiting the text token by token (every place of one token, then every place of the next) meets
each context's children in sorted order, with repeats adjacent. So each order takes one pass to
size the contexts and one to fill them.
"""

from libc.stdint cimport int32_t

from confest.ngram._shared cimport ABSENT, END, ROOT, START, stop_on_interrupt

import numpy as np

from confest.ngram._trie import Counts


cdef struct Cursor:
    int32_t token  # that of the context's latest child
    int32_t children


cdef class Levels:
    """Builds the trie one length at a time."""

    cdef const int32_t[::1] group_end  # the places of token t are group_end[t - 1] to group_end[t]
    cdef int32_t[::1] places  # positions in the text, grouped by token
    # The latest level's node that ends at each place, and the one that ends just before it.
    cdef int32_t[::1] node, context
    cdef int32_t begin, end  # the latest level's nodes

    def __cinit__(self, const int32_t[::1] stream, frequencies):
        ends = np.cumsum(frequencies, dtype=np.int32)
        cdef int32_t[::1] free = ends - frequencies
        cdef Py_ssize_t position
        self.group_end = ends
        self.places = np.empty(stream.shape[0], np.int32)
        self.node = np.arange(len(frequencies), dtype=np.int32).repeat(frequencies)
        self.begin, self.end = START, len(frequencies)
        with nogil:
            for position in range(stream.shape[0]):
                stop_on_interrupt(position)
                self.places[free[stream[position]]] = <int32_t>position
                free[stream[position]] += 1

    cdef int find_contexts(self) except -1:
        """The only jumps about the text, in bare loops so that their cache misses overlap."""
        cdef int32_t[::1] before = np.empty(self.places.shape[0] + 1, np.int32)
        cdef Py_ssize_t i
        self.context = np.empty(self.places.shape[0], np.int32)
        with nogil:
            before[0] = ABSENT
            for i in range(self.places.shape[0]):
                stop_on_interrupt(i)
                before[self.places[i] + 1] = self.node[i]
            for i in range(self.places.shape[0]):
                stop_on_interrupt(i)
                self.context[i] = before[self.places[i]]
        return 0

    cdef int rank_children(self, Cursor[::1] cursors, int32_t[::1] rank) except -1 nogil:
        """Count each context's children, and note which of them stands at each place."""
        cdef int32_t token, context
        cdef Py_ssize_t i
        cdef Cursor* cursor
        for token in range(END, <int32_t>self.group_end.shape[0]):
            for i in range(self.group_end[token - 1], self.group_end[token]):
                stop_on_interrupt(i)
                context = self.context[i]
                if context == ABSENT:
                    rank[i] = ABSENT
                    continue
                cursor = &cursors[context - self.begin]
                cursor.children += cursor.token != token
                cursor.token = token
                rank[i] = cursor.children - 1
        return 0

    cdef tuple next_level(self):
        """The first child of each node of the latest level, and the arrays of those children."""
        self.find_contexts()
        cursors = np.zeros(self.end - self.begin, [("token", np.int32), ("children", np.int32)])
        cdef int32_t[::1] rank = np.empty(self.places.shape[0], np.int32)
        cdef Cursor[::1] cursor_view = cursors
        with nogil:
            self.rank_children(cursor_view, rank)

        children = cursors["children"]
        cdef int32_t size = children.sum()
        cdef int32_t[::1] first = np.cumsum(children, dtype=np.int32) - children
        cdef int32_t[::1] last_token = np.empty(size, np.int32)
        cdef int32_t[::1] occurrences = np.zeros(size, np.int32)
        cdef int32_t[::1] suffix = np.empty(size, np.int32)
        cdef int32_t token, child
        cdef Py_ssize_t i
        with nogil:
            self.node[:self.group_end[START]] = ABSENT  # no longer n-gram ends in <s>
            for token in range(END, <int32_t>self.group_end.shape[0]):
                for i in range(self.group_end[token - 1], self.group_end[token]):
                    stop_on_interrupt(i)
                    if rank[i] == ABSENT:
                        self.node[i] = ABSENT
                        continue
                    child = first[self.context[i] - self.begin] + rank[i]
                    last_token[child] = token
                    occurrences[child] += 1
                    suffix[child] = self.node[i]
                    self.node[i] = self.end + child
        self.begin, self.end = self.end, self.end + size
        return np.asarray(first) + self.begin, last_token, occurrences, suffix


def count_ngrams(stream, Py_ssize_t code_count, int order):
    """Count the n-grams, up to `order` tokens long, that lie within a sentence of the stream."""
    frequencies = np.bincount(stream, minlength=code_count).astype(np.int32)
    cdef Levels levels = Levels(stream, frequencies)
    parts = [([END], np.arange(code_count), frequencies, np.full(code_count, ROOT))]
    level_starts = [END, code_count]
    for _ in range(1, order):
        parts.append(levels.next_level())
        level_starts.append(levels.end)
    parts.append(([levels.end], *[frequencies[:0]] * 3))
    return Counts(*[np.concatenate(part, dtype=np.int32) for part in zip(*parts)], level_starts)
