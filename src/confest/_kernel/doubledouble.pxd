# cython: cdivision=True
# Numbers held as the unevaluated sum of two doubles. Nothing here uses FMA or long double, so
# every CPU computes the same bits.

from libc.math cimport exp, fabs
from libc.stdint cimport uint64_t

from confest._kernel.coefficients cimport LN2_HI, LN2_LO, LOG_STEPS, LOG_TABLE


cdef struct Wide:
    double hi
    double lo


cdef union Word:
    double value
    uint64_t bits


cdef inline Wide pair(double hi, double lo) noexcept nogil:
    cdef Wide result
    result.hi = hi
    result.lo = lo
    return result


cdef inline Wide wide(double value) noexcept nogil:
    return pair(value, 0)


cdef inline Wide negated(Wide a) noexcept nogil:
    return pair(-a.hi, -a.lo)


cdef inline Wide normalised(double large, double small) noexcept nogil:
    cdef double total = large + small
    return pair(total, small - (total - large))


cdef inline Wide exact_sum(double a, double b) noexcept nogil:
    cdef double total = a + b
    cdef double from_b = total - a
    return pair(total, (a - (total - from_b)) + (b - from_b))


cdef inline double leading_half(double value) noexcept nogil:
    # Masking cannot overflow, as Veltkamp's multiplication would.
    cdef Word word
    word.value = value
    word.bits = word.bits >> 27 << 27
    return word.value


cdef inline Wide exact_product(double a, double b) noexcept nogil:
    cdef double a1 = leading_half(a), b1 = leading_half(b)
    cdef double a2 = a - a1, b2 = b - b1, product = a * b
    return pair(product, ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2)


cdef inline Wide add(Wide a, Wide b) noexcept nogil:
    cdef Wide total = exact_sum(a.hi, b.hi)
    return normalised(total.hi, total.lo + (a.lo + b.lo))


cdef inline Wide subtract(Wide a, Wide b) noexcept nogil:
    return add(a, negated(b))


cdef inline Wide scale(Wide a, double factor) noexcept nogil:
    cdef Wide product = exact_product(a.hi, factor)
    return pair(product.hi, product.lo + a.lo * factor)


cdef inline Wide multiply(Wide a, Wide b) noexcept nogil:
    cdef Wide product = exact_product(a.hi, b.hi)
    return pair(product.hi, product.lo + (a.lo * b.hi + a.hi * b.lo))


cdef inline Wide divide(Wide a, Wide b) noexcept nogil:
    cdef double quotient = a.hi / b.hi
    cdef Wide back = scale(b, quotient)
    return pair(quotient, ((a.hi - back.hi) - back.lo + a.lo) / b.hi)


cdef inline Wide log1p_near_zero(Wide r) noexcept nogil:
    # Taylor's series, good to 2^-60 of the result for |r| < 2^-7.
    cdef double x = r.hi, x2 = x * x
    cdef double rest = (
        (1.0 / 3 - x * 0.25) + x2 * (0.2 - x * (1.0 / 6))
        + x2 * x2 * ((1.0 / 7 - x * 0.125) + x2 * (1.0 / 9))
    )
    return normalised(x, (r.lo * (1 - x) + x2 * x * rest) - 0.5 * x2)


cdef inline Wide wide_log(Wide a) noexcept nogil:
    """log a for a finite a > 0: within 2^-66, and within 2^-60 of itself near a = 1."""
    cdef Word word
    cdef int exponent = 0, shift
    if a.hi < 1e-290:
        a = pair(a.hi * 2.0 ** 200, a.lo * 2.0 ** 200)
        exponent = -200
    word.value = a.hi
    # Adding half a binade rounds the exponent so that the mantissa lies in [3/4, 3/2).
    shift = <int>((word.bits + (<uint64_t>1 << 51)) >> 52 & 0x7ff) - 1023
    word.bits -= <uint64_t>shift << 52
    exponent += shift
    cdef double mantissa = word.value, head = leading_half(mantissa)
    cdef const double* entry = LOG_TABLE + 3 * (
        <int>(mantissa * LOG_STEPS + 0.5) - LOG_STEPS * 3 // 4
    )
    cdef Wide r = exact_sum(head * entry[0] - 1, (mantissa - head) * entry[0])
    if a.lo != 0:
        r = exact_sum(r.hi, r.lo + a.lo * (mantissa / a.hi) * entry[0])
    cdef Wide coarse = normalised(exponent * LN2_HI, entry[1])
    coarse.lo += exponent * LN2_LO + entry[2]
    return add(coarse, log1p_near_zero(r))


cdef inline Wide wide_log1p(Wide a) noexcept nogil:
    if fabs(a.hi) < 1.0 / 256:
        return log1p_near_zero(a)
    return wide_log(add(wide(1), a))


cdef inline Wide wide_exp(Wide a) noexcept nogil:
    """exp a, to the accuracy of the C library's exp however large |a| is."""
    cdef double value = exp(a.hi)
    return normalised(value, value * a.lo)
