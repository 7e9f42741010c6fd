# Double-double arithmetic, with the logarithm and exponential that the general solver needs.

from libc.math cimport exp, fabs
from libc.stdint cimport uint64_t

from confest._kernel.coefficients cimport LN2_HI, LN2_LO, LOG_STEPS, LOG_TABLE


cdef extern from "doubledouble.h" nogil:
    ctypedef struct Wide:
        double hi
        double lo

    uint64_t to_bits(double value)
    double from_bits(uint64_t bits)
    double leading_half(double value)
    Wide pair(double hi, double lo)
    Wide wide(double value)
    Wide negated(Wide a)
    Wide normalised(double large, double small)
    Wide exact_sum(double a, double b)
    Wide add "wide_add"(Wide a, Wide b)
    Wide subtract "wide_subtract"(Wide a, Wide b)
    Wide scale "wide_scale"(Wide a, double factor)
    Wide multiply "wide_multiply"(Wide a, Wide b)
    Wide divide "wide_divide"(Wide a, Wide b)
    double polynomial(const double* falling, int terms, double x)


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
    cdef int exponent = 0, shift
    if a.hi < 1e-290:
        a = pair(a.hi * 2.0 ** 200, a.lo * 2.0 ** 200)
        exponent = -200
    # Adding half a binade rounds the exponent so that the mantissa lies in [3/4, 3/2).
    shift = <int>((to_bits(a.hi) + (<uint64_t>1 << 51)) >> 52 & 0x7ff) - 1023
    exponent += shift
    cdef double mantissa = from_bits(to_bits(a.hi) - (<uint64_t>shift << 52))
    cdef double head = leading_half(mantissa)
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
