"""The best rules so far, in no order.

New ones pile up behind them, and are weeded out together. A heap would always know the last rule,
but it waits for memory at each of its levels, and is many times slower for a million rules.
"""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport malloc

from confest.rules._search.hashing cimport scramble
from confest.rules._search.problem cimport LONGEST
from confest.rules._search.rows cimport compare_lists
from confest.rules._search.scores cimport Tally


cdef struct Rule:
    Tally tally
    int32_t consequent, length
    int32_t antecedent[LONGEST]


cdef struct Leaders:
    Rule* rules
    int64_t size, top, capacity
    Rule last  # Of the top when it was last weeded. Until it is full, it only holds the first bar.


cdef inline bint open_leaders(Leaders* leaders, int64_t top, double bar) noexcept nogil:
    """They start as zeros. False if memory ran out."""
    leaders.top, leaders.capacity, leaders.last.tally.score = top, top + top // 4 + 1, bar
    leaders.rules = <Rule*>malloc(leaders.capacity * sizeof(Rule))
    return leaders.rules != NULL


cdef inline bint precedes(const Rule* a, const Rule* b) noexcept nogil:
    if a.tally.score != b.tally.score:
        return a.tally.score > b.tally.score
    if a.length != b.length:
        return a.length < b.length
    cdef int order = compare_lists(a.antecedent, b.antecedent, a.length)
    return order < 0 if order else a.consequent < b.consequent


cdef inline void consider(Leaders* leaders, const Rule* rule) noexcept nogil:
    if precedes(rule, &leaders.last):
        leaders.rules[leaders.size] = rule[0]
        leaders.size += 1
        if leaders.size == leaders.top or leaders.size == leaders.capacity:
            weed(leaders)


cdef inline void weed(Leaders* leaders) noexcept nogil:
    """Keep only the top, by Hoare's selection. No two rules are equal."""
    if leaders.size < leaders.top:
        return
    cdef Rule* rules = leaders.rules
    cdef Rule pivot
    cdef int64_t i, j, low = 0, high = leaders.size - 1, last = leaders.top - 1
    cdef uint64_t chance = 1
    while low < high:
        chance = scramble(chance)
        pivot = rules[low + <int64_t>(chance >> 32) % (high - low + 1)]
        i, j = low, high
        while i <= j:
            while precedes(&rules[i], &pivot):
                i += 1
            while precedes(&pivot, &rules[j]):
                j -= 1
            if i <= j:
                rules[i], rules[j] = rules[j], rules[i]
                i, j = i + 1, j - 1
        if j < last:
            low = i
        if last < i:
            high = j
    leaders.size, leaders.last = leaders.top, rules[last]
