"""The saddlepoint approximation to the lower tail of a Dirichlet's mean: Barndorff-Nielsen's r*.

The mean is below t when Σ d G < 0, for d = v - t and independent gammas G of shapes c. Tilting by
τ divides each shape by r = (1 - v) + v exp(τ), and is the saddlepoint of the t that is then the
mean. So a bound needs one search, in τ.
"""

from libc.math cimport exp, expm1, fabs, log, log1p, sqrt


cdef enum:
    MOST_LEVELS = 101


cdef struct Posterior:
    int levels
    const double* heights  # v, rising from 0 to 1
    const double* depths  # 1 - v
    const double* shapes
    double target  # of the search under way
    double gaps[MOST_LEVELS]  # d
    double factors[MOST_LEVELS]  # 1 / r
    double growth  # exp(τ) - 1
    double leverage  # the square of one rating's greatest effect, over the tilted variance


cdef inline void tilt(Posterior* p, double tau) noexcept nogil:
    cdef double scale = exp(tau)
    cdef int k
    p.growth = expm1(tau) if fabs(tau) < 0.001 else scale - 1
    for k in range(p.levels):
        p.factors[k] = 1 / (p.depths[k] + scale * p.heights[k])


cdef inline void centre(Posterior* p) noexcept nogil:
    """Set the gaps from the tilted mean. Measured from the heaviest level, they keep digits."""
    cdef double weight, most = 0, total = 0, shift = 0, origin = 0
    cdef int k
    for k in range(p.levels):
        weight = p.shapes[k] * p.factors[k]
        total += weight
        if weight > most:
            most, origin = weight, p.heights[k]
    for k in range(p.levels):
        shift += p.shapes[k] * p.factors[k] * (p.heights[k] - origin)
    shift /= total
    for k in range(p.levels):
        p.gaps[k] = (p.heights[k] - origin) - shift


cdef inline double tilted_logit(Posterior* p) noexcept nogil:
    cdef double up = 0, down = 0
    cdef int k
    for k in range(p.levels):
        up += p.shapes[k] * p.factors[k] * p.heights[k]
        down += p.shapes[k] * p.factors[k] * p.depths[k]
    return log(up / down)


cdef inline double imbalance(void* posterior, double tau) noexcept nogil:
    """Zero at the saddlepoint of the gaps that are set."""
    cdef Posterior* p = <Posterior*>posterior
    cdef double below = 0, above = 0
    cdef int k
    tilt(p, tau)
    for k in range(p.levels):
        below += p.shapes[k] * p.factors[k] * max(-p.gaps[k], 0)
        above += p.shapes[k] * p.factors[k] * max(p.gaps[k], 0)
    return log(below / above)


cdef inline double end_weight(Posterior* p) noexcept nogil:
    """The counts at or near the emptier end of the scale, where nearness is in their effect."""
    cdef double low = 0, high = 0, q
    cdef int k, top = p.levels - 1
    for k in range(p.levels):
        q = p.gaps[k] * p.factors[k]
        if q < 0:
            low += p.shapes[k] * (q / (p.gaps[0] * p.factors[0])) ** 4
        elif q > 0:
            high += p.shapes[k] * (q / (p.gaps[top] * p.factors[top])) ** 4
    return min(low, high)


cdef inline double normal_score(Posterior* p) noexcept nogil:
    """r* = w + log(u / w) / w, where u² = Σ c x², w² = -2 Σ c (x + log(1 - x)), x = growth d / r.

    Both have the factor `growth` taken out, which removes the singularity at the mean.
    """
    cdef double unit = 1 + max(p.growth, 0), size = p.growth / unit  # keeps q³ in range
    cdef double u2 = 0, w2 = 0, excess = 0, most = 0, q, x, term, rest, total = 0, tilted = 0
    cdef int k, power
    for k in range(p.levels):
        total += p.shapes[k]
        tilted += p.shapes[k] * p.factors[k]
    cdef double mean_divisor = total / tilted, inverse = 1 / size
    for k in range(p.levels):
        q = p.gaps[k] * p.factors[k] * unit
        x = size * q
        if fabs(x) < 0.03:
            rest = 0
            for power in range(10, 2, -1):
                rest = rest * x + 2.0 / power
            rest *= q * q * q
            term = q * q + size * rest
        else:  # 1 - x is a ratio, which does not cancel
            term = -2 * (x + log(p.factors[k] * mean_divisor)) * inverse * inverse
            rest = (term - q * q) * inverse
        u2 += p.shapes[k] * q * q
        w2 += p.shapes[k] * term
        excess += p.shapes[k] * rest  # (w2 - u2) / size
        most = max(most, q * q)
    p.leverage = most / u2
    x = size * excess / u2
    if fabs(x) < 0.01:
        return size * sqrt(w2) - (log1p(x) / x if x else 1) * excess / (2 * u2 * sqrt(w2))
    return size * sqrt(w2) + log(u2 / w2) / (2 * size * sqrt(w2))
