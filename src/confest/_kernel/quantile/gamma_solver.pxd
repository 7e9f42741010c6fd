"""The quantile of the unit gamma distribution, as a limit of the beta's."""

from libc.math cimport INFINITY

from confest._kernel.doubledouble cimport Wide, add, exact_sum, scale, wide, wide_log, wide_log1p
from confest._kernel.quantile.solver cimport GAMMA_LIMIT, beta_quantile, root_of_power
from confest._kernel.steps cimport POWER_LAW_LIMIT, log_gamma_above_one


cdef extern from * nogil:
    # Every quantile of a larger shape rounds to the shape.
    const double NO_SPREAD_FROM "0x1p130"
    # The quantile of a larger shape is too large to underflow as a beta's.
    const double LAST_POWER_LAW_SHAPE "2.0"


cdef inline Wide log_factorial(double a) noexcept nogil:
    """For a in (0, 2]."""
    if a <= 1:
        return log_gamma_above_one(a)
    return add(log_gamma_above_one(a - 1), wide_log(wide(a)))


cdef inline Wide log_of_lower(double p, double q) noexcept nogil:
    return wide_log(wide(p)) if p <= q else wide_log1p(wide(-q))


cdef inline bint follows_power_law(double a, Wide log_p, Wide* quantile) noexcept nogil:
    """Whether the root of g^a = p a! is the quantile to every digit."""
    if a > LAST_POWER_LAW_SHAPE:
        return False
    cdef Wide log_power = add(log_p, log_factorial(a))
    if not log_power.hi < -a:
        return False
    quantile[0] = root_of_power(log_power, a).x
    return quantile.hi < POWER_LAW_LIMIT


cdef inline Wide unit_gamma_quantile(double a, double p, double q) noexcept nogil:
    """For a finite a > 0. Of p and q = 1 - p, the smaller counts."""
    cdef Wide found
    if p == 0 or q == 0:
        return wide(INFINITY if p else 0)
    if a > NO_SPREAD_FROM:
        return wide(a)
    if a <= LAST_POWER_LAW_SHAPE and follows_power_law(a, log_of_lower(p, q), &found):
        return found
    found = scale(beta_quantile(a, GAMMA_LIMIT, p, q), GAMMA_LIMIT)
    return exact_sum(found.hi, found.lo)
