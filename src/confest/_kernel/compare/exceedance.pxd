"""The probability that one beta variable exceeds another. docs/algorithms.md has the method."""

from libc.math cimport M_PI, NAN, exp, fabs, isnan, log, log1p, sin, sqrt

from confest._kernel.compare.rough_tails cimport Beta, beta_of, log_drop
from confest._kernel.doubledouble cimport Wide, add, multiply, subtract, wide


cdef enum:
    RAISED_SHAPE = 64  # from here on, this many cumulants give the probability to 1e-10
    CUMULANTS = 24
    CERTAIN_FROM = 9  # standard deviations; the tail beyond is below 1e-13


cdef inline double overlap(const double* shapes) noexcept nogil:
    """B(a + c, b + d) / (B(a, b) B(c, d)), for shapes (a, b, c, d)."""
    cdef Beta first = beta_of(shapes[0], shapes[1]), second = beta_of(shapes[2], shapes[3])
    cdef Beta both = beta_of(first.a + second.a, first.b + second.b)
    cdef double x = both.a / (both.a + both.b), y = both.b / (both.a + both.b)
    cdef double peaks = first.log_peak + second.log_peak - both.log_peak
    return exp(peaks + log_drop(&first, x, y) + log_drop(&second, x, y))


cdef inline double sign_of_shape(int k) noexcept nogil:
    """Whether raising this one of (a, b, c, d) favours the second variable."""
    return 1 if k == 1 or k == 2 else -1


cdef inline double finite_sum(const Wide* exact) noexcept nogil:
    """The probability, by lowering a small whole shape to 0. NaN if there is none to lower."""
    cdef double shapes[4]
    cdef double own = RAISED_SHAPE + 1
    cdef int k, chosen = -1
    for k in range(4):
        shapes[k] = exact[k].hi
        if shapes[k] < own and shapes[k] == <int>shapes[k]:
            own, chosen = shapes[k], k
    if chosen < 0:
        return NAN
    cdef double term = overlap(shapes), gained = 0
    if term < 1e-200:  # the terms that count would be lost to underflow
        return NAN
    cdef double partner = shapes[chosen ^ 1], rival = shapes[chosen ^ 2]
    cdef double total = partner + rival + shapes[chosen ^ 3]
    while own > 0:
        own -= 1
        term *= (own + total) / ((own + rival) * (own + partner))
        gained += term
        term *= own
    return gained if sign_of_shape(chosen) > 0 else 1 - gained


cdef inline double raise_shapes(Wide* exact) noexcept nogil:
    """Add whole numbers to the small shapes, and return what that adds to the probability."""
    cdef double shapes[4]
    cdef double change = 0, term, own, total, partner, rival, gained
    cdef int k, steps
    for k in range(4):
        shapes[k] = exact[k].hi
    if min(shapes[0], shapes[1], shapes[2], shapes[3]) >= RAISED_SHAPE:
        return 0
    term = overlap(shapes)
    for k in range(4):
        own, partner, rival = shapes[k], shapes[k ^ 1], shapes[k ^ 2]
        total, gained, steps = partner + rival + shapes[k ^ 3], 0, 0
        while own < RAISED_SHAPE:
            gained += term / own
            term *= (own + rival) * (own + partner) / (own * (own + total))
            own += 1
            steps += 1
        change += sign_of_shape(k) * gained
        shapes[k], exact[k] = own, add(exact[k], wide(steps))
    return change


cdef inline double mean_log_odds_ratio(const Wide* shapes) noexcept nogil:
    # With shapes near 2^53, a plain product's rounding would show in the eighth digit.
    cdef Wide top = multiply(shapes[1], shapes[2]), bottom = multiply(shapes[0], shapes[3])
    cdef double excess = subtract(top, bottom).hi / bottom.hi, r
    cdef double mean = log1p(excess) if excess > -0.5 else log(top.hi / bottom.hi)
    cdef int k
    for k in range(4):  # the digamma function less the logarithm, by its asymptotic series
        r = 1 / shapes[k].hi
        mean -= sign_of_shape(k) * r * (0.5 + r * (1.0 / 12 - r * r * (1.0 / 120 - r * r / 252)))
    return mean


cdef inline void fill_cumulants(const Wide* shapes, double* series) noexcept nogil:
    """The log odds ratio's cumulants from the second on, each over its order's factorial."""
    cdef double r, step, power, zeta, n
    cdef int k, order
    for order in range(2, CUMULANTS + 1):
        series[order] = 0
    for k in range(4):
        r = 1 / shapes[k].hi
        step, power = -sign_of_shape(k) * r, r
        for order in range(2, CUMULANTS + 1):
            n = order  # Hurwitz's zeta function, by the Euler-Maclaurin formula
            zeta = 1 / (n - 1) + r * (0.5 + r * n / 12 * (1 - r * r * (n + 1) * (n + 2) / 60))
            series[order] += power * zeta / n
            power *= step


cdef inline double inverted_transform(const Wide* shapes) noexcept nogil:
    """The probability for large shapes: Gil-Pelaez's integral, by the midpoint rule."""
    cdef double series[CUMULANTS + 1]
    fill_cumulants(shapes, series)
    series[1] = mean_log_odds_ratio(shapes)
    cdef double spread = sqrt(2 * series[2]), distance = fabs(series[1]) / spread
    if distance > CERTAIN_FROM:
        return series[1] > 0
    # The rule's error is the probability beyond 2 pi / step.
    cdef double step = 2 * M_PI / ((distance + CERTAIN_FROM) * spread)
    cdef double node = 0.5, total = 0, s, even, odd
    cdef int order
    while node * step * spread < 7.5:
        s, even, odd = node * step, 0, 0
        for order in range(CUMULANTS, 0, -2):
            even = series[order] - s * s * even
            odd = series[order - 1] - s * s * odd
        total += exp(-s * s * even) * sin(s * odd) / node
        node += 1
    return 0.5 + total / M_PI


cdef inline double exceedance(Wide a, Wide b, Wide c, Wide d) noexcept nogil:
    """The probability that Beta(c, d) is above Beta(a, b)."""
    if a.hi == c.hi and a.lo == c.lo and b.hi == d.hi and b.lo == d.lo:
        return 0.5
    cdef Wide shapes[4]
    shapes[0], shapes[1], shapes[2], shapes[3] = a, b, c, d
    cdef double probability = finite_sum(shapes), change
    if isnan(probability):
        change = raise_shapes(shapes)
        probability = inverted_transform(shapes) - change
    return min(max(probability, 0.0), 1.0)
