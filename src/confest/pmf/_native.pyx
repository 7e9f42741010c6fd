"""The compiled passes over an alphabet, for contiguous float64 arrays."""

from cpython.exc cimport PyErr_CheckSignals

from confest._kernel.arrays cimport NPY_FLOAT64, data_of, import_array, size_of
from confest.pmf._hinges cimport log_scale_by_hinges
from confest.pmf._membership cimport worst_ratio
from confest.pmf._selection cimport Row, Workspace, allocate, release, select_row

from confest._core import HAS_AVX2

import_array()

cdef extern from *:
    """
    #if defined(__GNUC__) && defined(__x86_64__)
    __attribute__((target("avx2"), flatten)) static int confest_select_row_avx2(void *);
    #endif
    """

cdef enum:
    SYMBOLS_BETWEEN_SIGNAL_CHECKS = 1 << 20


cdef double *doubles(array) except NULL:
    return <double *>data_of(array, NPY_FLOAT64)


def first_outside(values, double largest):
    """The first position whose value is not in [0, largest], or -1."""
    cdef const double *value = doubles(values)
    cdef Py_ssize_t i, size = size_of(values), found = -1
    with nogil:
        for i in range(size):
            if not 0 <= value[i] <= largest:
                found = i
                break
    return found


def worst_ratios(counts, pmfs, double sum_tolerance, out):
    """Store each row's largest n_i p_j / ((n_j + 1) p_i), or NaN if the row is no pmf.

    Returns the last row's (i, j).
    """
    cdef const double *n = doubles(counts)
    cdef const double *p = doubles(pmfs)
    cdef double *ratios = doubles(out)
    cdef Py_ssize_t row, rows = size_of(out), k = size_of(counts)
    cdef Py_ssize_t[2] pair = [0, 0]
    if k == 0 or pmfs.shape != (rows, k):
        raise ValueError("the shapes do not match")
    with nogil:
        for row in range(rows):
            ratios[row] = worst_ratio(n, p + row * k, k, sum_tolerance, pair)
    return pair[0], pair[1]


cdef bint select_row_avx2 "confest_select_row_avx2"(void *row) noexcept nogil:
    """The same operations in wider vectors, and so the same bits."""
    return select_row(<Row *>row)


def select_rows(counts, references, out):
    """Select for each row of counts, with one reference for all or one a row.

    Returns -1, or the first row whose reference is unusable.
    """
    cdef Py_ssize_t rows, k, row, unchecked = 0
    rows, k = counts.shape
    if k == 0 or out.shape != (rows, k) or references.shape not in ((1, k), (rows, k)):
        raise ValueError("the shapes do not match")
    cdef Py_ssize_t reference_step = k if size_of(references) > k else 0
    cdef Workspace space
    cdef Row job = Row(doubles(counts), doubles(references), doubles(out), k, &space)
    cdef bint wide = HAS_AVX2
    try:
        allocate(&space, k)
        with nogil:
            for row in range(rows):
                if not (select_row_avx2(&job) if wide else select_row(&job)):
                    with gil:
                        return row
                job.n += k
                job.q += reference_step
                job.out += k
                unchecked += k
                if unchecked >= SYMBOLS_BETWEEN_SIGNAL_CHECKS:
                    unchecked = 0
                    with gil:
                        PyErr_CheckSignals()
    finally:
        release(&space)
    return -1


def log_scale(counts, log_reference):
    """log s. The logarithms are finite or, where the count is 0, -inf; at least one is finite."""
    cdef const double *n = doubles(counts)
    cdef const double *log_q = doubles(log_reference)
    cdef Py_ssize_t k = size_of(counts)
    cdef Workspace space
    cdef double t
    if not 0 < k == size_of(log_reference):
        raise ValueError("the shapes do not match")
    try:
        allocate(&space, k)
        with nogil:
            t = log_scale_by_hinges(n, log_q, k, &space.equation)
    finally:
        release(&space)
    return t
