# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The member of a Maximum Likelihood Set closest to a reference q.

It is w / sum(w) with w_i = clip(s q_i, n_i, n_i + 1), where t = log s is the least root of

    G(t) = sum n_i max(log(n_i / q_i) - t, 0) - sum (n_i + 1) max(t - log((n_i + 1) / q_i), 0).

Each term is a hinge: a "floor" while w_i rests on n_i, a "ceiling" once it reaches n_i + 1.
G is piecewise linear and never rises, so the root is exact once its piece is known.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, exp, fabs, log, log2
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from confest._core import SIMD_PATH

include "_select_hinges.pxi"
include "_select_histogram.pxi"

cdef extern from *:
    """
    #if defined(__GNUC__) && defined(__x86_64__)
    __attribute__((target("avx2"), flatten)) static int confest_select_row_avx2(void *);
    #endif
    """

cdef enum:
    # Below this many symbols, taking every logarithm is cheaper than clearing a histogram.
    HISTOGRAM_FROM = 512
    SYMBOLS_BETWEEN_SIGNAL_CHECKS = 1 << 20


cdef struct Row:
    const double *n
    const double *q
    double *out
    Py_ssize_t k
    Equation *equation
    Histogram *histogram


cdef class _Workspace:
    cdef Equation equation
    cdef Histogram histogram

    def __cinit__(self, Py_ssize_t k):
        self.equation.floors.items = <Hinge *>malloc(k * sizeof(Hinge))
        self.equation.ceilings.items = <Hinge *>malloc(k * sizeof(Hinge))
        if not (self.equation.floors.items and self.equation.ceilings.items):
            raise MemoryError
        if k >= HISTOGRAM_FROM:
            # Finer buckets leave fewer hinges for the exact search, but take longer to clear.
            self.histogram.octave_bits = min(<int>log2(<double>k) // 2 - 1, MOST_OCTAVE_BITS)
            self.histogram.size = OCTAVES << self.histogram.octave_bits
            self.histogram.buckets = <Bucket *>malloc(LANES * self.histogram.size * sizeof(Bucket))
            if not self.histogram.buckets:
                raise MemoryError

    def __dealloc__(self):
        free(self.equation.floors.items)
        free(self.equation.ceilings.items)
        free(self.histogram.buckets)


cdef void _write_member(
    const double *n, const double *q, Py_ssize_t k, double s, double *out
) noexcept nogil:
    cdef double[BLOCK] weights
    cdef double total = 0, rest = 0
    cdef Py_ssize_t block, i, start, whole = k - k % BLOCK
    for block in range(k // BLOCK):
        start = block * BLOCK
        for i in range(BLOCK):
            weights[i] = _clip(s * q[start + i], n[start + i])
        total += _sum(weights)
        memcpy(out + start, weights, sizeof(weights))
    for i in range(whole, k):
        out[i] = _clip(s * q[i], n[i])
        rest += out[i]
    total += rest
    for i in range(k):
        out[i] /= total


cdef inline bint _select_row(const Row *row) noexcept nogil:
    cdef const double *n = row.n
    cdef const double *q = row.q
    cdef double *out = row.out
    cdef Py_ssize_t k = row.k
    cdef Equation *g = row.equation
    cdef Histogram *h = row.histogram
    cdef double s = _scale_by_histogram(n, q, k, g, h) if h.buckets else 0, t
    cdef bint any_positive = False
    cdef Py_ssize_t i
    if s == 0:
        for i in range(k):
            if not 0 <= q[i] < INFINITY or (q[i] == 0 and n[i] > 0):
                return False
            any_positive |= q[i] > 0
            out[i] = log(q[i])
        if not any_positive:
            return False
        t = _log_scale(n, out, k, g)
        if fabs(t) < 700:
            s = exp(t)
        else:  # s is no double, though each s q that is not clipped is one
            for i in range(k):
                out[i] = exp(t + out[i])
            q, s = out, 1
    _write_member(n, q, k, s, out)
    return True


cdef bint _select_row_avx2 "confest_select_row_avx2"(void *row) noexcept nogil:
    """The same operations in wider vectors, and so the same bits."""
    return _select_row(<Row *>row)


def select_rows(const double[:, ::1] counts, const double[:, ::1] references, double[:, ::1] out):
    """Select for each row of counts, with one reference for all or one a row.

    Returns -1, or the first row whose reference is unusable.
    """
    cdef Py_ssize_t rows = counts.shape[0], k = counts.shape[1], row, unchecked = 0, failed = -1
    if not (
        0 < k == references.shape[1] == out.shape[1]
        and out.shape[0] == rows
        and references.shape[0] in (1, rows)
    ):
        raise ValueError("the shapes do not match")
    cdef _Workspace space = _Workspace(k)
    cdef Row job = Row(NULL, NULL, NULL, k, &space.equation, &space.histogram)
    cdef bint wide = SIMD_PATH == "avx2"
    with nogil:
        for row in range(rows):
            job.n, job.out = &counts[row, 0], &out[row, 0]
            job.q = &references[row if references.shape[0] > 1 else 0, 0]
            if not (_select_row_avx2(&job) if wide else _select_row(&job)):
                failed = row
                break
            unchecked += k
            if unchecked >= SYMBOLS_BETWEEN_SIGNAL_CHECKS:
                unchecked = 0
                with gil:
                    PyErr_CheckSignals()
    return failed


def log_scale(const double[::1] counts, const double[::1] log_reference):
    """log s. The logarithms are finite or, where the count is 0, -inf; at least one is finite."""
    cdef Py_ssize_t k = counts.shape[0]
    cdef double t
    if not 0 < k == log_reference.shape[0]:
        raise ValueError("the shapes do not match")
    cdef _Workspace space = _Workspace(k)
    with nogil:
        t = _log_scale(&counts[0], &log_reference[0], k, &space.equation)
    return t
