"""A beta distribution's density and tails in plain doubles: quick, and good to about 1e-7.

They serve the integrals of a comparison. Anything else needs `tails/accurate_tails.pxd`.
"""

from libc.math cimport M_PI, M_SQRT1_2, copysign, erfc, exp, fabs, log, sqrt

from confest._kernel.doubledouble cimport wide
from confest._kernel.quantile.log_beta cimport stirling_remainder
from confest._kernel.steps cimport Steed, before_later_terms, next_term


cdef enum:
    SADDLEPOINT_FROM = 300  # the smaller shape; the error is then below 1.5e-7
    MOST_FRACTION_TERMS = 500


cdef struct Beta:
    double a
    double b
    double log_peak  # of x^a (1 - x)^b / B(a, b), which is at the mean


cdef struct RoughTail:
    double mass
    double density


cdef inline Beta beta_of(double a, double b) noexcept nogil:
    cdef double remainders = (
        stirling_remainder(wide(a + b)).hi
        - stirling_remainder(wide(a)).hi
        - stirling_remainder(wide(b)).hi
    )
    return Beta(a, b, 0.5 * log(a * b / (2 * M_PI * (a + b))) + remainders)


cdef inline Beta mirrored(Beta beta) noexcept nogil:
    return Beta(beta.b, beta.a, beta.log_peak)


cdef inline double log_less_linear(double excess, double ratio) noexcept nogil:
    """log(ratio) - excess, where ratio = 1 + excess and each is accurate."""
    if fabs(excess) > 0.02:
        return log(ratio) - excess
    cdef double s = excess / (2 + excess), square = s * s
    return s * (square * (2.0 / 3 + square * (2.0 / 5 + square * (2.0 / 7))) - excess)


cdef inline double log_drop(const Beta* beta, double x, double y) noexcept nogil:
    """How far log(x^a y^b) is below its peak, as a negative number. Here y = 1 - x."""
    cdef double a = beta.a, b = beta.b, gap = a * y - b * x
    return (
        a * log_less_linear(-gap / a, x * (a + b) / a)
        + b * log_less_linear(gap / b, y * (a + b) / b)
    )


cdef inline double saddlepoint_tail(double a, double b, double gap, double drop) noexcept nogil:
    """I_x(a, b), from the first term of its uniform expansion."""
    cdef double linear = -gap * sqrt((a + b) / (a * b)), root = copysign(sqrt(-2 * drop), linear)
    cdef double correction = (
        1 / root - 1 / linear if fabs(linear) > 1e-5 else (b - a) / (3 * sqrt(a * b * (a + b)))
    )
    return 0.5 * erfc(-root * M_SQRT1_2) + exp(drop) * correction / sqrt(2 * M_PI)


cdef inline double rough_fraction(
    double a, double b, double x, double y, double gap
) noexcept nogil:
    """As `continued_fraction`, to about eight digits."""
    cdef double total = a * (gap + 1) / (a + 1)
    cdef Steed state = before_later_terms(a)
    cdef int n
    for n in range(1, MOST_FRACTION_TERMS):
        state = next_term(state, n, a, b, x, y, gap)
        total += state.term
        if not fabs(state.term) > 1e-9 * total:
            break
    return total


cdef inline RoughTail rough_tail(const Beta* beta, double x, double y, bint upper) noexcept nogil:
    """The probability below x, or above it. Here y = 1 - x."""
    if x <= 0 or y <= 0:
        return RoughTail((x <= 0) == upper, 0)
    cdef double a = beta.a, b = beta.b, gap = a * y - b * x, drop = log_drop(beta, x, y)
    cdef double front = exp(beta.log_peak + drop), mass
    if min(a, b) >= SADDLEPOINT_FROM:
        mass = saddlepoint_tail(b, a, -gap, drop) if upper else saddlepoint_tail(a, b, gap, drop)
    elif gap > x - y:
        mass = front / rough_fraction(a, b, x, y, gap)
        mass = 1 - mass if upper else mass
    else:
        mass = front / rough_fraction(b, a, y, x, -gap)
        mass = mass if upper else 1 - mass
    return RoughTail(max(mass, 0.0), front / (x * y))
