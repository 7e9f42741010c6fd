"""The membership test, in one pass over the alphabet."""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, NAN, fabs


cdef extern from * nogil:
    bint unlikely(bint)  # Cython defines it for every compiler


cdef struct Extremes:
    double largest  # of n_i / p_i
    double smallest  # of (n_j + 1) / p_j
    Py_ssize_t i
    Py_ssize_t j
    bint negative


cdef inline void visit(Extremes *seen, double n, double p, Py_ssize_t at) noexcept nogil:
    # A pmf on the boundary has many ratios that tie up to rounding. Ignoring records by less than
    # this keeps the scan's branches predictable.
    cdef double tie = 1 + 4 * DBL_EPSILON
    # Comparing products leaves a division only for each new record, and makes 0/0 no record.
    if unlikely(n > seen.largest * p):
        seen.largest = n / fabs(p) * tie
        seen.i = at
    if unlikely(n + 1 < seen.smallest * p):
        seen.smallest = (n + 1) / p / tie
        seen.j = at
    if p < 0:
        seen.negative = True


cdef inline double worst_ratio(
    const double *n, const double *p, Py_ssize_t k, double sum_tolerance, Py_ssize_t *pair
) noexcept nogil:
    cdef Extremes seen = Extremes(0, INFINITY, 0, 0, False)
    cdef double even = 0, odd = 0  # two sums, so that neither waits for the other
    cdef Py_ssize_t at
    for at in range(0, k - 1, 2):
        visit(&seen, n[at], p[at], at)
        visit(&seen, n[at + 1], p[at + 1], at + 1)
        even += p[at]
        odd += p[at + 1]
    if k % 2:
        visit(&seen, n[k - 1], p[k - 1], k - 1)
        even += p[k - 1]
    pair[0], pair[1] = seen.i, seen.j
    if seen.negative or not fabs(even + odd - 1) <= sum_tolerance:
        return NAN
    if seen.largest == 0:
        return 0
    return (n[seen.i] * p[seen.j]) / ((n[seen.j] + 1) * fabs(p[seen.i]))
