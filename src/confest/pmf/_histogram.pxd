"""Selection for large alphabets.

A histogram of the hinges brackets the root, and a second pass settles all those outside the
bracket.
"""

from libc.float cimport DBL_MIN
from libc.math cimport exp, fabs, ldexp, log
from libc.stdint cimport uint64_t
from libc.string cimport memset

from confest._kernel.doubledouble cimport from_bits, to_bits
from confest._kernel.simd.block_math cimport log_of_ratio
from confest.pmf._blocks cimport BLOCK, block_count, block_sum, whole_block
from confest.pmf._hinges cimport Equation, Hinge, clear, clip, least_root

cdef enum:
    # The histogram covers s from 2**-40 to 2**88.
    LOWEST_OCTAVE = -40
    OCTAVES = 128
    MOST_OCTAVE_BITS = 8
    # Neighbouring symbols use separate histograms, so equal counts do not queue for one bucket.
    LANES = 2
    SAMPLED_SYMBOLS = 256
    MANTISSA_BITS = 52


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


cdef inline double bucket_start(const Histogram *h, Py_ssize_t bucket) noexcept nogil:
    return from_bits(
        to_bits(ldexp(1, LOWEST_OCTAVE)) + (<uint64_t>bucket << (MANTISSA_BITS - h.octave_bits))
    )


cdef inline double bucket_width(const Histogram *h, double s) noexcept nogil:
    return ldexp(from_bits(to_bits(s) >> MANTISSA_BITS << MANTISSA_BITS), -h.octave_bits)


cdef inline bint tally_block(const double *n, const double *q, Histogram *h) noexcept nogil:
    cdef uint64_t[BLOCK] floors, ceilings
    cdef double first = bucket_start(h, 0), last = bucket_start(h, h.size - 1), inverse, s
    cdef int shift = MANTISSA_BITS - h.octave_bits
    cdef uint64_t flags = 0
    cdef Py_ssize_t i, group, lane
    cdef Bucket *own
    for i in range(BLOCK):
        # The sign bit is set by a q that is negative, NaN, or so large that s could be below range.
        flags |= to_bits(q[i]) | (to_bits(1 / first) - to_bits(q[i]))
        inverse = 1 / q[i]
        s = n[i] * inverse
        s = s if s > first else first  # in this order, 0 * inf goes to the first bucket
        floors[i] = (to_bits(s if s < last else last) - to_bits(first)) >> shift
        s = (n[i] + 1) * inverse
        ceilings[i] = (to_bits(s if s < last else last) - to_bits(first)) >> shift
    if flags >> 63:
        return False
    for group in range(BLOCK // LANES):
        for lane in range(LANES):
            i, own = group * LANES + lane, h.buckets + lane * h.size
            own[floors[i]].floors += n[i]
            own[ceilings[i]].ceilings += n[i] + 1
    return True


cdef inline bint fill_histogram(
    const double *n, const double *q, Py_ssize_t k, Histogram *h
) noexcept nogil:
    """Sum the hinges' weights by bucket of s. False if some that matter are out of range."""
    cdef Block spare
    cdef Py_ssize_t block, i, lane
    memset(h.buckets, 0, LANES * h.size * sizeof(Bucket))
    for block in range(block_count(k)):
        i = block * BLOCK
        if not tally_block(
            whole_block(n + i, k - i, spare.n), whole_block(q + i, k - i, spare.q), h
        ):
            return False
    for lane in range(1, LANES):
        for i in range(h.size):
            h.buckets[i].floors += h.buckets[lane * h.size + i].floors
            h.buckets[i].ceilings += h.buckets[lane * h.size + i].ceilings
    return h.buckets[h.size - 1].floors == 0


cdef inline double root_of_histogram(Histogram *h) noexcept nogil:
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
            return bucket_start(h, i - 1) * exp(share * widths[(i - 1) & (octave - 1)])
        before = here
        weight += h.buckets[i].ceilings
        overhang += weight * widths[i & (octave - 1)]
    return 0


cdef inline void narrow_block(
    const double *n, const double *q, double low, double high, Equation *g
) noexcept nogil:
    cdef double[BLOCK] weights, terms, undecided, clipped
    cdef Py_ssize_t[BLOCK] positions
    cdef double first, last, w, later
    cdef Py_ssize_t i, j, count = 0
    for i in range(BLOCK):
        # Adding DBL_MIN keeps q = 0 out of the logarithm.
        first, last = low * q[i] + DBL_MIN, high * q[i] + DBL_MIN
        w, later = clip(first, n[i]), clip(last, n[i])
        weights[i] = w if w == later else 0
        # A symbol has a hinge in range unless it is clipped throughout, or nowhere.
        undecided[i] = min(later - w, fabs(w - first) + fabs(later - last))
        clipped[i], terms[i] = w, first
    for i in range(BLOCK):
        terms[i] = weights[i] * log_of_ratio(clipped[i], terms[i])
    g.slope += block_sum(weights)
    g.intercept += block_sum(terms)
    if block_sum(undecided) == 0:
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


cdef inline void narrow(
    const double *n, const double *q, Py_ssize_t k, double low, double high, Equation *g
) noexcept nogil:
    """Write G for s in [low, high], with t = log(s / low), settling every hinge outside."""
    cdef Block spare
    cdef Py_ssize_t block, i
    clear(g)
    for block in range(block_count(k)):
        i = block * BLOCK
        narrow_block(
            whole_block(n + i, k - i, spare.n), whole_block(q + i, k - i, spare.q), low, high, g
        )
    for i in range(g.floors.size):
        g.floors.items[i].at = log_of_ratio(g.floors.items[i].at, 1)
    for i in range(g.ceilings.size):
        g.ceilings.items[i].at = log_of_ratio(g.ceilings.items[i].at, 1)


cdef inline bint is_crowded(
    const double *n, const double *q, Py_ssize_t k, double low, double high
) noexcept nogil:
    """Whether many hinges lie in the bracket, yet most are spread over other buckets."""
    cdef Py_ssize_t sample, i, inside = 0
    for sample in range(SAMPLED_SYMBOLS):
        i = sample * (k // SAMPLED_SYMBOLS)
        inside += low * q[i] < n[i] < high * q[i]
    return SAMPLED_SYMBOLS // 32 < inside < SAMPLED_SYMBOLS // 2


cdef inline double scale_by_histogram(
    const double *n, const double *q, Py_ssize_t k, Equation *g, Histogram *h
) noexcept nogil:
    """s from two vectorised passes, or 0 if the reference is too extreme for them."""
    # Far more than rounding can move the root of a histogram, and far less than a bucket.
    cdef double margin = 1e-6
    cdef double guess = 1.0 / 64  # the width of a guessed bracket, as a share of the sure one
    if not fill_histogram(n, q, k, h):
        return 0
    cdef double low = root_of_histogram(h) * (1 - margin)
    if low == 0:
        return 0
    # Putting the hinges back raises the root, by no more than the widest bucket.
    cdef double width = low * (ldexp(1, -h.octave_bits) + 3 * margin), first, last, s
    if is_crowded(n, q, k, low, low + width):
        # Hinges spread evenly in their buckets raise it by half a bucket. Try there first.
        first = low + bucket_width(h, low) * (1 - guess) / 2
        last = first + bucket_width(h, low) * guess
        narrow(n, q, k, first, last, g)
        s = first * exp(least_root(g))
        if first < s < last:
            return s
    narrow(n, q, k, low, low + width, g)
    return low * exp(least_root(g))
