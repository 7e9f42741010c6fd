"""The baskets that hold one member, copied end to end, a batch at a time.

Baskets are short and lie far apart, so a loop over each would wait for memory at its start and be
mispredicted at its end. A batch is in the cache, and one long loop goes through it.
"""

from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

from confest.rules._search.nodes cimport Node


cdef extern from "inline.h":
    void prefetch "PREFETCH"(const void* address) noexcept nogil


cdef enum:
    STRIDE = 16  # So many entries are copied at once, even past the end of a shorter basket.
    BASKETS_AHEAD = 12
    MOST_BASKETS = 1024
    ENOUGH_ENTRIES = 2048


cdef struct Batch:
    int32_t* entries
    int32_t* scratch  # For each entry.
    int32_t n_baskets
    int64_t starts[MOST_BASKETS + 1]
    int32_t repeats[MOST_BASKETS]


cdef inline int64_t enough_entries(int32_t n_members) noexcept nogil:
    """A batch ends with the basket that brings it to this size."""
    return max(<int32_t>ENOUGH_ENTRIES, n_members // 2)


cdef inline bint open_batch(Batch* batch, int32_t n_items) noexcept nogil:
    """False if memory ran out."""
    cdef size_t size = (enough_entries(n_items) + n_items + STRIDE) * sizeof(int32_t)
    batch.entries, batch.scratch = <int32_t*>malloc(size), <int32_t*>malloc(size)
    return batch.entries != NULL and batch.scratch != NULL


cdef inline void close_batch(Batch* batch) noexcept nogil:
    free(batch.entries)
    free(batch.scratch)


cdef inline int64_t fill_batch(
    Batch* batch, const Node* node, int64_t place, int64_t end, int32_t longest
) noexcept nogil:
    """Take baskets from this place among the holders, and return the place that comes next.

    Each basket is cut to its first `longest` entries.
    """
    cdef const int64_t* starts = node.baskets.starts
    cdef const int32_t* entries = node.baskets.entries
    cdef const int32_t* holders = node.holders.entries
    cdef const int32_t* repeats = node.repeats
    cdef int32_t* copies = batch.entries
    cdef int64_t last_ahead = node.n_holders - 2 * BASKETS_AHEAD
    cdef int64_t n_entries = node.n_entries
    cdef int64_t start, length, j, size = 0, enough = enough_entries(node.n_members)
    cdef int32_t basket, n_baskets = 0
    end = min(end, place + MOST_BASKETS)
    while place < end and size < enough:
        if place < last_ahead:  # Beyond `end` are the baskets of the member that comes next.
            prefetch(starts + holders[place + 2 * BASKETS_AHEAD])
            prefetch(repeats + holders[place + 2 * BASKETS_AHEAD])
            start = starts[holders[place + BASKETS_AHEAD]]
            prefetch(entries + start)
            prefetch(entries + min(start + STRIDE, n_entries))
        basket = holders[place]
        place += 1
        start = starts[basket]
        length = min(starts[basket + 1] - start, longest)
        if start + length + STRIDE <= n_entries:
            j = 0
            while j < length:
                memcpy(copies + size + j, entries + start + j, STRIDE * sizeof(int32_t))
                j += STRIDE
        else:
            memcpy(copies + size, entries + start, length * sizeof(int32_t))
        batch.starts[n_baskets], batch.repeats[n_baskets] = size, repeats[basket]
        n_baskets += 1
        size += length
    batch.n_baskets, batch.starts[n_baskets] = n_baskets, size
    return place


cdef inline void renumber_batch(Batch* batch, const int32_t* numbers) noexcept nogil:
    """Replace each entry by its number less one, or drop it if that number is zero."""
    cdef int32_t* entries = batch.entries
    cdef int32_t* sizes = batch.scratch
    cdef int32_t basket, number, size = 0
    cdef int64_t j
    for j in range(batch.starts[batch.n_baskets]):
        number = numbers[entries[j]]
        entries[size] = number - 1
        size += number > 0
        sizes[j] = size
    for basket in range(1, batch.n_baskets + 1):  # None was empty.
        batch.starts[basket] = sizes[batch.starts[basket] - 1]


cdef inline const int32_t* mark_ends(Batch* batch) noexcept nogil:
    """How many baskets end just before each entry. A running sum gives the entry's basket."""
    cdef int32_t basket
    memset(batch.scratch, 0, (batch.starts[batch.n_baskets] + 1) * sizeof(int32_t))
    for basket in range(batch.n_baskets):
        batch.scratch[batch.starts[basket + 1]] += 1
    return batch.scratch
