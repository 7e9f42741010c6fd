"""Both tails of a beta or gamma distribution at a point, each with relative accuracy.

The shapes are double-doubles: rounding 1e15 + 0.3 would move a far tail in its eighth digit.
With y = 1 - x, gap = a y - b x is the distance from the mean, times a + b.
"""

from libc.math cimport M_SQRT1_2, erfc, exp, expm1, fabs, log, sqrt

from confest._kernel.coefficients cimport HALF_LOG_2PI_HI
from confest._kernel.doubledouble cimport (
    Wide,
    add,
    divide,
    exact_sum,
    multiply,
    negated,
    scale,
    subtract,
    wide,
    wide_log,
)
from confest._kernel.quantile.central cimport central_quantile
from confest._kernel.quantile.gamma_solver cimport (
    LAST_POWER_LAW_SHAPE,
    NO_SPREAD_FROM,
    log_factorial,
)
from confest._kernel.quantile.incomplete_beta cimport Point, continued_fraction, log_power_series
from confest._kernel.quantile.log_beta cimport log_scaled_beta, stirling_remainder
from confest._kernel.quantile.solver cimport GAMMA_LIMIT, from_x, mirrored


cdef enum:
    # The continued fraction is slow within a few deviations of the mean of two large shapes.
    CENTRAL_FROM = 10_000
    CENTRAL_DEVIATIONS = 2
    CENTRAL_ORDER = 7
    CENTRAL_STEPS = 3  # each gains four digits
    DEVIANCE_TERMS = 10
    LEAST_LOG_FRONT = -800  # the tail then underflows

cdef extern from * nogil:
    # Nearer to 0, a gamma tail is a power law, and the point would underflow as a beta's.
    const double LEAST_GAMMA_POINT "0x1p-700"


cdef struct Tails:
    double lower
    double upper


cdef inline Tails normal_tails(double z) noexcept nogil:
    cdef double small = 0.5 * erfc(fabs(z) * M_SQRT1_2)
    return Tails(small, 1 - small) if z < 0 else Tails(1 - small, small)


cdef inline Tails from_log_lower(double log_lower) noexcept nogil:
    return Tails(exp(min(log_lower, 0)), 0 - expm1(min(log_lower, 0)))


cdef inline double deviance(Wide shape, double excess, Wide total, Wide share) noexcept nogil:
    """shape (u - log(1 + u)), where shape (1 + u) = shape + excess = total share."""
    cdef double u = excess / shape.hi, series = 0
    cdef int k
    if fabs(u) < 1.0 / 64:
        for k in range(DEVIANCE_TERMS, 1, -1):
            series = 1.0 / k - u * series
        return excess * u * series
    cdef Wide log_ratio = subtract(add(wide_log(total), wide_log(share)), wide_log(shape))
    return subtract(subtract(multiply(total, share), shape), multiply(shape, log_ratio)).hi


cdef inline double squared_width(double a, double b) noexcept nogil:
    """a b / (a + b), which is the variance of the gap."""
    return min(a, b) / (1 + min(a, b) / max(a, b))


cdef inline Tails tails_below_mean(Wide a, Wide b, Point point, Wide gap) noexcept nogil:
    if a.hi < 1:  # the lower tail may be nearly 1
        return from_log_lower(add(
            subtract(multiply(wide_log(point.x), a), log_scaled_beta(a.hi, b.hi)),
            log_power_series(a.hi, b.hi, point.x.hi),
        ).hi)
    # The logarithm of x^a y^b / B(a, b), arranged so that no term grows with the shapes.
    cdef Wide total = add(a, b)
    cdef double log_front = (
        0.5 * log(squared_width(a.hi, b.hi)) - HALF_LOG_2PI_HI
        + (stirling_remainder(total).hi - stirling_remainder(a).hi - stirling_remainder(b).hi)
        - deviance(a, -gap.hi, total, point.x) - deviance(b, gap.hi, total, point.y)
    )
    if log_front < LEAST_LOG_FRONT:
        return Tails(0, 1)
    cdef Wide fraction = continued_fraction(a.hi, b.hi, point.x.hi, point.y.hi, gap)
    cdef double lower = exp(log_front - log(fraction.hi))
    return Tails(lower, 1 - lower)


cdef inline double central_deviate(double a, double b, double gap, double width) noexcept nogil:
    """The normal deviate whose quantile has this gap: Newton's method on the central series."""
    cdef double skew = (b - a) / (a + b) / width, z = -gap / width
    cdef Wide reached
    z -= skew * (z * z - 1) / 3
    for _ in range(CENTRAL_STEPS):
        reached = multiply(central_quantile(a, b, wide(z), CENTRAL_ORDER), exact_sum(a, b))
        z -= (subtract(reached, wide(a)).hi + gap) / (width * (1 + 2 * skew * z / 3))
    return z


cdef inline Tails tails_at(Wide a, Wide b, Point point) noexcept nogil:
    cdef Wide gap = subtract(multiply(point.y, a), multiply(point.x, b))
    cdef double smaller = min(a.hi, b.hi), width = sqrt(squared_width(a.hi, b.hi))
    if smaller > NO_SPREAD_FROM:
        return normal_tails(-gap.hi / width)
    if smaller >= CENTRAL_FROM and fabs(gap.hi) < CENTRAL_DEVIATIONS * width:
        return normal_tails(central_deviate(a.hi, b.hi, gap.hi, width))
    # The expansions change over at the mean, or at x = (a + 1)/(a + b + 2) for a shape below 1.
    if gap.hi > (point.x.hi - point.y.hi if smaller < 1 else 0):
        return tails_below_mean(a, b, point, gap)
    cdef Tails turned = tails_below_mean(b, a, mirrored(point), negated(gap))
    return Tails(turned.upper, turned.lower)


cdef inline Tails gamma_tails(Wide shape, Wide rate, double x) noexcept nogil:
    """Of Gamma(shape, rate) at x >= 0, for a finite shape and rate above 0."""
    cdef double rough = rate.hi * x
    if x == 0 or (rough < LEAST_GAMMA_POINT and shape.hi > LAST_POWER_LAW_SHAPE):
        return Tails(0, 1)
    if rough < LEAST_GAMMA_POINT:
        return from_log_lower(subtract(
            multiply(add(wide_log(rate), wide_log(wide(x))), shape), log_factorial(shape.hi)
        ).hi)
    if 0.5 * rough > max(shape.hi, NO_SPREAD_FROM):
        return Tails(1, 0)
    cdef Wide point = scale(rate, x), limit = wide(GAMMA_LIMIT)
    if shape.hi > NO_SPREAD_FROM:
        return normal_tails(subtract(point, shape).hi / sqrt(shape.hi))
    return tails_at(shape, limit, from_x(divide(point, add(limit, point))))


cdef inline Tails beta_tails(Wide a, Wide b, double x) noexcept nogil:
    """Of Beta(a, b) at x in [0, 1], for finite shapes above 0."""
    if x == 0 or x == 1:
        return Tails(x, 1 - x)
    if a.hi <= NO_SPREAD_FROM and b.hi > GAMMA_LIMIT:
        return gamma_tails(a, b, x)
    if b.hi <= NO_SPREAD_FROM and a.hi > GAMMA_LIMIT:
        return Tails(0, 1)
    return tails_at(a, b, from_x(wide(x)))
