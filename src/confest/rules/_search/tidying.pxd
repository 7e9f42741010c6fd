"""Renames the entries of a row, and puts them in order."""

from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.stdlib cimport qsort

from confest.rules._search.rows cimport Rows


cdef enum:
    LANES = 8
    SHORT_ROW = 256


cdef inline int compare_integers(const void* a, const void* b) noexcept nogil:
    cdef int32_t first = (<const int32_t*>a)[0], second = (<const int32_t*>b)[0]
    return (first > second) - (first < second)


cdef inline void sort_short_set(int32_t* values, int64_t size) noexcept nogil:
    """Put each value after as many as are smaller. Counting those vectorises, and never branches.

    Equal values go to one place, and leave the next ones negative.
    """
    cdef int32_t padded[SHORT_ROW + LANES]
    cdef int32_t smaller[LANES]
    cdef int64_t i, j, k
    for i in range(size):
        padded[i], values[i] = values[i], -1
    for k in range(LANES):
        padded[size + k] = INT32_MAX
    i = 0
    while i < size:
        for k in range(LANES):
            smaller[k] = 0
        for j in range(size):
            for k in range(LANES):
                smaller[k] += padded[j] < padded[i + k]
        for k in range(min(size - i, <int64_t>LANES)):
            values[smaller[k]] = padded[i + k]
        i += LANES


cdef inline int64_t tidy_row(
    Rows rows, Py_ssize_t row, const int32_t* names, int32_t* tidy
) noexcept nogil:
    """Write the row's names in order, each once and none negative, and return their number."""
    cdef const int32_t* entries = rows.entries + rows.starts[row]
    cdef int64_t i, n_kept = 0, size = rows.starts[row + 1] - rows.starts[row]
    cdef int32_t name, previous = -1
    for i in range(size):
        tidy[i] = names[entries[i]]
    if size <= SHORT_ROW:
        sort_short_set(tidy, size)
    else:
        qsort(tidy, size, sizeof(int32_t), compare_integers)
    for i in range(size):
        name = tidy[i]
        tidy[n_kept] = name
        n_kept += name > previous
        previous = max(name, previous)
    return n_kept
