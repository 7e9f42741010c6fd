"""A node's baskets as a column of bits for each member, which suits a node with few members.

A basket has a bit for each of its repeats, so a count is a count of bits.
"""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from confest.rules._search.batches cimport Batch, fill_batch, mark_ends, renumber_batch
from confest.rules._search.nodes cimport Node, Partner, last_origin, reserve


cdef enum:
    WORDS_IN_BYTE_SUM = 31  # Each adds up to 8 to a byte.
    VISIT_COST = 12  # Of taking up one basket, where an entry or a word costs 1.


cdef inline bint suits_columns(const Node* node, int32_t n, int64_t n_distinct) noexcept nogil:
    """Whether the children are counted sooner by columns. If so, those take little memory too."""
    cdef double entries = 0, visits = 0, words = 0
    cdef int32_t m
    for m in range(node.n_members):
        entries += node.members[m].count
        visits += node.members[m].count * node.members[m].extends
        words += <double>node.n_members * (n // 64 + 1) * node.members[m].extends
    return words < visits * n_distinct / n * (VISIT_COST + entries / n)


cdef inline uint64_t* column_of(const Node* node, int32_t member) noexcept nogil:
    return node.columns + member * node.n_words


cdef inline int32_t count_common(const uint64_t* a, const uint64_t* b, int64_t size) noexcept nogil:
    """The bits that both have. Not every processor can count bits, but this form vectorises."""
    cdef uint64_t word, sums, total = 0
    cdef int64_t w, start = 0
    while start < size:
        sums = 0
        for w in range(start, min(start + WORDS_IN_BYTE_SUM, size)):
            word = a[w] & b[w]
            word -= (word >> 1) & 0x5555555555555555ULL
            word = (word & 0x3333333333333333ULL) + ((word >> 2) & 0x3333333333333333ULL)
            sums += (word + (word >> 4)) & 0x0F0F0F0F0F0F0F0FULL
        sums = (sums & 0x00FF00FF00FF00FFULL) + ((sums >> 8) & 0x00FF00FF00FF00FFULL)
        total += (sums * 0x0001000100010001ULL) >> 48
        start += WORDS_IN_BYTE_SUM
    return <int32_t>total


cdef inline int32_t partners_in_columns(
    const Node* node, int32_t added, int64_t least, Partner* partners
) noexcept nogil:
    """List the other members that are in `least` or more of the baskets of `added`."""
    cdef int32_t m, count, size = 0
    for m in range(node.n_members):
        if m != added:
            count = count_common(column_of(node, added), column_of(node, m), node.n_words)
            partners[size] = Partner(m, count)
            size += count >= least
    return size


cdef inline bint reserve_columns(Node* node, int64_t n_words) noexcept nogil:
    node.n_words = n_words
    node.columns = <uint64_t*>reserve(&node.basket_memory, node.n_members * n_words * 8)
    return node.columns != NULL


cdef inline bint columns_from_columns(const Node* parent, int32_t added, Node* node) noexcept nogil:
    """False if memory ran out."""
    if not reserve_columns(node, parent.n_words):
        return False
    cdef const uint64_t* kept = column_of(parent, added)
    cdef const uint64_t* old
    cdef uint64_t* column
    cdef int64_t w, n_words = node.n_words
    cdef int32_t m
    for m in range(node.n_members):
        column, old = column_of(node, m), column_of(parent, node.members[m].origin)
        for w in range(n_words):
            column[w] = old[w] & kept[w]
    return True


cdef inline int64_t set_bits(Node* node, Batch* batch, int64_t first) noexcept nogil:
    """Give the batch's baskets the bits from `first` on, and return the next free one."""
    cdef const int32_t* ends = mark_ends(batch)
    cdef const int32_t* entries = batch.entries
    cdef uint64_t* columns = node.columns
    cdef int64_t j, bit = first, n_words = node.n_words
    cdef int32_t basket
    for j in range(batch.starts[batch.n_baskets]):
        bit += ends[j]
        columns[entries[j] * n_words + (bit >> 6)] |= <uint64_t>1 << (bit & 63)
    bit = first + batch.n_baskets
    for basket in range(batch.n_baskets):
        for _ in range(batch.repeats[basket] - 1):
            for j in range(batch.starts[basket], batch.starts[basket + 1]):
                columns[entries[j] * n_words + (bit >> 6)] |= <uint64_t>1 << (bit & 63)
            bit += 1
    return bit


cdef inline bint columns_from_rows(
    const Node* parent, int32_t added, Node* node, Batch* batch, const int32_t* numbers
) noexcept nogil:
    """False if memory ran out."""
    if not reserve_columns(node, parent.members[added].count // 64 + 1):
        return False
    memset(node.columns, 0, node.n_members * node.n_words * 8)
    cdef int64_t place = parent.holders.starts[added], end = parent.holders.starts[added + 1]
    cdef int64_t bit = 0
    while place < end:
        place = fill_batch(batch, parent, place, end, last_origin(node) + 1)
        renumber_batch(batch, numbers)
        bit = set_bits(node, batch, bit)
    return True
