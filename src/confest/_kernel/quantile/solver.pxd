"""The beta quantile for any positive shapes: Newton and Halley steps inside a bisection bracket.

The unknown is t = logit x, in which log I_x is concave.
"""

from libc.math cimport exp, expm1, fabs, log, sqrt

from confest._kernel.doubledouble cimport (
    Wide,
    add,
    divide,
    exact_sum,
    negated,
    normalised,
    scale,
    subtract,
    wide,
    wide_exp,
    wide_log,
    wide_log1p,
)
from confest._kernel.quantile.central cimport central_quantile, order_needed
from confest._kernel.quantile.incomplete_beta cimport Equation, Point, Residual, residual
from confest._kernel.quantile.log_beta cimport log_beta, log_scaled_beta
from confest._kernel.quantile.normal cimport deviate
from confest._kernel.steps cimport (
    LAST_STEP,
    POWER_LAW_LIMIT,
    REFINABLE_STEP,
    change_in_x,
    corrected_power_law,
    is_near_power_law,
    refined_step,
    rough_deviate,
    step_size,
)


cdef enum:
    DEAREST_ORDER = 18  # past this, the central series costs more than solving
    STARTING_ORDER = 6
    LOGIT_RANGE = 200  # the gamma and power-law limits leave every other root inside this bracket
    MOST_STEPS = 200  # never reached: each step halves the bracket or the step before last

cdef extern from * nogil:
    # Beside a shape this large, the other follows a gamma distribution to every digit.
    const double GAMMA_LIMIT "0x1p200"


cdef inline Point from_x(Wide x) noexcept nogil:
    cdef Point point
    point.x = x
    point.y = subtract(wide(1), x)
    return point


cdef inline Point mirrored(Point point) noexcept nogil:
    point.x, point.y = point.y, point.x
    return point


cdef inline Point from_logit(double t) noexcept nogil:
    cdef double odds = exp(-fabs(t))
    cdef Point point = from_x(wide(odds / (1 + odds)))
    return point if t < 0 else mirrored(point)


cdef inline Point moved(Point point, double step) noexcept nogil:
    cdef Wide change = wide(change_in_x(point.x.hi, point.y.hi, expm1(step)))
    point.x = add(point.x, change)
    point.y = subtract(point.y, change)
    return point


cdef inline Point root_of_power(Wide log_power, double exponent) noexcept nogil:
    """The x with log(x^exponent) = log_power <= 0."""
    if log_power.hi < -750 * exponent:
        return from_x(wide(0))
    cdef Wide log_x = divide(log_power, wide(exponent))
    if log_x.hi < -0.5:
        return from_x(wide_exp(log_x))
    cdef double y = -expm1(log_x.hi)
    return mirrored(from_x(exact_sum(y, (y - 1) * log_x.lo)))


cdef inline double logit(double x) noexcept nogil:
    return log(x / (1 - x))


cdef inline double rough_gamma_quantile(double shape, double z) noexcept nogil:
    # The cube root of a gamma variable is nearly normal (Wilson and Hilferty).
    cdef double root = 1 - 1 / (9 * shape) + z / (3 * sqrt(shape))
    return shape * root * root * root


cdef inline double starting_logit(
    double a, double b, double z, double power_x, double power_y
) noexcept nogil:
    """A first guess, given the roots of the power laws at each end. NaN is allowed."""
    cdef double guess
    if is_near_power_law(a, b, z, power_x):
        return logit(corrected_power_law(a, b, power_x))
    if min(a, b) > 1 + 0.25 * z * z:
        return logit(central_quantile(a, b, wide(-z), STARTING_ORDER).hi)
    if power_y * (a + b) < 0.5 * (b + 1):
        return -logit(power_y * (1 + power_y * (a - 1) / (b + 1)))
    if a >= b:
        return -log(expm1(max(rough_gamma_quantile(b, z), 0.3) / (a + 0.5 * max(b - 1, -a))))
    guess = -expm1(-rough_gamma_quantile(a, -z) / (b + 0.5 * max(a - 1, -b)))
    return logit(max(guess, power_x))


