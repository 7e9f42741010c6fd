"""A node's baskets, made from its parent's."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memmove

from confest.rules._search.batches cimport Batch, fill_batch, mark_ends, renumber_batch
from confest.rules._search.columns cimport columns_from_columns, columns_from_rows, suits_columns
from confest.rules._search.nodes cimport Member, Node, last_origin, reserve
from confest.rules._search.rows cimport Rows


cdef inline bint project(
    const Node* parent, int32_t added, Node* node, Batch* batch, int32_t* numbers
) noexcept nogil:
    """Fill in a node's baskets, given its members, of which it has some. False if memory ran out.

    `numbers` is all zero, before and after.
    """
    if parent.columns:
        return columns_from_columns(parent, added, node)
    cdef int64_t n_distinct = parent.holders.starts[added + 1] - parent.holders.starts[added]
    cdef bint had_room
    cdef int32_t m
    for m in range(node.n_members):
        numbers[node.members[m].origin] = m + 1
    if suits_columns(node, parent.members[added].count, n_distinct):
        had_room = columns_from_rows(parent, added, node, batch, numbers)
    else:
        had_room = rows_from_rows(parent, added, node, batch, numbers)
    for m in range(node.n_members):
        numbers[node.members[m].origin] = 0
    return had_room


cdef inline void list_holders(
    const Node* node, Batch* batch, int32_t basket, int64_t* cursors, int32_t* holders
) noexcept nogil:
    """Add the batch's baskets, of which this is the first, to the holders of their members."""
    cdef const int32_t* ends = mark_ends(batch)
    cdef const int32_t* entries = batch.entries
    cdef const Member* members = node.members
    cdef int64_t j, cursor
    cdef int32_t member
    for j in range(batch.starts[batch.n_baskets]):
        basket += ends[j]
        member = entries[j]
        cursor = cursors[member]
        holders[cursor] = basket
        cursors[member] = cursor + members[member].extends


cdef inline int64_t room_for(const Member* member, int64_t n_baskets) noexcept nogil:
    """Among the holders. A member's count includes repeats, so this may be too much."""
    return min(member.count, n_baskets) * member.extends


cdef inline void close_up(
    Node* node, int64_t n_baskets, int64_t* starts, int32_t* holders
) noexcept nogil:
    """Remove the gaps among the holders. `starts[m + 1]` is where member m has got to."""
    cdef int64_t length, room_start = 0
    cdef int32_t m
    starts[0] = 0
    for m in range(node.n_members):
        length = (starts[m + 1] - room_start) * node.members[m].extends
        if length and starts[m] < room_start:
            memmove(holders + starts[m], holders + room_start, length * sizeof(int32_t))
        starts[m + 1] = starts[m] + length
        room_start += room_for(&node.members[m], n_baskets)
    node.holders, node.n_holders = Rows(starts, holders), starts[node.n_members]


cdef inline bint rows_from_rows(
    const Node* parent, int32_t added, Node* node, Batch* batch, const int32_t* numbers
) noexcept nogil:
    """False if memory ran out."""
    cdef int64_t place = parent.holders.starts[added], end = parent.holders.starts[added + 1]
    cdef int64_t n_entries = 0, most_baskets = end - place
    cdef int64_t n_holders = 1  # The last place takes the writes of members that do not extend.
    cdef int32_t m, basket, n_baskets = 0
    for m in range(node.n_members):
        n_entries += min(node.members[m].count, most_baskets)
        n_holders += room_for(&node.members[m], most_baskets)

    cdef int64_t n_starts = most_baskets + 1 + node.n_members + 1
    cdef int64_t* starts = <int64_t*>reserve(
        &node.basket_memory, 8 * n_starts + 4 * (n_entries + n_holders + most_baskets)
    )
    if starts == NULL:
        return False
    cdef int32_t* entries = <int32_t*>(starts + n_starts)
    cdef int32_t* holders = entries + n_entries
    cdef int32_t* repeats = holders + n_holders
    cdef int64_t* cursors = starts + most_baskets + 2
    node.columns, node.baskets, node.repeats = NULL, Rows(starts, entries), repeats

    cdef int64_t room_start = 0
    for m in range(node.n_members):
        cursors[m] = room_start if node.members[m].extends else n_holders - 1
        room_start += room_for(&node.members[m], most_baskets)
    starts[0] = 0
    while place < end:
        place = fill_batch(batch, parent, place, end, last_origin(node) + 1)
        renumber_batch(batch, numbers)
        list_holders(node, batch, n_baskets, cursors, holders)
        memcpy(entries + starts[n_baskets], batch.entries, 4 * batch.starts[batch.n_baskets])
        for basket in range(batch.n_baskets):
            repeats[n_baskets + basket] = batch.repeats[basket]
            starts[n_baskets + basket + 1] = starts[n_baskets] + batch.starts[basket + 1]
        n_baskets += batch.n_baskets
    node.n_entries = starts[n_baskets]
    close_up(node, most_baskets, cursors - 1, holders)
    return True
