# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The member of a Maximum Likelihood Set closest to a reference q.

It is w / sum(w) with w_i = clip(s q_i, n_i, n_i + 1), where t = log s is the least root of

    G(t) = sum n_i max(log(n_i / q_i) - t, 0) - sum (n_i + 1) max(t - log((n_i + 1) / q_i), 0).

Each term is a hinge: a "floor" while w_i rests on n_i, a "ceiling" once it reaches n_i + 1.
G is piecewise linear and never rises, so the root is exact once its piece is known.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, exp, fabs, isfinite, ldexp, log
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

cdef enum:
    # Below this many symbols, taking every logarithm is cheaper than clearing a histogram.
    HISTOGRAM_FROM = 1024
    # The histogram covers s from 2**-40 to 2**88, in 64 buckets an octave.
    LOWEST_OCTAVE = -40
    OCTAVE_BITS = 6
    OCTAVE = 64
    BUCKETS = 128 * OCTAVE
    # Neighbouring symbols use separate accumulators, so equal counts do not queue for one.
    LANES = 2
    # Whole weights below this share one logarithm of a running product.
    POOLED_WEIGHTS = 512
    SUM_BLOCK = 512
    SYMBOLS_BETWEEN_SIGNAL_CHECKS = 1 << 20


cdef struct Hinge:
    double at
    double weight


cdef struct Hinges:
    Hinge *items
    Py_ssize_t size


cdef struct Equation:
    # G(t) = intercept - slope * t + the hinges that are not settled yet
    double intercept
    double slope
    Hinges floors
    Hinges ceilings


cdef struct Bucket:
    double floors
    double ceilings


cdef class _Workspace:
    cdef Equation equation
    cdef Bucket *buckets

    def __cinit__(self, Py_ssize_t k):
        self.equation.floors.items = <Hinge *>malloc(k * sizeof(Hinge))
        self.equation.ceilings.items = <Hinge *>malloc(k * sizeof(Hinge))
        if not (self.equation.floors.items and self.equation.ceilings.items):
            raise MemoryError
        if k >= HISTOGRAM_FROM:
            self.buckets = <Bucket *>malloc(LANES * BUCKETS * sizeof(Bucket))
            if not self.buckets:
                raise MemoryError

    def __dealloc__(self):
        free(self.equation.floors.items)
        free(self.equation.ceilings.items)
        free(self.buckets)


cdef inline double _clip(double x, double n) noexcept nogil:
    cdef double ceiling = n + 1
    x = x if x > n else n
    return x if x < ceiling else ceiling


cdef inline void _clear(Equation *g) noexcept nogil:
    g.intercept = g.slope = 0
    g.floors.size = g.ceilings.size = 0


cdef inline void _push(Hinges *hinges, double at, double weight) noexcept nogil:
    if hinges.size and hinges.items[hinges.size - 1].at == at:
        hinges.items[hinges.size - 1].weight += weight
    else:
        hinges.items[hinges.size] = Hinge(at, weight)
        hinges.size += 1


cdef double _overhang(const Hinges *hinges, double t, double side) noexcept nogil:
    """The weighted distance from t of the hinges above it (side 1) or below it (side -1)."""
    cdef double total = 0, distance
    cdef Py_ssize_t i
    for i in range(hinges.size):
        distance = side * (hinges.items[i].at - t)
        total += hinges.items[i].weight * (distance + fabs(distance))
    return total / 2


cdef void _settle(Equation *g, Hinges *hinges, double t, double side, bint active) noexcept nogil:
    """Keep the hinges on the root's side of t. The rest are now straight lines, or zero."""
    cdef Py_ssize_t i, kept = 0
    cdef double intercept = 0, slope = 0, weight
    cdef Hinge hinge
    cdef bint keep
    for i in range(hinges.size):
        hinge = hinges.items[i]
        keep = side * (hinge.at - t) > 0
        hinges.items[kept] = hinge
        kept += keep
        weight = hinge.weight * (1 - keep)
        intercept += weight * hinge.at
        slope += weight
    hinges.size = kept
    if active:
        g.intercept += intercept
        g.slope += slope


