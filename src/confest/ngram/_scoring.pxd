"""Looks probabilities up in a model in back-off form."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from confest.ngram._shared cimport ABSENT, END

cdef enum:
    LONGEST_CONTEXT = 9  # MAX_ORDER - 1


cdef struct History:
    # The known contexts that end at the latest token, shortest first.
    int size
    int32_t nodes[LONGEST_CONTEXT]


cdef struct Model:
    # The arrays of a Backoff; see _trie.py.
    const int32_t* first_child
    const int32_t* token
    const double* prob
    const double* scale
    const double* ceiling  # or NULL
    Py_ssize_t contexts


cdef inline double ceiling_of(const Model* model, int32_t context) noexcept nogil:
    return model.ceiling[context] if model.ceiling else INFINITY


cdef inline int32_t find_child(const Model* model, int32_t context, int32_t token) noexcept nogil:
    cdef int32_t low = model.first_child[context], half
    cdef int32_t size = model.first_child[context + 1] - low
    while size > 1:
        half = size >> 1
        low += half if model.token[low + half] <= token else 0
        size -= half
    return low if size and model.token[low] == token else ABSENT


cdef inline double advance(const Model* model, History* history, int32_t token) noexcept nogil:
    """Append a token to the history, and return the probability it had there."""
    cdef History before = history[0]
    cdef int32_t context, node = token
    cdef double p = model.prob[node]
    cdef int length
    history.size = 0
    remember(model, history, node)
    for length in range(before.size):
        context = before.nodes[length]
        # An n-gram whose suffix was never seen was never seen either.
        if node != ABSENT:
            node = find_child(model, context, token)
        if node == ABSENT:
            p = min(model.scale[context] * p, ceiling_of(model, context))
        else:
            p = model.prob[node]
            remember(model, history, node)
    return p


cdef inline void remember(const Model* model, History* history, int32_t node) noexcept nogil:
    if node < model.contexts and history.size < LONGEST_CONTEXT:
        history.nodes[history.size] = node
        history.size += 1


cdef inline int matched_length(
    const Model* model, const History* history, int32_t token
) noexcept nogil:
    """The length of the longest n-gram that the token would end, after the history."""
    cdef int length = 0
    while length < history.size and find_child(model, history.nodes[length], token) != ABSENT:
        length += 1
    return length + 1


cdef inline void write_distribution(
    const Model* model, const History* history, double* p
) noexcept nogil:
    """The probability of every token, from </s> on."""
    cdef Py_ssize_t i, size = model.first_child[1] - END
    cdef int32_t node, child
    cdef int length
    cdef double scale, ceiling
    for i in range(size):
        p[i] = model.prob[END + i]
    for length in range(history.size):
        node = history.nodes[length]
        scale, ceiling = model.scale[node], ceiling_of(model, node)
        for i in range(size):
            p[i] = min(scale * p[i], ceiling)
        for child in range(model.first_child[node], model.first_child[node + 1]):
            p[model.token[child] - END] = model.prob[child]
