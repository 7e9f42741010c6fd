"""Symbols in blocks of one length."""

from libc.string cimport memcpy, memset

cdef enum:
    # Loops of a fixed length into local arrays are the ones that every compiler vectorises.
    # Summing a block at a time also keeps rounding from building up.
    BLOCK = 128


cdef inline Py_ssize_t block_count(Py_ssize_t size) noexcept nogil:
    return (size + BLOCK - 1) // BLOCK


cdef inline double block_sum(const double *block) noexcept nogil:
    cdef double[4] totals = [0, 0, 0, 0]
    cdef Py_ssize_t i, lane
    for i in range(0, BLOCK, 4):
        for lane in range(4):
            totals[lane] += block[i + lane]
    return (totals[0] + totals[1]) + (totals[2] + totals[3])


cdef inline const double *whole_block(
    const double *values, Py_ssize_t left, double *spare
) noexcept nogil:
    """The next BLOCK values. Padding makes symbols with n = q = 0, which count for nothing."""
    if left >= BLOCK:
        return values
    memset(spare, 0, BLOCK * sizeof(double))
    memcpy(spare, values, left * sizeof(double))
    return spare
