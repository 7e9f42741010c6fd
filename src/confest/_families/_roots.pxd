"""The root of a rising function, by secant steps that fall back on doubling and bisection."""

from libc.math cimport INFINITY, copysign, fabs

ctypedef double (*Rising)(void* context, double x) noexcept nogil


cdef inline double root(
    Rising f, void* context, double x, double slope, double tolerance, double limit
) noexcept nogil:
    """Where f passes 0, or else ±limit. `slope` is a guess at the derivative.

    Once |f| is within the tolerance, one more step is taken without calling f.
    """
    cdef double low = -INFINITY, high = INFINITY, last = INFINITY, before = INFINITY
    cdef double y = f(context, x), step, previous
    cdef int _
    for _ in range(300):
        step = -y / slope
        if fabs(y) <= tolerance:
            return x + step if fabs(step) < last < INFINITY else x
        if y < 0:
            low = x
        else:
            high = x
        if high - low < INFINITY:
            if high - low <= 1e-15 * fabs(x):
                break
            if not (low < x + step < high and fabs(step) < before / 2):
                step = (low + high) / 2 - x
        elif not (slope > 0 and 0 < fabs(step) < 4 * min(last, 1e3)):
            step = copysign(4 * last if last < INFINITY else 1, -y)
        step = max(-limit, min(x + step, limit)) - x
        if step == 0:
            break
        x += step
        before, last, previous = last, fabs(step), y
        y = f(context, x)
        slope = (y - previous) / step
    return x
