"""The exact lower tail of a Dirichlet's mean, by inverting its Laplace transform.

With M(s) = Π (1 + s d)^-c, it is Im ∫ M(s) / s ds / π, from a point between 0 and the first
positive singularity up to infinity. All singularities are real, so any rising path will do. This
one goes downhill in straight steps, on which the integrand hardly oscillates.
"""

from libc.math cimport M_PI, atan2, cos, exp, expm1, fabs, fmax, fmin, hypot, log, log1p, sin, sqrt

from confest._families._roots cimport root
from confest._families._saddlepoint cimport Posterior


cdef struct Rule:  # of quadrature on [0, 1]
    int size
    const double* nodes
    const double* weights


cdef inline double crossing(Posterior* p, double logit) noexcept nogil:
    return -1 / (p.gaps[0] * (1 + exp(-logit)))


cdef inline double slope_at_crossing(void* posterior, double logit) noexcept nogil:
    """Zero near the saddle of M(s) / s. One more lowest rating keeps it off the singularity."""
    cdef Posterior* p = <Posterior*>posterior
    cdef double s = crossing(p, logit), up = (1 + p.shapes[0]) * exp(logit), down = 1, term
    cdef int k
    for k in range(1, p.levels):
        term = p.shapes[k] * s * p.gaps[k] / (1 + s * p.gaps[k])
        up += fmax(-term, 0)
        down += fmax(term, 0)
    return log(up / down)


cdef inline double complex transform(Posterior* p, double complex s, bint rare) noexcept nogil:
    """M(s). If levels below t are `rare`, less that of the others alone, whose integral is 0."""
    cdef double x, y, a, b, size = 0, angle = 0, rare_size = 0, rare_angle = 0
    cdef double complex found
    cdef int k
    for k in range(p.levels):
        x, y = s.real * p.gaps[k], s.imag * p.gaps[k]
        a = log1p(x * (2 + x) + y * y) / 2 if -0.9 < x < 1e9 > fabs(y) else log(hypot(1 + x, y))
        b = atan2(y, 1 + x)
        if rare and p.gaps[k] < 0:
            rare_size -= p.shapes[k] * a
            rare_angle -= p.shapes[k] * b
        else:
            size -= p.shapes[k] * a
            angle -= p.shapes[k] * b
    found = exp(size) * (cos(angle) + 1j * sin(angle))
    if rare:
        a = expm1(rare_size) * cos(rare_angle) - 2 * sin(rare_angle / 2) ** 2
        found *= a + 1j * exp(rare_size) * sin(rare_angle)
    return found


cdef inline double complex step_from(Posterior* p, double complex s) noexcept nogil:
    """Downhill, at 45° or more to the real axis, and short enough for the rule."""
    cdef double complex pull, slope = 1  # these are derivatives in log s, which stay in range
    cdef double nearest = 1, curvature = 1, size, across = 0, radius = abs(s)
    cdef int k
    for k in range(p.levels):
        pull = s * p.gaps[k] / (1 + s * p.gaps[k])
        size = abs(pull)
        slope += p.shapes[k] * pull
        curvature += p.shapes[k] * size * size
        nearest = fmax(nearest, size)
    size = radius * fmin(0.8 / nearest, fmin(6 / abs(slope), 2.5 / sqrt(curvature)))
    if s.imag:
        slope *= radius / s
        across = fmax(-1, fmin(slope.real / fabs(slope.imag), 1))
    return size / hypot(across, 1) * (across + 1j)


cdef inline double exact_tail(Posterior* p, const Rule* rule) noexcept nogil:
    cdef double below = 0, above = 0, least_gap = 1, total = 0, rest
    cdef double complex s, step, at, term = 0
    cdef int k, _
    for k in range(p.levels):
        if p.gaps[k]:
            least_gap = fmin(least_gap, fabs(p.gaps[k]))
            below += p.shapes[k] * (p.gaps[k] < 0)
            above += p.shapes[k] * (p.gaps[k] > 0)
    cdef bint rare = below < 1e-3 * fmin(above, 1)
    s = crossing(p, root(slope_at_crossing, p, 0, 1, 1e-9, 400))
    for _ in range(5000):
        step = step_from(p, s)
        for k in range(rule.size):
            at = s + rule.nodes[k] * step
            term = transform(p, at, rare)
            total += rule.weights[k] * (term * (step / at)).imag
        s += step
        if not abs(term) > 1e-11 * fabs(total):
            break
        if abs(s) * least_gap > 1e11:  # M is a power of s from here on
            term = transform(p, s, rare)
            rest = (transform(p, s, False) - term).imag * below / above if rare else 0
            total += (term.imag - rest) / (below + above)
            break
    return fmin(fmax(total / M_PI, 0), 1)
