"""How many baskets hold a set of items, for the test of redundancy."""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport calloc
from libc.string cimport memcmp

from confest.rules._search.hashing cimport cache_slot
from confest.rules._search.problem cimport LONGEST, Problem, count_of


cdef enum:
    SKIP = 16


cdef struct SmallSet:
    int32_t items[3]
    int32_t count


cdef inline uint64_t* bits_of(const Problem* problem, int32_t item) noexcept nogil:
    return problem.bits + item * problem.words_in_row


cdef inline bint build_bits(Problem* problem) noexcept nogil:
    """Give bits to the items that have baskets enough. False if memory ran out."""
    cdef int64_t i, words = problem.n_baskets // 64 + 1
    cdef int32_t item, basket, n_rows = 0
    while n_rows < problem.n_items and count_of(problem, n_rows) >= words // 2:
        n_rows += 1
    problem.n_bit_rows, problem.words_in_row = n_rows, words
    problem.bits = <uint64_t*>calloc(max(n_rows * words, 1), sizeof(uint64_t))
    if problem.bits == NULL:
        return False
    for item in range(n_rows):
        for i in range(problem.holders.starts[item], problem.holders.starts[item + 1]):
            basket = problem.holders.entries[i]
            bits_of(problem, item)[basket >> 6] |= <uint64_t>1 << (basket & 63)
    return True


cdef inline int64_t count_bits(uint64_t word) noexcept nogil:
    word -= (word >> 1) & 0x5555555555555555ULL
    word = (word & 0x3333333333333333ULL) + ((word >> 2) & 0x3333333333333333ULL)
    word = (word + (word >> 4)) & 0x0F0F0F0F0F0F0F0FULL
    return <int64_t>((word * 0x0101010101010101ULL) >> 56)


cdef inline int32_t count_by_bits(
    const Problem* problem, const int32_t* items, int size
) noexcept nogil:
    cdef const uint64_t* rows[LONGEST + 1]
    cdef int64_t total = 0
    cdef uint64_t word
    cdef Py_ssize_t w
    cdef int k
    for k in range(size):
        rows[k] = bits_of(problem, items[k])
    for w in range(problem.words_in_row):
        word = rows[0][w] & rows[1][w]
        for k in range(2, size):
            word &= rows[k][w]
        total += count_bits(word)
    return <int32_t>total


cdef inline int64_t skip_to(
    const int32_t* baskets, int64_t place, int64_t end, int32_t basket
) noexcept nogil:
    """The first place with this basket or a later one. The last steps are taken with no branch."""
    cdef int64_t i, n_earlier = 0
    while place + SKIP < end and baskets[place + SKIP] < basket:
        place += SKIP
    for i in range(place, min(place + SKIP, end)):
        n_earlier += baskets[i] < basket
    return place + n_earlier


cdef inline int32_t count_by_lists(
    const Problem* problem, const int32_t* items, int size
) noexcept nogil:
    """Look for each basket of the rarest item among those of the others."""
    cdef const int64_t* starts = problem.holders.starts
    cdef const int32_t* baskets = problem.holders.entries
    cdef int64_t cursors[LONGEST]
    cdef int32_t basket, total = 0, rarest = items[size - 1]
    cdef int64_t i, end
    cdef int k
    for k in range(size - 1):
        cursors[k] = starts[items[k]]
    for i in range(starts[rarest], starts[rarest + 1]):
        basket = baskets[i]
        for k in range(size - 1):
            if items[k] < problem.n_bit_rows:
                if not (bits_of(problem, items[k])[basket >> 6] >> (basket & 63)) & 1:
                    break
            else:
                end = starts[items[k] + 1]
                cursors[k] = skip_to(baskets, cursors[k], end, basket)
                if cursors[k] == end or baskets[cursors[k]] != basket:
                    break
        else:
            total += 1
    return total


cdef inline int32_t count_holders(
    const Problem* problem, SmallSet* cache, const int32_t* items, int size
) noexcept nogil:
    """The items are in ascending order. Sets of two or three recur, and are cached."""
    if size < 2:
        return count_of(problem, items[0]) if size else problem.n_baskets
    cdef SmallSet key
    key.items[0], key.items[1], key.items[2] = items[0], items[1], items[size - 1]
    cdef SmallSet* cached = &cache[cache_slot(items[0], items[1], items[size - 1])]
    if size <= 3 and memcmp(cached.items, key.items, sizeof(key.items)) == 0:
        return cached.count
    if items[size - 1] < problem.n_bit_rows:
        key.count = count_by_bits(problem, items, size)
    else:
        key.count = count_by_lists(problem, items, size)
    if size <= 3:
        cached[0] = key
    return key.count
