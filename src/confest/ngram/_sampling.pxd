"""Draws the next token exactly, without visiting the whole vocabulary.

A proposal is a child of one of the history's contexts, weighted by its probability there and by
the scales of the longer contexts. It is rejected if a longer context has that token as a child,
and otherwise in the share that the ceilings take. What is left follows the model, even one whose
rows don't sum to 1.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from confest.ngram._scoring cimport (
    LONGEST_CONTEXT,
    History,
    Model,
    ceiling_of,
    find_child,
    write_distribution,
)
from confest.ngram._shared cimport ABSENT, END, ROOT

cdef enum:
    PROPOSALS = 64  # large scales make nearly all fail, so the whole row is then written out


cdef struct Sampler:
    const Model* model
    double* running  # by node, the sum of its siblings up to it; zero until a context is visited
    double* row  # room for one distribution


cdef inline Py_ssize_t pick(const double* running, Py_ssize_t size, uniform) except -1:
    """An index, drawn from running sums whose last is positive and finite."""
    cdef Py_ssize_t low = 0, high = size - 1, middle
    cdef double total = running[high], point = <double>uniform() * total
    while low < high:
        middle = (low + high) >> 1
        # A subnormal total may round the point up to itself.
        if running[middle] > point or running[middle] == total:
            high = middle
        else:
            low = middle + 1
    return low


cdef inline double mass_of_children(Sampler* sampler, int32_t context) noexcept:
    cdef int32_t node, first = sampler.model.first_child[context]
    cdef int32_t end = sampler.model.first_child[context + 1]
    cdef double total = 0
    if first == end:
        return 0
    if sampler.running[end - 1] == 0:
        for node in range(first, end):
            total += sampler.model.prob[node]
            sampler.running[node] = total
    return sampler.running[end - 1]


cdef inline double kept_share(
    const Model* model, const History* history, Py_ssize_t length, int32_t node
) noexcept:
    """How much of a proposal from the context of this length the longer contexts keep."""
    cdef double p = model.prob[node], uncapped = p
    cdef int32_t context
    cdef Py_ssize_t longer
    for longer in range(length, history.size):
        context = history.nodes[longer]
        if find_child(model, context, model.token[node]) != ABSENT:
            return 0
        p = min(model.scale[context] * p, ceiling_of(model, context))
        uncapped *= model.scale[context]
    return p / uncapped


cdef inline int32_t draw_from_row(Sampler* sampler, const History* history, uniform) except -1:
    cdef Py_ssize_t i, size = sampler.model.first_child[1] - END
    write_distribution(sampler.model, history, sampler.row)
    for i in range(1, size):
        sampler.row[i] += sampler.row[i - 1]
    if not 0 < sampler.row[size - 1] < INFINITY:
        raise ValueError(
            f"the probabilities after a context sum to {sampler.row[size - 1]}, so no word can "
            "be drawn; correct the model's ARPA file, or use the model only to score"
        )
    return END + pick(sampler.row, size, uniform)


cdef inline int32_t draw_token(Sampler* sampler, const History* history, uniform) except -1:
    """`uniform` returns a random number from 0 to below 1."""
    cdef const Model* model = sampler.model
    cdef double by_length[LONGEST_CONTEXT + 1]
    cdef double weight = 1, total = 0
    cdef int32_t context, first, end, node
    cdef Py_ssize_t step, length
    for step in range(history.size + 1):  # the longest context first
        context = history.nodes[history.size - step - 1] if step < history.size else ROOT
        total += weight * mass_of_children(sampler, context)
        by_length[step] = total
        weight *= model.scale[context]
    for _ in range(PROPOSALS if 0 < total < INFINITY else 0):
        length = history.size - pick(by_length, history.size + 1, uniform)
        context = history.nodes[length - 1] if length else ROOT
        first, end = model.first_child[context], model.first_child[context + 1]
        node = first + pick(sampler.running + first, end - first, uniform)
        if <double>uniform() < kept_share(model, history, length, node):
            return model.token[node]
    return draw_from_row(sampler, history, uniform)
