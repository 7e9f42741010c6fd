# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The member of a Maximum Likelihood Set closest to a reference q.

It is w / sum(w) with w_i = clip(s q_i, n_i, n_i + 1), where t = log s is the least root of

    G(t) = sum n_i max(log(n_i / q_i) - t, 0) - sum (n_i + 1) max(t - log((n_i + 1) / q_i), 0).

Each term is a hinge: a "floor" while w_i rests on n_i, a "ceiling" once it reaches n_i + 1.
G is piecewise linear and never rises, so the root is exact once its piece is known.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.float cimport DBL_MIN
from libc.math cimport INFINITY, exp, fabs, ldexp, log, log2
from libc.stdint cimport uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

cdef enum:
    # Below this many symbols, taking every logarithm is cheaper than clearing a histogram.
    HISTOGRAM_FROM = 512
    # The histogram covers s from 2**-40 to 2**88.
    LOWEST_OCTAVE = -40
    OCTAVES = 128
    MOST_OCTAVE_BITS = 8
    # Neighbouring symbols use separate histograms, so equal counts do not queue for one bucket.
    LANES = 2
    # Loops of a fixed length into local arrays are the ones that every compiler vectorises.
    BLOCK = 128
    SYMBOLS_BETWEEN_SIGNAL_CHECKS = 1 << 20
    MANTISSA_BITS = 52
    EXPONENT_BIAS = 1023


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


cdef struct Histogram:
    Bucket *buckets  # LANES runs of `size`
    Py_ssize_t size
    int octave_bits


cdef struct Block:
    double[BLOCK] n
    double[BLOCK] q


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
            self.histogram.octave_bits = min(<int>log2(<double>k) // 2 - 2, MOST_OCTAVE_BITS)
            self.histogram.size = OCTAVES << self.histogram.octave_bits
            self.histogram.buckets = <Bucket *>malloc(LANES * self.histogram.size * sizeof(Bucket))
            if not self.histogram.buckets:
                raise MemoryError

    def __dealloc__(self):
        free(self.equation.floors.items)
        free(self.equation.ceilings.items)
        free(self.histogram.buckets)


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


cdef inline uint64_t _bits(double x) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &x, sizeof(bits))
    return bits


cdef inline double _from_bits(uint64_t bits) noexcept nogil:
    cdef double x
    memcpy(&x, &bits, sizeof(x))
    return x


cdef inline double _log_ratio(double a, double b) noexcept nogil:
    """log(a / b) for normal doubles whose ratio is one too, without a call or a branch.

    Subtracting the bits gives an e with a / (b 2**e) within 2**0.59 of 1. Then the series for
    2 atanh z (DLMF 4.6.4) has |z| < 0.201, and the terms left out are below 1e-17.
    """
    cdef uint64_t one = _bits(1)
    cdef uint64_t biased = (_bits(a) - _bits(b) + _bits(1.5)) >> MANTISSA_BITS
    cdef double near = _from_bits(_bits(b) + (biased << MANTISSA_BITS) - one)
    # SSE2 cannot convert 64-bit integers, but in the last places of 2**52 they are their value.
    cdef double carrier = <double>(1ULL << MANTISSA_BITS)
    cdef double e = _from_bits(_bits(carrier) | biased) - (carrier + <double>EXPONENT_BIAS)
    cdef double z = (a - near) / (a + near), y = z * z, yy = y * y
    cdef double even = 2.0 / 9 + yy * (2.0 / 13 + yy * (2.0 / 17 + yy * (2.0 / 21)))
    cdef double odd = 2.0 / 3 + yy * (2.0 / 7 + yy * (2.0 / 11 + yy * (2.0 / 15 + yy * (2.0 / 19))))
    return e * log(2) + z * (2 + yy * (2.0 / 5 + yy * even) + y * odd)


cdef inline double _sum(const double *block) noexcept nogil:
    cdef double[4] totals = [0, 0, 0, 0]
    cdef Py_ssize_t i, lane
    for i in range(0, BLOCK, 4):
        for lane in range(4):
            totals[lane] += block[i + lane]
    return (totals[0] + totals[1]) + (totals[2] + totals[3])


cdef inline const double *_whole_block(
    const double *values, Py_ssize_t left, double *spare
) noexcept nogil:
    """The next BLOCK values. Padding makes symbols with n = q = 0, which count for nothing."""
    if left >= BLOCK:
        return values
    memset(spare, 0, BLOCK * sizeof(double))
    memcpy(spare, values, left * sizeof(double))
    return spare


cdef inline double _bucket_start(const Histogram *h, Py_ssize_t bucket) noexcept nogil:
    return _from_bits(
        _bits(ldexp(1, LOWEST_OCTAVE)) + (<uint64_t>bucket << (MANTISSA_BITS - h.octave_bits))
    )


