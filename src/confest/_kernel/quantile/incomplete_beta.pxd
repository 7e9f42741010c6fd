"""The regularised incomplete beta function I_x(a, b), as the residual of I_x = p.

The comparison with p is made between logarithms in double-double, so the residual has no
rounding error from exp and nothing underflows in a far tail.
"""

from libc.math cimport exp, expm1, fabs, log, log1p

from confest._kernel.doubledouble cimport (
    Wide,
    add,
    divide,
    exact_sum,
    multiply,
    scale,
    subtract,
    wide,
    wide_log,
    wide_log1p,
)
from confest._kernel.steps cimport NEGLIGIBLE, Steed, before_later_terms, first_term, next_term


cdef enum:
    # Far more than either expansion takes for the shapes that reach it, about 120.
    MOST_TERMS = 2000
    # The other tail is 1 less the power series, which magnifies the rounding of its first terms.
    WIDE_TERMS = 3


cdef struct Point:  # a number in [0, 1] and its complement
    Wide x
    Wide y


cdef struct Equation:  # I_x(a, b) = p, for p <= 1/2
    double a
    double b
    double p
    Wide log_p
    Wide log_beta
    Wide log_scaled_beta  # log(b B(a, b)); set only when b < 1


cdef struct Residual:
    double value  # log(I_x / p)
    double slope  # its derivative in logit x


cdef inline Wide continued_fraction(
    double a, double b, double x, double y, Wide gap
) noexcept nogil:
    """x^a y^b / (B(a, b) I_x(a, b)), given gap = a y - b x > -1."""
    cdef Wide first = first_term(a, gap)
    cdef Steed state = before_later_terms(a)
    cdef double rest = 0
    cdef int n
    for n in range(1, MOST_TERMS):
        state = next_term(state, n, a, b, x, y, gap.hi)
        rest += state.term
        if not fabs(state.term) > NEGLIGIBLE * (first.hi + rest):
            break
    return add(first, wide(rest))


cdef inline Wide log_power_series(double a, double b, double x) noexcept nogil:
    """log(a B(a, b) I_x(a, b) / x^a), from DLMF 8.17.7, for a < 1 and x < (a + 1)/(a + b + 2)."""
    cdef Wide head = wide(0), wide_power = wide(1)
    cdef int n
    for n in range(1, WIDE_TERMS + 1):
        wide_power = divide(multiply(wide_power, scale(exact_sum(n, -b), x)), wide(n))
        head = add(head, divide(wide_power, exact_sum(a, n)))
    cdef double power = wide_power.hi + wide_power.lo, rest = 0, term
    for n in range(WIDE_TERMS + 1, MOST_TERMS):
        power *= (n - b) * x / n
        term = power / (a + n)
        rest += term
        if not fabs(term) > 0.125 * NEGLIGIBLE * fabs(head.hi + rest):
            break
    return wide_log1p(scale(add(head, wide(rest)), a))


cdef inline Residual residual(const Equation* equation, Point point) noexcept nogil:
    cdef double a = equation.a, b = equation.b, p = equation.p, x = point.x.hi, y = point.y.hi
    cdef Wide gap = subtract(scale(point.y, a), scale(point.x, b))
    cdef Wide b_log_y = scale(wide_log(point.y), b)
    cdef Wide log_front = subtract(add(scale(wide_log(point.x), a), b_log_y), equation.log_beta)
    cdef Wide fraction, log_upper
    cdef Residual result

    # The tails change over at the mean, or at x = (a + 1)/(a + b + 2) for a shape below 1.
    if gap.hi > (x - y if a < 1 or b < 1 else 0):
        fraction = continued_fraction(a, b, x, y, gap)
        result.value = subtract(subtract(log_front, equation.log_p), wide_log(fraction)).hi
        result.slope = fraction.hi
        return result

    if b < 1:  # the upper tail may be nearly 1, and its logarithm must keep relative accuracy
        log_upper = add(subtract(b_log_y, equation.log_scaled_beta), log_power_series(b, a, y))
    else:
        fraction = continued_fraction(b, a, y, x, subtract(wide(0), gap))
        log_upper = subtract(log_front, wide_log(fraction))
    cdef double lower = -expm1(log_upper.hi)
    if 0.5 * p < lower < 2 * p:
        result.value = log1p(-(1 - p) * expm1(subtract(log_upper, wide_log1p(wide(-p))).hi) / p)
    else:
        result.value = log(lower) - equation.log_p.hi
    result.slope = exp(log_front.hi) / lower
    return result
