"""Interpolated modified Kneser-Ney, in place: each node's tally becomes its probability."""

from libc.stdint cimport int32_t, uint8_t
from libc.stdlib cimport abs

from confest.ngram._shared cimport END, ROOT, START, Tally, stop_on_interrupt


cdef union Cell:
    Tally tally
    double prob


cdef struct Smoother:
    const int32_t* first_child
    Cell* cells
    double* scale
    Py_ssize_t nodes
    Py_ssize_t contexts
    double uniform  # what each word has below the unigrams
    const uint8_t* kept  # by node, or NULL if none will be pruned


cdef inline int adjust_counts(Smoother trie) except -1 nogil:
    """Count an n-gram once for each token seen before it.

    The longest ones, and those that begin a sentence, have no such token and keep their counts.
    """
    cdef Py_ssize_t node
    cdef Tally* suffix
    for node in range(trie.first_child[START], trie.nodes):
        stop_on_interrupt(node)
        suffix = &trie.cells[trie.cells[node].tally.suffix].tally
        suffix.count = min(suffix.count, 0) - 1  # negative, to tell it from occurrences
    for node in range(trie.contexts):
        trie.cells[node].tally.count = abs(trie.cells[node].tally.count)
    return 0


cdef inline void estimate_discounts(
    const Cell* cells, Py_ssize_t size, double* discounts
) noexcept nogil:
    """Chen and Goodman's discounts for the counts 0, 1, 2, and 3 or more."""
    cdef Py_ssize_t with_count[6]
    cdef Py_ssize_t i, k
    cdef double y
    for k in range(6):
        with_count[k] = 0
    for i in range(size):
        with_count[min(cells[i].tally.count, 5)] += 1
    discounts[0] = 0
    if with_count[1] and with_count[2] and with_count[3] and with_count[4]:
        y = with_count[1] / (with_count[1] + 2.0 * with_count[2])
        for k in range(1, 4):
            discounts[k] = k - (k + 1) * y * with_count[k + 1] / with_count[k]
        # A discount that is zero but for rounding would leave nothing for unseen words.
        if min(discounts[1], discounts[2], discounts[3]) > 1e-9:
            return
    # Too little text, or too repetitive a text, to estimate from.
    for k in range(1, 4):
        discounts[k] = k / 2.0


cdef inline double pruned_mass(
    Smoother trie, Py_ssize_t first, Py_ssize_t end, const double* discounts
) noexcept nogil:
    """What these nodes would have had of their own, of those that will be pruned."""
    cdef Py_ssize_t node
    cdef int32_t count
    cdef double mass = 0
    for node in range(first, end):
        count = trie.cells[node].tally.count
        mass += (count - discounts[min(count, 3)]) * (not trie.kept[node])
    return mass


cdef inline void interpolate(
    Smoother trie, Py_ssize_t context, const double* discounts
) noexcept nogil:
    """The order below must be finished."""
    cdef Py_ssize_t node, first = trie.first_child[context], end = trie.first_child[context + 1]
    cdef Py_ssize_t total = 0, once = 0, twice = 0, more = 0
    cdef Tally child
    cdef double lower
    if first == end:
        trie.scale[context] = 1
        return
    for node in range(first, end):
        child = trie.cells[node].tally
        total += child.count
        once += child.count == 1
        twice += child.count == 2
        more += child.count > 2
    cdef double reserved = once * discounts[1] + twice * discounts[2] + more * discounts[3]
    if trie.kept:
        reserved += pruned_mass(trie, first, end, discounts)
    for node in range(first, end):
        child = trie.cells[node].tally
        lower = trie.uniform if context == ROOT else trie.cells[child.suffix].prob
        trie.cells[node].prob = (
            child.count - discounts[min(child.count, 3)] + reserved * lower
        ) / total
    trie.scale[context] = reserved / total


cdef inline int interpolate_all(Smoother trie) except -1 nogil:
    cdef Py_ssize_t context, first, begin = ROOT, end = START  # the contexts of one length
    cdef double discounts[4]
    adjust_counts(trie)
    for first in range(END):
        trie.cells[first].prob = 0
    while begin < trie.contexts:
        first = trie.first_child[begin]
        estimate_discounts(&trie.cells[first], trie.first_child[end] - first, discounts)
        for context in range(begin, end):
            stop_on_interrupt(context)
            interpolate(trie, context, discounts)
        begin, end = end, trie.first_child[end]
    return 0
