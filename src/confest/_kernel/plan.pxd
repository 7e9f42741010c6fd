from confest._kernel.block cimport Routes


cdef struct Plan:
    Routes routes
    double p
    double q
    int users  # running calls, and the cache
    int table_misses


cdef Plan* acquire_plan(double p, double q, double prior_a, double prior_b) noexcept nogil
cdef void release_plan(Plan* plan) noexcept nogil
cdef void remember(Plan* plan, Py_ssize_t key, double quantile) noexcept nogil
cdef bint ensure_row(Plan* plan, Py_ssize_t key) noexcept nogil
