"""A trie that takes n-grams in any order, and adds the prefixes and suffixes that they lack."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t


cdef struct Links:
    # By node, in the order of their making. A unigram's node is its code.
    int64_t* key  # the prefix's node in the high half, and the last token in the low
    int32_t* suffix
    uint8_t* length
    double* prob
    double* scale
    int32_t size
    int32_t* slots  # a hash table of the nodes longer than unigrams, with 0 where it is vacant
    uint64_t slot_count


cdef inline uint64_t first_slot(uint64_t key, uint64_t slot_count) noexcept nogil:
    """`slot_count` is at most 2**32."""
    cdef uint64_t golden = 0x9E3779B97F4A7C15ULL
    key *= golden
    return ((key ^ key >> 32) * golden >> 32) * slot_count >> 32


cdef inline uint64_t next_slot(uint64_t slot, uint64_t slot_count) noexcept nogil:
    return slot + 1 if slot + 1 < slot_count else 0


cdef inline int32_t* slot_of_node(const Links* links, int64_t key) noexcept nogil:
    cdef uint64_t slot = first_slot(key, links.slot_count)
    while links.slots[slot] and links.key[links.slots[slot]] != key:
        slot = next_slot(slot, links.slot_count)
    return &links.slots[slot]


cdef inline void index_nodes(const Links* links) noexcept nogil:
    """Fill an empty hash table."""
    cdef int32_t node
    cdef uint64_t slot
    for node in range(links.size):
        if links.length[node] > 1:
            slot = first_slot(links.key[node], links.slot_count)
            while links.slots[slot]:
                slot = next_slot(slot, links.slot_count)
            links.slots[slot] = node


cdef inline int32_t child_of(Links* links, int32_t context, int32_t token) noexcept nogil:
    """Find a node, or make it with the probability that backing off gives it.

    That is final only if the shorter n-grams of the file have all been read. There must be room
    for a new node for each token of the context.
    """
    cdef int64_t key = <int64_t>context << 32 | token
    cdef int32_t* slot = slot_of_node(links, key)
    if slot[0]:
        return slot[0]
    cdef int32_t node = links.size, suffix = token
    links.size += 1
    slot[0], links.key[node] = node, key
    if links.length[context] > 1:
        suffix = child_of(links, links.suffix[context], token)
    links.suffix[node], links.length[node] = suffix, links.length[context] + 1
    links.prob[node], links.scale[node] = links.scale[context] * links.prob[suffix], 1
    return node
