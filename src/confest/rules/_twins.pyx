# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
"""Equal rows of a sparse matrix: repeated baskets, or items that always go together."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcmp


def first_equal_rows(const int64_t[::1] starts, const int32_t[::1] entries):
    """For each row, the first row with the same entries."""
    cdef Py_ssize_t n_rows = starts.shape[0] - 1
    cdef uint64_t n_slots = 1 << int(2 * n_rows).bit_length()
    cdef int32_t[::1] slots = np.full(n_slots, -1, dtype=np.int32)
    result = np.empty(n_rows, dtype=np.int32)
    cdef int32_t[::1] first = result
    cdef int32_t row, other
    cdef int64_t i, length
    cdef uint64_t slot
    with nogil:
        for row in range(n_rows):
            length = starts[row + 1] - starts[row]
            slot = 0
            for i in range(starts[row], starts[row + 1]):
                slot = (slot + <uint64_t>entries[i] + 1) * 0x9E3779B97F4A7C15ULL
                slot ^= slot >> 32
            while True:
                slot &= n_slots - 1
                if slots[slot] < 0:
                    slots[slot] = row
                other = slots[slot]
                if starts[other + 1] - starts[other] == length and (
                    length == 0
                    or memcmp(&entries[starts[other]], &entries[starts[row]], 4 * length) == 0
                ):
                    break
                slot += 1
            first[row] = other
    return result
