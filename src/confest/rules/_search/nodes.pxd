"""What the search knows at one antecedent: its baskets, cut down to the items that matter."""

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free, malloc, qsort
from libc.string cimport memmove

from confest.rules._search.rows cimport Rows


cdef extern from "inline.h":
    void prefetch "PREFETCH"(const void* address) noexcept nogil


cdef enum:
    SWEEP_ADVANTAGE = 2
    BASKETS_AHEAD = 8


cdef struct Member:
    # An item that occurs with the antecedent. Members are numbered in the order of their ranks.
    int32_t item
    int32_t count
    int32_t origin  # Its number in the parent node.
    uint8_t predicted  # A longer antecedent may yet make a rule for it.
    uint8_t extends  # Adding it to the antecedent may lead to a rule.
    double to_beat  # A shorter rule for it has this score, so a rule with no more is redundant.


cdef struct Buffer:
    void* data
    size_t size


cdef inline void* reserve(Buffer* buffer, size_t size) noexcept nogil:
    """Memory of at least this size, or NULL. What it held may be lost."""
    if buffer.data == NULL or buffer.size < size:
        free(buffer.data)
        buffer.size = size + size // 2 + 64
        buffer.data = malloc(buffer.size)
    return buffer.data


cdef struct Node:
    int32_t n_members
    Member* members
    Rows baskets  # Of members.
    const int32_t* repeats
    Rows holders  # For each member that extends the antecedent, its baskets.
    Buffer member_memory, basket_memory


cdef inline int compare_integers(const void* a, const void* b) noexcept nogil:
    return (<const int32_t*>a)[0] - (<const int32_t*>b)[0]


cdef inline int32_t next_basket(const Node* node, int64_t i, int64_t end) noexcept nogil:
    """The basket at this place among the holders. They lie far apart, so later ones are fetched."""
    cdef const int32_t* baskets = node.holders.entries + i
    if i + 2 * BASKETS_AHEAD < end:
        prefetch(node.baskets.starts + baskets[2 * BASKETS_AHEAD])
        prefetch(node.repeats + baskets[2 * BASKETS_AHEAD])
        prefetch(node.baskets.entries + node.baskets.starts[baskets[BASKETS_AHEAD]])
    return baskets[0]


cdef inline int32_t count_members(
    const Node* node, int32_t added, int64_t least, int32_t* counts, int32_t* seen
) noexcept nogil:
    """Count the other members over the baskets that hold `added`.

    Those that reach `least`, which is positive, are listed in order. The rest keep a count of zero.
    """
    cdef const int32_t* entries = node.baskets.entries
    cdef const int64_t* starts = node.baskets.starts
    cdef int64_t first = node.holders.starts[added], end = node.holders.starts[added + 1]
    cdef int64_t i, j, n_entries = 0
    cdef int32_t basket, member, repeats, n_seen = 0
    for i in range(first, end):
        basket = next_basket(node, i, end)
        repeats = node.repeats[basket]
        n_entries += starts[basket + 1] - starts[basket]
        for j in range(starts[basket], starts[basket + 1]):
            counts[entries[j]] += repeats
    counts[added] = 0

    # Reading all the counts in order is quicker than revisiting them, unless few were touched.
    if SWEEP_ADVANTAGE * n_entries >= node.n_members:
        for member in range(node.n_members):
            if counts[member] >= least:
                seen[n_seen] = member
                n_seen += 1
            else:
                counts[member] = 0
        return n_seen

    for i in range(first, end):
        basket = node.holders.entries[i]
        for j in range(starts[basket], starts[basket + 1]):
            member = entries[j]
            if counts[member] >= least:
                seen[n_seen] = member
                n_seen += 1
                counts[member] = -counts[member]  # Marks it as listed.
            else:
                counts[member] = min(counts[member], 0)
    for i in range(n_seen):
        counts[seen[i]] = -counts[seen[i]]
    qsort(seen, n_seen, sizeof(int32_t), compare_integers)
    return n_seen


cdef inline bint project(
    const Node* parent, int32_t added, Node* node, bint last, int32_t* numbers
) noexcept nogil:
    """Fill in a node's baskets, given its members. `numbers` is all zero, before and after.

    When the node's children are the `last`, they only count consequents. False if memory ran out.
    """
    cdef int64_t first = parent.holders.starts[added], end = parent.holders.starts[added + 1]
    cdef int64_t i, j, n_entries = 0, n_holders = 0, most_baskets = end - first
    cdef int32_t m, basket, n_baskets = 0
    cdef const Member* member
    for m in range(node.n_members):
        member = &node.members[m]
        numbers[member.origin] = m + 1
        n_entries += min(member.count, most_baskets) * (member.predicted | (not last))
        n_holders += min(member.count, most_baskets) * member.extends

    cdef int64_t n_starts = most_baskets + 1 + node.n_members + 1
    cdef int64_t* starts = <int64_t*>reserve(
        &node.basket_memory, 8 * n_starts + 4 * (n_entries + 1 + n_holders + most_baskets)
    )
    if starts == NULL:
        return False
    cdef int32_t* entries = <int32_t*>(starts + n_starts)
    cdef int32_t* holders = entries + n_entries + 1
    cdef int32_t* repeats = holders + n_holders
    cdef int64_t* cursors = starts + most_baskets + 1
    node.baskets, node.repeats = Rows(starts, entries), repeats
    node.holders = Rows(cursors, holders)

    # A member's count includes repeats, so its share of `holders` is closed up afterwards.
    n_holders = 0
    for m in range(node.n_members):
        cursors[m + 1] = n_holders
        n_holders += min(node.members[m].count, most_baskets) * node.members[m].extends

    starts[0] = n_entries = 0
    for i in range(first, end):
        basket = next_basket(parent, i, end)
        for j in range(parent.baskets.starts[basket], parent.baskets.starts[basket + 1]):
            m = numbers[parent.baskets.entries[j]] - 1
            if m < 0:
                continue
            member = &node.members[m]
            entries[n_entries] = m
            n_entries += member.predicted | (not last)
            if member.extends:
                holders[cursors[m + 1]] = n_baskets
                cursors[m + 1] += 1
        repeats[n_baskets] = parent.repeats[basket]
        n_baskets += 1
        starts[n_baskets] = n_entries

    cdef int64_t share = 0, length
    cursors[0] = 0
    for m in range(node.n_members):
        member = &node.members[m]
        numbers[member.origin] = 0
        length = cursors[m + 1] - share
        memmove(holders + cursors[m], holders + share, 4 * length)
        cursors[m + 1] = cursors[m] + length
        share += min(member.count, most_baskets) * member.extends
    return True