cdef double _root(Equation *g) noexcept nogil:
    """The least root at or above 0, by quickselect over the hinges: linear time on average."""
    cdef double low = 0, high = INFINITY, t, side
    cdef uint64_t state = 0
    cdef Py_ssize_t pick
    while g.floors.size + g.ceilings.size:
        # Knuth's MMIX generator: pivots that ignore the symbols' order, yet repeat.
        state = state * 6364136223846793005ULL + 1442695040888963407ULL
        pick = (state >> 16) % <uint64_t>(g.floors.size + g.ceilings.size)
        if pick < g.floors.size:
            t = g.floors.items[pick].at
        else:
            t = g.ceilings.items[pick - g.floors.size].at
        if g.intercept - g.slope * t + _overhang(&g.floors, t, 1) > _overhang(&g.ceilings, t, -1):
            low, side = max(low, t), 1
        else:
            high, side = t, -1
        _settle(g, &g.floors, t, side, side < 0)
        _settle(g, &g.ceilings, t, side, side > 0)
    return max(min(g.intercept / g.slope, high), low) if g.slope > 0 else low


cdef double _log_scale(
    const double *n, const double *log_q, Py_ssize_t k, Equation *g
) noexcept nogil:
    """log s for a reference of any range, given by logarithms that are finite where n > 0."""
    cdef double top = -INFINITY
    cdef Py_ssize_t i
    for i in range(k):
        top = max(top, log_q[i])
    # With the largest q scaled to 1, no ceiling is below 0, and so neither is the root.
    _clear(g)
    for i in range(k):
        if n[i] > 0:
            _push(&g.floors, log(n[i]) + (top - log_q[i]), n[i])
            _push(&g.ceilings, log(n[i] + 1) + (top - log_q[i]), n[i] + 1)
        elif log_q[i] > -INFINITY:
            _push(&g.ceilings, top - log_q[i], 1)
    return _root(g) - top


cdef inline Py_ssize_t _bucket(double s) noexcept nogil:
    cdef uint64_t bits
    cdef int64_t bucket
    memcpy(&bits, &s, sizeof(bits))
    bucket = <int64_t>(bits >> (52 - OCTAVE_BITS)) - (1023 + LOWEST_OCTAVE) * OCTAVE
    return min(max(bucket, 0), BUCKETS - 1)


