# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Single passes over an alphabet: the range check and the membership test."""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, NAN, fabs

# A pmf on the boundary has many ratios that tie up to rounding. Ignoring records by less than
# this keeps the scan's branches predictable.
cdef double TIE = 1 + 4 * DBL_EPSILON


def first_outside(const double[::1] values, double largest):
    """The first position whose value is not in [0, largest], or -1."""
    cdef Py_ssize_t i, found = -1
    with nogil:
        for i in range(values.shape[0]):
            if not 0 <= values[i] <= largest:
                found = i
                break
    return found


cdef struct Extremes:
    double largest  # of n_i / p_i
    double smallest  # of (n_j + 1) / p_j
    Py_ssize_t i
    Py_ssize_t j
    bint negative


cdef inline void _visit(Extremes *seen, double n, double p, Py_ssize_t at) noexcept nogil:
    # Comparing products leaves a division only for each new record, and makes 0/0 no record.
    if n > seen.largest * p:
        seen.largest = n / fabs(p) * TIE
        seen.i = at
    if n + 1 < seen.smallest * p:
        seen.smallest = (n + 1) / p / TIE
        seen.j = at
    if p < 0:
        seen.negative = True


cdef double _worst_ratio(
    const double *n, const double *p, Py_ssize_t k, double sum_tolerance, Py_ssize_t *pair
) noexcept nogil:
    cdef Extremes seen = Extremes(0, INFINITY, 0, 0, False)
    cdef double even = 0, odd = 0  # two sums, so that neither waits for the other
    cdef Py_ssize_t at
    for at in range(0, k - 1, 2):
        _visit(&seen, n[at], p[at], at)
        _visit(&seen, n[at + 1], p[at + 1], at + 1)
        even += p[at]
        odd += p[at + 1]
    if k % 2:
        _visit(&seen, n[k - 1], p[k - 1], k - 1)
        even += p[k - 1]
    pair[0], pair[1] = seen.i, seen.j
    if seen.negative or not fabs(even + odd - 1) <= sum_tolerance:
        return NAN
    if seen.largest == 0:
        return 0
    return (n[seen.i] * p[seen.j]) / ((n[seen.j] + 1) * fabs(p[seen.i]))


def worst_ratios(
    const double[::1] counts, const double[:, ::1] pmfs, double sum_tolerance, double[::1] out
):
    """Store each row's largest n_i p_j / ((n_j + 1) p_i), or NaN if the row is no pmf.

    Returns the last row's (i, j).
    """
    cdef Py_ssize_t row, k = counts.shape[0]
    cdef Py_ssize_t[2] pair = [0, 0]
    if k == 0 or pmfs.shape[1] != k or out.shape[0] != pmfs.shape[0]:
        raise ValueError("the shapes do not match")
    with nogil:
        for row in range(pmfs.shape[0]):
            out[row] = _worst_ratio(&counts[0], &pmfs[row, 0], k, sum_tolerance, pair)
    return pair[0], pair[1]