cdef inline bint _tally_block(const double *n, const double *q, Histogram *h) noexcept nogil:
    cdef uint64_t[BLOCK] floors, ceilings
    cdef double first = _bucket_start(h, 0), last = _bucket_start(h, h.size - 1), inverse, s
    cdef int shift = MANTISSA_BITS - h.octave_bits
    cdef uint64_t flags = 0
    cdef Py_ssize_t i, group, lane
    cdef Bucket *own
    for i in range(BLOCK):
        # The sign bit is set by a q that is negative, NaN, or so large that s could be below range.
        flags |= _bits(q[i]) | (_bits(1 / first) - _bits(q[i]))
        inverse = 1 / q[i]
        s = n[i] * inverse
        s = s if s > first else first  # in this order, 0 * inf goes to the first bucket
        floors[i] = (_bits(s if s < last else last) - _bits(first)) >> shift
        s = (n[i] + 1) * inverse
        ceilings[i] = (_bits(s if s < last else last) - _bits(first)) >> shift
    if flags >> 63:
        return False
    for group in range(BLOCK // LANES):
        for lane in range(LANES):
            i, own = group * LANES + lane, h.buckets + lane * h.size
            own[floors[i]].floors += n[i]
            own[ceilings[i]].ceilings += n[i] + 1
    return True


cdef bint _fill_histogram(
    const double *n, const double *q, Py_ssize_t k, Histogram *h
) noexcept nogil:
    """Sum the hinges' weights by bucket of s. False if some that matter are out of range."""
    cdef Block spare
    cdef Py_ssize_t block, i, lane
    memset(h.buckets, 0, LANES * h.size * sizeof(Bucket))
    for block in range((k + BLOCK - 1) // BLOCK):
        i = block * BLOCK
        if not _tally_block(
            _whole_block(n + i, k - i, spare.n), _whole_block(q + i, k - i, spare.q), h
        ):
            return False
    for lane in range(1, LANES):
        for i in range(h.size):
            h.buckets[i].floors += h.buckets[lane * h.size + i].floors
            h.buckets[i].ceilings += h.buckets[lane * h.size + i].ceilings
    return h.buckets[h.size - 1].floors == 0


cdef Py_ssize_t _bucket_below_root(Histogram *h) noexcept nogil:
    """The last bucket where G is positive with each hinge moved to its bucket's start, or -1."""
    cdef double[1 << MOST_OCTAVE_BITS] widths
    cdef double weight = 0, overhang = 0
    cdef Py_ssize_t i, octave = 1 << h.octave_bits
    for i in range(octave):
        widths[i] = log(1 + 1.0 / (octave + i))
    # Both sides are sums of positive terms, so nothing cancels.
    for i in range(h.size - 1, -1, -1):
        overhang += weight * widths[i & (octave - 1)]
        weight += h.buckets[i].floors
        h.buckets[i].floors = overhang
    weight = overhang = 0
    for i in range(h.size):
        if h.buckets[i].floors <= overhang:
            return i - 1
        weight += h.buckets[i].ceilings
        overhang += weight * widths[i & (octave - 1)]
    return -1


cdef inline void _narrow_block(
    const double *n, const double *q, double low, double high, Equation *g
) noexcept nogil:
    cdef double[BLOCK] weights, terms, undecided, clipped
    cdef double first, last, w, later
    cdef Py_ssize_t i
    for i in range(BLOCK):
        # Adding DBL_MIN keeps q = 0 out of the logarithm.
        first, last = low * q[i] + DBL_MIN, high * q[i] + DBL_MIN
        w, later = _clip(first, n[i]), _clip(last, n[i])
        weights[i] = w if w == later else 0
        # A symbol has a hinge in range unless it is clipped throughout, or nowhere.
        undecided[i] = (later - w) * (fabs(w - first) + fabs(later - last))
        clipped[i], terms[i] = w, first
    for i in range(BLOCK):
        terms[i] = weights[i] * _log_ratio(clipped[i], terms[i])
    g.slope += _sum(weights)
    g.intercept += _sum(terms)
    if _sum(undecided) == 0:
        return
    for i in range(BLOCK):
        if undecided[i] > 0:
            first = low * q[i] + DBL_MIN
            if first < n[i]:
                _push(&g.floors, n[i] / first, n[i])
            if high * q[i] > n[i] + 1:
                _push(&g.ceilings, (n[i] + 1) / first, n[i] + 1)


cdef void _narrow(
    const double *n, const double *q, Py_ssize_t k, double low, double high, Equation *g
) noexcept nogil:
    """Write G for s in [low, high], with t = log(s / low), settling every hinge outside."""
    cdef Block spare
    cdef Py_ssize_t block, i
    _clear(g)
    for block in range((k + BLOCK - 1) // BLOCK):
        i = block * BLOCK
        _narrow_block(
            _whole_block(n + i, k - i, spare.n), _whole_block(q + i, k - i, spare.q), low, high, g
        )
    for i in range(g.floors.size):
        g.floors.items[i].at = log(g.floors.items[i].at)
    for i in range(g.ceilings.size):
        g.ceilings.items[i].at = log(g.ceilings.items[i].at)


cdef double _scale_by_histogram(
    const double *n, const double *q, Py_ssize_t k, Equation *g, Histogram *h
) noexcept nogil:
    """s from two vectorised passes, or 0 if the reference is too extreme for them."""
    if not _fill_histogram(n, q, k, h):
        return 0
    cdef Py_ssize_t bucket = _bucket_below_root(h)
    if bucket < 0:
        return 0
    # Putting the hinges back raises the root, by no more than the widest bucket. That is less
    # than any two buckets, so the root is within three.
    cdef double low = _bucket_start(h, bucket)
    _narrow(n, q, k, low, _bucket_start(h, bucket + 3), g)
    return low * exp(_root(g))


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


cdef bint _select_row(
    const double *n, const double *q, Py_ssize_t k, Equation *g, Histogram *h, double *out
) noexcept nogil:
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
            if not _select_row(
                &counts[row, 0], q, k, &space.equation, &space.histogram, &out[row, 0]
            ):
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