cdef inline double _bucket_start(Py_ssize_t bucket) noexcept nogil:
    return ldexp(1 + <double>(bucket % OCTAVE) / OCTAVE, <int>(bucket // OCTAVE) + LOWEST_OCTAVE)


cdef bint _fill_histogram(
    const double *n, const double *q, Py_ssize_t k, Bucket *buckets
) noexcept nogil:
    """Sum the hinges' weights by bucket of s. False if some that matter are out of range."""
    cdef double largest = 1 / _bucket_start(0), inverse, count
    cdef Py_ssize_t i, lane
    cdef Bucket *own
    memset(buckets, 0, LANES * BUCKETS * sizeof(Bucket))
    for i in range(k):
        if not 0 <= q[i] <= largest:
            return False
        count, inverse = n[i], 1 / q[i]
        own = buckets + (i & (LANES - 1)) * BUCKETS
        own[_bucket(count * inverse)].floors += count
        own[_bucket((count + 1) * inverse)].ceilings += count + 1
    for lane in range(1, LANES):
        for i in range(BUCKETS):
            buckets[i].floors += buckets[lane * BUCKETS + i].floors
            buckets[i].ceilings += buckets[lane * BUCKETS + i].ceilings
    return buckets[BUCKETS - 1].floors == 0


cdef Py_ssize_t _bucket_below_root(Bucket *buckets) noexcept nogil:
    """The last bucket where G is positive with each hinge moved to its bucket's start, or -1."""
    cdef double[OCTAVE] widths
    cdef double weight = 0, overhang = 0
    cdef Py_ssize_t i
    for i in range(OCTAVE):
        widths[i] = log(1 + 1.0 / (OCTAVE + i))
    # Both sides are sums of positive terms, so nothing cancels.
    for i in range(BUCKETS - 1, -1, -1):
        overhang += weight * widths[i % OCTAVE]
        weight += buckets[i].floors
        buckets[i].floors = overhang
    weight = overhang = 0
    for i in range(BUCKETS):
        if buckets[i].floors <= overhang:
            return i - 1
        weight += buckets[i].ceilings
        overhang += weight * widths[i % OCTAVE]
    return -1


cdef void _narrow(
    const double *n, const double *q, Py_ssize_t k, double low, double high, Equation *g
) noexcept nogil:
    """Write G for s in [low, high], with t = log(s / low), settling every hinge outside."""
    cdef double[LANES * POOLED_WEIGHTS] products
    cdef double intercept = 0, slope = 0, first, last, w, ratio
    cdef Py_ssize_t i, slot
    cdef int64_t whole
    cdef bint clipped
    _clear(g)
    for slot in range(LANES * POOLED_WEIGHTS):
        products[slot] = 1
    for i in range(k):
        first, last = low * q[i], high * q[i]
        w = _clip(first, n[i])
        # Whether a symbol is clipped is unpredictable, so it is a factor below and not a branch.
        clipped = (last < n[i]) | (first > n[i] + 1)
        if not (clipped | ((first >= n[i]) & (last <= n[i] + 1))):
            if first < n[i]:
                _push(&g.floors, n[i] / first, n[i])
            if last > n[i] + 1:
                _push(&g.ceilings, (n[i] + 1) / first, n[i] + 1)
            continue
        ratio = w / first
        w *= clipped
        slope += w
        whole = <int64_t>w
        if whole < POOLED_WEIGHTS and not whole < w:
            slot = whole * LANES + (i & (LANES - 1))
            ratio *= products[slot]
            products[slot] = ratio
            if 1e-200 < ratio < 1e200:
                continue
            products[slot] = 1
        if w > 0:
            intercept += w * log(ratio)
    for slot in range(LANES, LANES * POOLED_WEIGHTS):
        intercept += (slot // LANES) * log(products[slot])
    g.intercept, g.slope = intercept, slope
    for i in range(g.floors.size):
        g.floors.items[i].at = log(g.floors.items[i].at)
    for i in range(g.ceilings.size):
        g.ceilings.items[i].at = log(g.ceilings.items[i].at)


cdef double _scale_by_histogram(
    const double *n, const double *q, Py_ssize_t k, Equation *g, Bucket *buckets
) noexcept nogil:
    """s from two passes and few logarithms, or 0 if the reference is too extreme for that."""
    if not _fill_histogram(n, q, k, buckets):
        return 0
    cdef Py_ssize_t bucket = _bucket_below_root(buckets)
    if bucket < 0:
        return 0
    # Putting the hinges back raises the root, by no more than the widest bucket. That is less
    # than any two buckets, so the root is within three.
    cdef double low = _bucket_start(bucket)
    _narrow(n, q, k, low, _bucket_start(bucket + 3), g)
    return low * exp(_root(g)) if isfinite(g.intercept) else 0


cdef void _write_member(
    const double *n, const double *q, Py_ssize_t k, double s, double *out
) noexcept nogil:
    cdef double total = 0, even, odd
    cdef Py_ssize_t i, start = 0, stop
    while start < k:
        stop = min(start + SUM_BLOCK, k)
        for i in range(start, stop):
            out[i] = _clip(s * q[i], n[i])
        even, odd = 0, out[stop - 1] if (stop - start) % 2 else 0
        for i in range(start, stop - 1, 2):
            even += out[i]
            odd += out[i + 1]
        total += even + odd
        start = stop
    for i in range(k):
        out[i] /= total


cdef bint _select_row(
    const double *n, const double *q, Py_ssize_t k, Equation *g, Bucket *buckets, double *out
) noexcept nogil:
    cdef double s = _scale_by_histogram(n, q, k, g, buckets) if buckets else 0, t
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
    cdef const double *q
    with nogil:
        for row in range(rows):
            q = &references[row if references.shape[0] > 1 else 0, 0]
            if not _select_row(&counts[row, 0], q, k, &space.equation, space.buckets, &out[row, 0]):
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
