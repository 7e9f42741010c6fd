# The standard normal quantile of a tail in (0, 1/2].

from libc.math cimport erfc, exp, log

from confest._kernel.coefficients cimport HALF_LOG_2PI_HI, HALF_SQRT_PI, SQRT2_HI, SQRT2_LO
from confest._kernel.doubledouble cimport Wide, exact_sum, multiply, pair, wide


cdef inline double deviate_past_underflow(double z, double log_tail) noexcept nogil:
    # Newton's method on the logarithm of the tail's asymptotic series (DLMF 7.12.1).
    cdef double w, mills
    for _ in range(2):
        w = 1 / (z * z)
        mills = (1 - w * (1 - 3 * w * (1 - 5 * w * (1 - 7 * w * (1 - 9 * w))))) / z
        z += (log(mills) - HALF_LOG_2PI_HI - (0.5 * z * z + log_tail)) * mills
    return z


cdef inline Wide deviate(double tail, double rough) noexcept nogil:
    """|z| to full precision, from `rough_deviate`."""
    if tail == 0.5:
        return wide(0)
    if tail < 1e-300:
        return wide(deviate_past_underflow(rough, log(tail)))
    # One step of fourth order on erfc(x) = 2 tail.
    cdef double x = rough * (0.5 * SQRT2_HI)
    cdef double step = (erfc(x) - 2 * tail) * exp(x * x) * HALF_SQRT_PI
    step *= 1 + step * (x + step * (4 * x * x + 1) * (1.0 / 3))
    return multiply(exact_sum(x, step), pair(SQRT2_HI, SQRT2_LO))
