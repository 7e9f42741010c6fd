# For large alphabets: a histogram of the hinges brackets the root, and a second pass settles all
# those outside the bracket. Part of _select.pyx.

from libc.float cimport DBL_MIN
from libc.math cimport exp, fabs, ldexp, log
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

cdef enum:
    # The histogram covers s from 2**-40 to 2**88.
    LOWEST_OCTAVE = -40
    OCTAVES = 128
    MOST_OCTAVE_BITS = 8
    # Neighbouring symbols use separate histograms, so equal counts do not queue for one bucket.
    LANES = 2
    SAMPLED_SYMBOLS = 256
    MANTISSA_BITS = 52
    EXPONENT_BIAS = 1023

# Far more than rounding can move the root of a histogram, and far less than a bucket.
cdef double ROUNDING_MARGIN = 1e-6
# The width of a guessed bracket, as a share of the sure one.
cdef double GUESS = 1.0 / 64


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


cdef inline double _bucket_width(const Histogram *h, double s) noexcept nogil:
    return ldexp(_from_bits(_bits(s) >> MANTISSA_BITS << MANTISSA_BITS), -h.octave_bits)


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
    for block in range(_blocks(k)):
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


cdef double _root_of_histogram(Histogram *h) noexcept nogil:
    """The least root s with each hinge moved to its bucket's start, or 0 if out of range."""
    cdef double[1 << MOST_OCTAVE_BITS] widths
    cdef double weight = 0, overhang = 0, before = 0, here, share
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
        here = h.buckets[i].floors - overhang
        if here <= 0:
            if i == 0:
                break
            share = before / (before - here)
            return _bucket_start(h, i - 1) * exp(share * widths[(i - 1) & (octave - 1)])
        before = here
        weight += h.buckets[i].ceilings
        overhang += weight * widths[i & (octave - 1)]
    return 0


cdef inline void _narrow_block(
    const double *n, const double *q, double low, double high, Equation *g
) noexcept nogil:
    cdef double[BLOCK] weights, terms, undecided, clipped
    cdef Py_ssize_t[BLOCK] positions
    cdef double first, last, w, later
    cdef Py_ssize_t i, j, count = 0
    for i in range(BLOCK):
        # Adding DBL_MIN keeps q = 0 out of the logarithm.
        first, last = low * q[i] + DBL_MIN, high * q[i] + DBL_MIN
        w, later = _clip(first, n[i]), _clip(last, n[i])
        weights[i] = w if w == later else 0
        # A symbol has a hinge in range unless it is clipped throughout, or nowhere.
        undecided[i] = min(later - w, fabs(w - first) + fabs(later - last))
        clipped[i], terms[i] = w, first
    for i in range(BLOCK):
        terms[i] = weights[i] * _log_ratio(clipped[i], terms[i])
    g.slope += _sum(weights)
    g.intercept += _sum(terms)
    if _sum(undecided) == 0:
        return
    # Which symbols have hinges is unpredictable, so each is written, and then kept or not.
    for i in range(BLOCK):
        positions[count] = i
        count += undecided[i] > 0
    for j in range(count):
        i = positions[j]
        first = low * q[i] + DBL_MIN
        g.floors.items[g.floors.size] = Hinge(n[i] / first, n[i])
        g.floors.size += first < n[i]
        g.ceilings.items[g.ceilings.size] = Hinge((n[i] + 1) / first, n[i] + 1)
        g.ceilings.size += high * q[i] > n[i] + 1


cdef void _narrow(
    const double *n, const double *q, Py_ssize_t k, double low, double high, Equation *g
) noexcept nogil:
    """Write G for s in [low, high], with t = log(s / low), settling every hinge outside."""
    cdef Block spare
    cdef Py_ssize_t block, i
    _clear(g)
    for block in range(_blocks(k)):
        i = block * BLOCK
        _narrow_block(
            _whole_block(n + i, k - i, spare.n), _whole_block(q + i, k - i, spare.q), low, high, g
        )
    for i in range(g.floors.size):
        g.floors.items[i].at = _log_ratio(g.floors.items[i].at, 1)
    for i in range(g.ceilings.size):
        g.ceilings.items[i].at = _log_ratio(g.ceilings.items[i].at, 1)


cdef bint _is_crowded(
    const double *n, const double *q, Py_ssize_t k, double low, double high
) noexcept nogil:
    """Whether many hinges lie in the bracket, yet most are spread over other buckets."""
    cdef Py_ssize_t sample, i, inside = 0
    for sample in range(SAMPLED_SYMBOLS):
        i = sample * (k // SAMPLED_SYMBOLS)
        inside += low * q[i] < n[i] < high * q[i]
    return SAMPLED_SYMBOLS // 32 < inside < SAMPLED_SYMBOLS // 2


cdef double _scale_by_histogram(
    const double *n, const double *q, Py_ssize_t k, Equation *g, Histogram *h
) noexcept nogil:
    """s from two vectorised passes, or 0 if the reference is too extreme for them."""
    if not _fill_histogram(n, q, k, h):
        return 0
    cdef double low = _root_of_histogram(h) * (1 - ROUNDING_MARGIN)
    if low == 0:
        return 0
    # Putting the hinges back raises the root, by no more than the widest bucket.
    cdef double width = low * (ldexp(1, -h.octave_bits) + 3 * ROUNDING_MARGIN), first, last, s
    if _is_crowded(n, q, k, low, low + width):
        # Hinges spread evenly in their buckets raise it by half a bucket. Try there first.
        first = low + _bucket_width(h, low) * (1 - GUESS) / 2
        last = first + _bucket_width(h, low) * GUESS
        _narrow(n, q, k, first, last, g)
        s = first * exp(_root(g))
        if first < s < last:
            return s
    _narrow(n, q, k, low, low + width, g)
    return low * exp(_root(g))
