from confest._kernel.plan cimport Plan


cdef enum Storage:
    INT32
    INT64
    UINT64
    FLOAT64


cdef struct Column:
    char* data
    Py_ssize_t stride
    Storage storage


cdef struct Job:
    Column first  # n, or the shape a
    Column second  # x, or the shape b
    Column level
    Column prior_a
    Column prior_b
    Column out
    bint takes_shapes
    bint level_is_upper_tail
    bint out_overlaps_input
    Plan* plan  # NULL when the level or the prior varies


cdef struct Outcome:
    bint invalid
    Py_ssize_t solved  # elements that took the general solver


cdef void attach_plan(Job* job, Py_ssize_t count) noexcept nogil
cdef void run_range(
    const Job* job, Py_ssize_t start, Py_ssize_t stop, Outcome* outcome
) noexcept nogil
