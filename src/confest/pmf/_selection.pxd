"""The member of a Maximum Likelihood Set closest to a reference q.

It is w / sum(w) with w_i = clip(s q_i, n_i, n_i + 1), where t = log s is the least root of

    G(t) = sum n_i max(log(n_i / q_i) - t, 0) - sum (n_i + 1) max(t - log((n_i + 1) / q_i), 0).

Each term is a hinge: a "floor" while w_i rests on n_i, a "ceiling" once it reaches n_i + 1.
G is piecewise linear and never rises, so the root is exact once its piece is known.
"""

from libc.math cimport INFINITY, exp, fabs, log, log2
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

from confest.pmf._blocks cimport BLOCK, block_sum
from confest.pmf._hinges cimport Equation, Hinge, clip, log_scale_by_hinges
from confest.pmf._histogram cimport (
    LANES,
    MOST_OCTAVE_BITS,
    OCTAVES,
    Bucket,
    Histogram,
    scale_by_histogram,
)

cdef enum:
    # Below this many symbols, taking every logarithm is cheaper than clearing a histogram.
    HISTOGRAM_FROM = 512


cdef struct Workspace:
    Equation equation
    Histogram histogram


cdef struct Row:
    const double *n
    const double *q
    double *out
    Py_ssize_t k
    Workspace *space


cdef inline int allocate(Workspace *space, Py_ssize_t k) except -1:
    """Make room for k symbols. Call `release` afterwards, even if this fails."""
    cdef Equation *g = &space.equation
    cdef Histogram *h = &space.histogram
    memset(space, 0, sizeof(Workspace))
    g.floors.items = <Hinge *>malloc(k * sizeof(Hinge))
    g.ceilings.items = <Hinge *>malloc(k * sizeof(Hinge))
    if not (g.floors.items and g.ceilings.items):
        raise MemoryError
    if k >= HISTOGRAM_FROM:
        # Finer buckets leave fewer hinges for the exact search, but take longer to clear.
        h.octave_bits = min(<int>log2(<double>k) // 2 - 1, MOST_OCTAVE_BITS)
        h.size = OCTAVES << h.octave_bits
        h.buckets = <Bucket *>malloc(LANES * h.size * sizeof(Bucket))
        if not h.buckets:
            raise MemoryError
    return 0


cdef inline void release(Workspace *space) noexcept nogil:
    free(space.equation.floors.items)
    free(space.equation.ceilings.items)
    free(space.histogram.buckets)


cdef inline void write_member(
    const double *n, const double *q, Py_ssize_t k, double s, double *out
) noexcept nogil:
    cdef double[BLOCK] weights
    cdef double total = 0, rest = 0
    cdef Py_ssize_t block, i, start, whole = k - k % BLOCK
    for block in range(k // BLOCK):
        start = block * BLOCK
        for i in range(BLOCK):
            weights[i] = clip(s * q[start + i], n[start + i])
        total += block_sum(weights)
        memcpy(out + start, weights, sizeof(weights))
    for i in range(whole, k):
        out[i] = clip(s * q[i], n[i])
        rest += out[i]
    total += rest
    for i in range(k):
        out[i] /= total


cdef inline bint select_row(const Row *row) noexcept nogil:
    cdef const double *n = row.n
    cdef const double *q = row.q
    cdef double *out = row.out
    cdef Py_ssize_t k = row.k
    cdef Equation *g = &row.space.equation
    cdef Histogram *h = &row.space.histogram
    cdef double s = scale_by_histogram(n, q, k, g, h) if h.buckets else 0, t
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
        t = log_scale_by_hinges(n, out, k, g)
        if fabs(t) < 700:
            s = exp(t)
        else:  # s is no double, though each s q that is not clipped is one
            for i in range(k):
                out[i] = exp(t + out[i])
            q, s = out, 1
    write_member(n, q, k, s, out)
    return True
