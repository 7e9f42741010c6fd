"""The logarithm of the beta function, to a fraction of an ulp of the function itself."""

from confest._kernel.coefficients cimport (
    HALF_LOG_2PI_HI,
    HALF_LOG_2PI_LO,
    STIRLING_SERIES,
    STIRLING_SERIES_TERMS,
)
from confest._kernel.doubledouble cimport (
    Wide,
    add,
    divide,
    exact_sum,
    multiply,
    pair,
    scale,
    subtract,
    wide,
    wide_log,
    wide_log1p,
)
from confest._kernel.steps cimport fitted_remainder, log_gamma_above_one


cdef enum:
    ASYMPTOTIC_FROM = 10  # from here on, Stirling's asymptotic series is exact to double precision


cdef inline Wide stirling_remainder(Wide z) noexcept nogil:
    """log Gamma(z) - (z - 1/2) log z + z - log(2 pi) / 2."""
    if z.hi >= 1:
        return wide(fitted_remainder(1 / z.hi))
    cdef Wide step = multiply(add(z, wide(0.5)), subtract(wide_log1p(z), wide_log(z)))
    return add(step, exact_sum(fitted_remainder(1 / (z.hi + 1)), -1))


cdef inline Wide log_beta(double a, double b) noexcept nogil:
    """log B(a, b) by Stirling's formula, arranged so that no term grows with the larger shape."""
    if a > b:
        a, b = b, a
    cdef Wide total = exact_sum(a, b)
    cdef Wide growth = wide_log1p(divide(wide(a), wide(b)))
    cdef Wide powers = subtract(
        multiply(wide_log(wide(a)), exact_sum(a, -0.5)),
        add(scale(wide_log(wide(b)), a), multiply(growth, add(total, wide(-0.5)))),
    )
    cdef Wide remainders = subtract(
        add(stirling_remainder(wide(a)), stirling_remainder(wide(b))), stirling_remainder(total)
    )
    return add(powers, add(remainders, pair(HALF_LOG_2PI_HI, HALF_LOG_2PI_LO)))


cdef inline double remainder_drop(double z, double step) noexcept nogil:
    """Stirling's remainder at a large z less that at z + step, without cancellation."""
    cdef double u = 1 / z, v = 1 / (z + step)
    cdef double quotient = 1, v_power = v, total = 0  # quotient = (u^n - v^n) / (u - v), n odd
    cdef int k
    for k in range(STIRLING_SERIES_TERMS):
        total += STIRLING_SERIES[k] * quotient
        quotient = u * u * quotient + v_power * (u + v)
        v_power *= v * v
    return total * step * u * v


cdef inline Wide log_scaled_beta(double small, double other) noexcept nogil:
    """log(small B(small, other)) for small < 1, with an error in proportion to `small`.

    It is log Gamma(1 + small) - (log Gamma(other + small) - log Gamma(other)).
    """
    cdef Wide result = log_gamma_above_one(small)
    cdef Wide z = wide(other), excess = wide(0), ratio
    if other < small:  # their ratio may overflow
        result = add(result, subtract(wide_log(exact_sum(small, other)), wide_log(z)))
        z = add(z, wide(1))
    while z.hi < ASYMPTOTIC_FROM:  # 1 + excess is the product of (1 + small / z)
        ratio = divide(wide(small), z)
        excess = add(add(excess, ratio), multiply(excess, ratio))
        z = add(z, wide(1))
    result = add(result, wide_log1p(excess))
    ratio = divide(wide(small), z)
    cdef Wide rise = scale(wide_log(z), small)
    if ratio.hi > 1e-30:  # below this the next two terms cancel, and the ratio may underflow
        rise = add(rise, multiply(wide_log1p(ratio), add(z, exact_sum(small, -0.5))))
        rise = add(rise, exact_sum(-small, -remainder_drop(z.hi, small)))
    else:
        rise = add(rise, wide(-0.5 * ratio.hi - remainder_drop(z.hi, small)))
    return subtract(result, rise)
