"""What the search knows at one antecedent: its baskets, cut down to the items that matter."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport free, malloc

from confest.rules._search.rows cimport Rows


cdef struct Member:
    # An item that occurs with the antecedent. Members are numbered in the order of their ranks.
    int32_t item
    int32_t count
    int32_t origin  # Its number in the parent node.
    uint8_t predicted  # A longer antecedent may yet make a rule for it.
    uint8_t extends  # Adding it to the antecedent may lead to a rule.
    double to_beat  # A shorter rule for it has this score, so a rule with no more is redundant.


cdef struct Partner:
    # A member, and how many baskets it shares with another.
    int32_t member, count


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
    Buffer member_memory, basket_memory

    # The baskets are either columns of bits,
    uint64_t* columns
    int64_t n_words

    # or, where `columns` is NULL, rows.
    Rows baskets  # Of members.
    const int32_t* repeats  # For each basket.
    Rows holders  # For each member that extends the antecedent, its baskets.
    int64_t n_entries, n_holders  # The sizes of those two, up to which it is safe to read ahead.


cdef inline int32_t last_origin(const Node* node) noexcept nogil:
    """Rows are in order, so in the parent's no member of this node stands later than this."""
    return node.members[node.n_members - 1].origin
