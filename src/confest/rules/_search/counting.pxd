"""How often each member of a node shares a basket with one of them."""

from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.stdlib cimport qsort
from libc.string cimport memset

from confest.rules._search.batches cimport Batch, fill_batch
from confest.rules._search.columns cimport partners_in_columns
from confest.rules._search.nodes cimport Node, Partner


cdef enum:
    SWEEP_ADVANTAGE = 2
    FEW_PARTNERS = 48


cdef inline void count_batch(const Batch* batch, int32_t* counts) noexcept nogil:
    cdef const int32_t* entries = batch.entries
    cdef int64_t j
    cdef int32_t basket, more
    for j in range(batch.starts[batch.n_baskets]):
        counts[entries[j]] += 1
    for basket in range(batch.n_baskets):
        more = batch.repeats[basket] - 1
        if more:
            for j in range(batch.starts[basket], batch.starts[basket + 1]):
                counts[entries[j]] += more


cdef inline int32_t count_partners(
    const Node* node, int32_t added, int64_t least, Batch* batch, int32_t* counts, Partner* partners
) noexcept nogil:
    """List the other members that are in `least` or more of the baskets of `added`, in any order.

    `least` is positive. `counts` is all zero, before and after.
    """
    if node.columns:
        return partners_in_columns(node, added, least, partners)
    cdef int64_t place = node.holders.starts[added], end = node.holders.starts[added + 1]
    cdef int64_t j, n_batches = 0
    cdef int32_t member, count, n_partners = 0
    while place < end:
        place = fill_batch(batch, node, place, end, INT32_MAX)
        count_batch(batch, counts)
        n_batches += 1
    counts[added] = 0

    # Reading all the counts in order is quicker than revisiting them, unless few were touched.
    cdef const int32_t* entries = batch.entries
    if n_batches == 1 and SWEEP_ADVANTAGE * batch.starts[batch.n_baskets] < node.n_members:
        for j in range(batch.starts[batch.n_baskets]):
            member = entries[j]
            count, counts[member] = counts[member], 0
            if count >= least:
                partners[n_partners] = Partner(member, count)
                n_partners += 1
    else:
        for member in range(node.n_members):
            partners[n_partners] = Partner(member, counts[member])
            n_partners += counts[member] >= least
        memset(counts, 0, node.n_members * sizeof(int32_t))
    return n_partners


cdef inline int compare_partners(const void* a, const void* b) noexcept nogil:
    return (<const Partner*>a).member - (<const Partner*>b).member


cdef inline void sort_partners(Partner* partners, int32_t size) noexcept nogil:
    """By member. Long lists are mostly in order already."""
    cdef int32_t i, place
    cdef Partner partner
    for i in range(1, size):
        partner, place = partners[i], i
        if i > FEW_PARTNERS and partners[i - 1].member > partner.member:
            qsort(partners, size, sizeof(Partner), compare_partners)
            return
        while place and partners[place - 1].member > partner.member:
            partners[place] = partners[place - 1]
            place -= 1
        partners[place] = partner
