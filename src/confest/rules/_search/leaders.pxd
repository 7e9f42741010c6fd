"""The best rules so far: a heap with the last of them on top."""

from libc.stdint cimport int32_t, int64_t

from confest.rules._search.problem cimport LONGEST
from confest.rules._search.rows cimport compare_lists
from confest.rules._search.scores cimport Tally


cdef struct Rule:
    Tally tally
    int32_t consequent, length
    int32_t antecedent[LONGEST]


cdef struct Leaders:
    Rule* heap
    int64_t size, capacity


cdef inline bint precedes(const Rule* a, const Rule* b) noexcept nogil:
    if a.tally.score != b.tally.score:
        return a.tally.score > b.tally.score
    if a.length != b.length:
        return a.length < b.length
    cdef int order = compare_lists(a.antecedent, b.antecedent, a.length)
    return order < 0 if order else a.consequent < b.consequent


cdef inline void copy_last(const Leaders* leaders, Rule* last) noexcept nogil:
    """Until the heap is full there is no rule to beat."""
    if leaders.size == leaders.capacity:
        last[0] = leaders.heap[0]


cdef inline void consider(Leaders* leaders, const Rule* rule) noexcept nogil:
    if leaders.size < leaders.capacity:
        add_leader(leaders, rule)
    elif precedes(rule, &leaders.heap[0]):
        replace_last(leaders, rule)


cdef inline void add_leader(Leaders* leaders, const Rule* rule) noexcept nogil:
    cdef Rule* heap = leaders.heap
    cdef int64_t place = leaders.size
    while place and precedes(&heap[(place - 1) // 2], rule):
        heap[place] = heap[(place - 1) // 2]
        place = (place - 1) // 2
    heap[place] = rule[0]
    leaders.size += 1


cdef inline void replace_last(Leaders* leaders, const Rule* rule) noexcept nogil:
    cdef Rule* heap = leaders.heap
    cdef int64_t place = 0, child = 1
    while child < leaders.size:
        if child + 1 < leaders.size:
            child += precedes(&heap[child], &heap[child + 1])
        if precedes(&heap[child], rule):
            break
        heap[place] = heap[child]
        place, child = child, 2 * child + 1
    heap[place] = rule[0]
