"""Lists of integers in ascending order, alone or as the rows of a sparse matrix."""

from libc.stdint cimport int32_t, int64_t


cdef struct Rows:
    # Row r is entries[starts[r]:starts[r + 1]].
    const int64_t* starts
    const int32_t* entries


cdef inline void insert_sorted(int32_t* items, int size, int32_t item) noexcept nogil:
    while size and items[size - 1] > item:
        items[size] = items[size - 1]
        size -= 1
    items[size] = item


cdef inline int compare_lists(const int32_t* a, const int32_t* b, int size) noexcept nogil:
    cdef int k
    for k in range(size):
        if a[k] != b[k]:
            return -1 if a[k] < b[k] else 1
    return 0