cdef inline Point iterate(const Equation* equation, double t) noexcept nogil:
    cdef double low = -LOGIT_RANGE, high = LOGIT_RANGE, last = 4 * LOGIT_RANGE, before_last = last
    cdef double x, y, step, gap, spread, size
    cdef Point point
    cdef Residual found
    if not low < t < high:
        t = 0
    for _ in range(MOST_STEPS):
        point = from_logit(t)
        found = residual(equation, point)
        x, y = point.x.hi, point.y.hi
        gap = equation.a * y - equation.b * x
        spread = (equation.a + equation.b) * x * y
        step = -found.value / found.slope
        size = step_size(step, found.slope, gap, spread)
        if size < REFINABLE_STEP:
            step = refined_step(step, found.slope, gap, spread, y - x)
            if size < LAST_STEP:
                return moved(point, step)
        if found.value > 0:
            high = t
        else:
            low = t
        if not (low < t + step < high and fabs(step) < 0.5 * before_last):
            step = 0.5 * (low + high) - t
            if t + step == t:
                break
        before_last, last = last, fabs(step)
        t += step
    return point


cdef inline Point solve_lower_tail(
    double a, double b, double p, Wide log_p, double z
) noexcept nogil:
    """The root of I_x(a, b) = p <= 1/2, whose normal deviate is about -z."""
    if b == 1:
        return root_of_power(log_p, a)
    if a == 1:
        return mirrored(root_of_power(wide_log1p(wide(-p)), b))
    cdef Equation equation
    equation.a, equation.b, equation.p, equation.log_p = a, b, p, log_p
    equation.log_beta = log_beta(a, b)

    cdef double power_x = exp((log_p.hi + equation.log_beta.hi + log(a)) / a), power_y = 1
    cdef Wide log_power
    if power_x * (a + b + 1) < POWER_LAW_LIMIT:
        return root_of_power(add(add(log_p, equation.log_beta), wide_log(wide(a))), a)
    if b < 1:
        equation.log_scaled_beta = log_scaled_beta(b, a)
        log_power = add(wide_log1p(wide(-p)), equation.log_scaled_beta)
        power_y = exp(log_power.hi / b)
        if power_y * (a + b + 1) < POWER_LAW_LIMIT:
            return mirrored(root_of_power(log_power, b))
    return iterate(&equation, starting_logit(a, b, z, power_x, power_y))


cdef inline Wide solve(double a, double b, double p, double q, Wide log_tail) noexcept nogil:
    cdef double z = rough_deviate(log_tail.hi)
    if p <= q:
        return solve_lower_tail(a, b, p, log_tail, z).x
    return solve_lower_tail(b, a, q, log_tail, z).y


cdef inline Wide gamma_quantile(double a, double p, double q) noexcept nogil:
    """The p-quantile of Gamma(a), for a up to a few thousand and 0 < p < 1."""
    return scale(solve(a, GAMMA_LIMIT, p, q, wide_log(wide(min(p, q)))), GAMMA_LIMIT)


cdef inline Wide beta_quantile(double a, double b, double p, double q) noexcept nogil:
    """The p-quantile of Beta(a, b), for finite a, b > 0. Of p and q = 1 - p, the smaller counts."""
    if p == 0 or q == 0 or (p == q and a == b):
        return wide(p)
    cdef double tail = min(p, q), smaller = min(a, b), rough
    cdef Wide z, root
    cdef int order
    if smaller > 16:  # no order serves less, so the deviate need not be found
        rough = rough_deviate(log(tail))
        order = order_needed(smaller, rough)
        if order <= DEAREST_ORDER:
            z = deviate(tail, rough)
            return central_quantile(a, b, negated(z) if p < q else z, order)
    if a > GAMMA_LIMIT:
        return wide(1)
    if b > GAMMA_LIMIT:
        return wide(gamma_quantile(a, p, q).hi / b)
    root = solve(a, b, p, q, wide_log(wide(tail)))
    return normalised(root.hi, root.lo)
