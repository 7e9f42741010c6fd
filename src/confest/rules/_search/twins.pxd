"""Equal rows of a sparse matrix: repeated baskets, or items that always go together."""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcmp

from confest.rules._search.hashing cimport scramble
from confest.rules._search.rows cimport Rows


cdef inline bint are_equal(Rows rows, int32_t a, int32_t b) noexcept nogil:
    cdef int64_t length = rows.starts[a + 1] - rows.starts[a]
    return rows.starts[b + 1] - rows.starts[b] == length and not memcmp(
        rows.entries + rows.starts[a], rows.entries + rows.starts[b], length * sizeof(int32_t)
    )


cdef inline int32_t first_equal_row(
    Rows rows, int32_t row, int32_t* slots, uint64_t n_slots
) noexcept nogil:
    """Look the row up in a hash table, or else add it.

    Free slots hold -1. Their number is a power of two, and more than that of the rows.
    """
    cdef uint64_t slot = 0
    cdef int64_t i
    for i in range(rows.starts[row], rows.starts[row + 1]):
        slot = scramble(slot + <uint64_t>rows.entries[i] + 1)
        slot ^= slot >> 32
    while True:
        slot &= n_slots - 1
        if slots[slot] < 0:
            slots[slot] = row
            return row
        if are_equal(rows, slots[slot], row):
            return slots[slot]
        slot += 1
