# The baskets and the settings, which all threads read.

cdef struct Rows:
    # Row r is entries[starts[r]:starts[r + 1]], in ascending order.
    int64_t* starts
    int32_t* entries


cdef Rows as_rows(const int64_t[::1] starts, const int32_t[::1] entries):
    cdef Rows rows
    rows.starts, rows.entries = <int64_t*>&starts[0], <int32_t*>&entries[0]
    return rows


@cython.final
cdef class Problem:
    cdef object arrays  # Owns what the Rows point to.
    cdef Rows holders  # For each item, its baskets.
    cdef Rows distinct_holders  # The same, with equal baskets merged.
    cdef Rows distinct_baskets
    cdef const int32_t[::1] repeats, labels, twins_before
    cdef const uint8_t[::1] wanted
    cdef int32_t[::1] counts

    # Consequents that share a prior score alike. By confidence there is one group.
    cdef int32_t[::1] group_of
    cdef int32_t[::1] group_counts  # The baskets that hold each of the group's items.

    # The commonest items also have a bit for each basket, where that costs little memory.
    cdef uint64_t[:, ::1] bits

    cdef readonly int32_t n_items
    cdef readonly int64_t steps
    cdef int32_t n_baskets
    cdef bint by_lift, keep_redundant
    cdef double alpha
    cdef object exact_score

    def __init__(
        self, *, holders, distinct_holders, distinct_baskets, repeats, labels, twins_before,
        wanted, n_baskets, by_lift, alpha, keep_redundant, exact_score,
    ):
        self.arrays = holders, distinct_holders, distinct_baskets
        self.holders = as_rows(holders[0], holders[1])
        self.distinct_holders = as_rows(distinct_holders[0], distinct_holders[1])
        self.distinct_baskets = as_rows(distinct_baskets[0], distinct_baskets[1])
        self.repeats, self.labels, self.twins_before = repeats, labels, twins_before
        self.wanted = wanted
        self.n_items, self.n_baskets, self.steps = len(labels), n_baskets, len(holders[1])
        self.by_lift, self.alpha, self.keep_redundant = by_lift, alpha, keep_redundant
        self.exact_score = exact_score

        counts = np.diff(holders[0]).astype(np.int32)
        self.counts = counts
        keys = counts if by_lift else np.ones_like(counts)
        self.group_counts, group_of = np.unique(keys, return_inverse=True)
        self.group_of = group_of.astype(np.int32)

        words = n_baskets // 64 + 1
        self.bits = np.zeros((np.count_nonzero(counts >= words // 2), words), dtype=np.uint64)
        cdef Py_ssize_t item
        cdef int64_t i
        cdef int32_t basket
        for item in range(self.bits.shape[0]):
            for i in range(self.holders.starts[item], self.holders.starts[item + 1]):
                basket = self.holders.entries[i]
                self.bits[item, basket >> 6] |= <uint64_t>1 << (basket & 63)
