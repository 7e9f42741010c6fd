# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
"""Looks probabilities up in a model in back-off form."""

cimport cython
from libc.math cimport log
from libc.stdint cimport int32_t

from confest.ngram._shared cimport ABSENT, END, START, stop_on_interrupt

import numpy as np

cdef enum:
    LONGEST_CONTEXT = 4


cdef struct History:
    # The known contexts that end at the latest token, shortest first.
    int size
    int32_t nodes[LONGEST_CONTEXT]


@cython.final
cdef class Scorer:
    """Scores token codes, which must lie within the model's vocabulary."""

    cdef readonly object model
    cdef const int32_t[::1] first_child, token
    cdef const double[::1] prob, scale, ceiling

    def __cinit__(self, model):
        self.model = model
        self.first_child, self.token, self.prob, self.scale, self.ceiling = model

    def __reduce__(self):
        return Scorer, (self.model,)

    cdef inline int32_t child(self, int32_t context, int32_t token) noexcept nogil:
        cdef int32_t low = self.first_child[context], half
        cdef int32_t size = self.first_child[context + 1] - low
        while size > 1:
            half = size >> 1
            low += half if self.token[low + half] <= token else 0
            size -= half
        return low if size and self.token[low] == token else ABSENT

    cdef double advance(self, History* history, int32_t token) noexcept nogil:
        """Append a token to the history, and return the probability it had there."""
        cdef History before = history[0]
        cdef int32_t context, node = token
        cdef double p = self.prob[node]
        cdef int length
        history.size = 0
        self.remember(history, node)
        for length in range(before.size):
            context = before.nodes[length]
            # An n-gram whose suffix was never seen was never seen either.
            if node != ABSENT:
                node = self.child(context, token)
            if node == ABSENT:
                p = min(self.scale[context] * p, self.ceiling[context])
            else:
                p = self.prob[node]
                self.remember(history, node)
        return p

    cdef inline void remember(self, History* history, int32_t node) noexcept nogil:
        if node < self.scale.shape[0] and history.size < LONGEST_CONTEXT:
            history.nodes[history.size] = node
            history.size += 1

    cdef History follow(self, list context):
        cdef History history
        history.size = 0
        for token in context:
            self.advance(&history, token)
        return history

    def probability(self, int32_t token, list context):
        cdef History history = self.follow(context)
        return self.advance(&history, token)

    def distribution(self, list context):
        """The probability of every token, from </s> on."""
        cdef History history = self.follow(context)
        cdef int32_t node, child
        cdef int length
        result = self.model.prob[END:self.first_child[1]].copy()
        cdef double[::1] p = result
        for length in range(history.size):
            node = history.nodes[length]
            np.minimum(self.scale[node] * result, self.ceiling[node], out=result)
            for child in range(self.first_child[node], self.first_child[node + 1]):
                p[self.token[child] - END] = self.prob[child]
        return result

    def log_likelihoods(self, stream):
        """The natural log of the probability of each sentence."""
        result = np.zeros(np.count_nonzero(stream == START))
        cdef const int32_t[::1] tokens = stream
        cdef double[::1] totals = result
        cdef Py_ssize_t position, sentence = -1
        cdef History history
        history.size = 0
        with nogil:
            for position in range(tokens.shape[0]):
                stop_on_interrupt(position)
                if tokens[position] == START:
                    sentence += 1
                    history.size = 0
                    self.remember(&history, START)
                else:
                    totals[sentence] += log(self.advance(&history, tokens[position]))
        return result
