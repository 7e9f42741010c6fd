"""Each item's partners, kept from one pass to the next, since counting them reads the most.

A floor never falls, so a partner that was left out stays of no use. An item has room for as many
partners as it has baskets. Only the thread that took the item touches that room, so needs no lock.
"""

from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from confest.rules._search.nodes cimport Partner
from confest.rules._search.problem cimport Problem, count_of


cdef enum:
    NOT_KEPT = -1


cdef struct KeptPartners:
    Partner* partners  # Laid out as the problem's holders are.
    int32_t* sizes


cdef inline bint open_partners(KeptPartners* kept, const Problem* problem) noexcept nogil:
    """False if memory ran out."""
    cdef int32_t item
    cdef int64_t n_entries = problem.holders.starts[problem.n_items]
    kept.partners = <Partner*>malloc((n_entries + 1) * sizeof(Partner))
    kept.sizes = <int32_t*>malloc((problem.n_items + <size_t>1) * sizeof(int32_t))
    if kept.partners == NULL or kept.sizes == NULL:
        return False
    for item in range(problem.n_items):
        kept.sizes[item] = NOT_KEPT
    return True


cdef inline void close_partners(KeptPartners* kept) noexcept nogil:
    free(kept.partners)
    free(kept.sizes)


cdef inline void keep_partners(
    KeptPartners* kept, const Problem* problem, int32_t item, const Partner* partners, int32_t size
) noexcept nogil:
    if size <= count_of(problem, item):
        memcpy(kept.partners + problem.holders.starts[item], partners, size * sizeof(Partner))
        kept.sizes[item] = size


cdef inline int32_t recall_partners(
    const KeptPartners* kept, const Problem* problem, int32_t item, int64_t least, Partner* partners
) noexcept nogil:
    """List those that still reach `least`, and return their number, or NOT_KEPT."""
    cdef const Partner* earlier = kept.partners + problem.holders.starts[item]
    cdef int32_t i, size = 0
    if kept.sizes[item] == NOT_KEPT:
        return NOT_KEPT
    for i in range(kept.sizes[item]):
        partners[size] = earlier[i]
        size += earlier[i].count >= least
    return size
