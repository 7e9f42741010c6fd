"""Quantiles of the difference of two beta variables. docs/algorithms.md has the method."""

from libc.math cimport exp, fabs, log, sqrt

from confest._kernel.compare.rough_tails cimport Beta, RoughTail, log_drop, mirrored, rough_tail
from confest._kernel.steps cimport rough_deviate


cdef enum:
    MOST_HALVINGS = 12
    MOST_NODES_A_SIDE = 200  # before any halving
    MOST_ROOT_STEPS = 200
    NEWTON_STEPS = 40
    LINEAR_STEPS = 5
    STRETCH = 3  # the nodes are about evenly spaced for this many widths from the centre


cdef struct Integrand:  # of P(broad - narrow > shift), or of its complement
    Beta narrow
    Beta broad
    bint upper
    bint smooth
    double shift
    double centre  # the odds of the narrow variable's place between 0 and 1 - shift
    double width  # in log odds


cdef struct Node:
    double weight  # the narrow variable's density in log odds
    double mass
    double density


cdef inline void place_nodes(Integrand* f) noexcept nogil:
    """Centre the nodes on the peak of x^a (1 - x)^(b - 1) (1 - shift - x)."""
    # With x / (1 - shift - x) = r, the peak solves shift r^2 + linear r = a.
    cdef double a = f.narrow.a, b = f.narrow.b, shift = f.shift
    cdef double linear = b * (1 - shift) + shift * (1 - a)
    cdef double root = sqrt(linear * linear + 4 * a * shift)
    cdef double r = 2 * a / (linear + root) if linear > 0 else (root - linear) / (2 * shift)
    f.centre = r
    f.width = min(sqrt((1 + r) * (1 + shift * r) / (r * root)), 1.0)


cdef inline Node node_at(const Integrand* f, double t) noexcept nogil:
    cdef double growth = exp(t / STRETCH), scale = 0.5 * f.width
    cdef double offset = STRETCH * scale * (growth - 1 / growth)
    cdef double r = f.centre * exp(min(offset, 700.0)), length = 1 - f.shift
    if not r < 1e305:
        return Node(0, 0, 0)
    cdef double rest = length / (1 + r), x = r * rest, y = f.shift + rest, drop
    cdef double a = f.narrow.a, b = f.narrow.b
    if x > 1e-305:
        drop = log_drop(&f.narrow, x, y)
    else:  # a tiny shape keeps its mass where x underflows
        drop = a * (log(f.centre * length * (a + b) / a) + offset) + b * log((a + b) / b)
    cdef double weight = exp(f.narrow.log_peak + drop) * rest / (length * y)
    cdef RoughTail tail = rough_tail(&f.broad, f.shift + x, rest, f.upper)
    cdef double share = weight * scale * (growth + 1 / growth)
    return Node(weight, share * tail.mass, share * tail.density)


cdef inline int march(
    const Integrand* f, int side, double negligible, RoughTail* total
) noexcept nogil:
    """Add the nodes at whole steps on one side, until nothing is left. Returns the last."""
    cdef bint tail_falls = f.upper == (side > 0)
    cdef double slowest_decay = min(f.narrow.a if side < 0 else f.narrow.b, 1.0)
    cdef Node node
    cdef int k = 0
    for k in range(1, MOST_NODES_A_SIDE):
        node = node_at(f, side * k)
        total.mass += node.mass
        total.density += node.density
        if not (node.mass if tail_falls else node.weight) > negligible * slowest_decay:
            break
    return side * k


cdef inline RoughTail difference_tail(Integrand* f, double wanted, double tolerance) noexcept nogil:
    """The trapezoidal rule, halving its step until two sums agree or clearly miss `wanted`."""
    place_nodes(f)
    cdef Node node = node_at(f, 0)
    cdef RoughTail total = RoughTail(node.mass, node.density)
    cdef double negligible = min(1e-9, 1e-6 * wanted), step = 1, change, outside = 0
    cdef RoughTail before
    cdef int first = march(f, -1, negligible, &total), last = march(f, 1, negligible, &total)
    cdef int halvings, k
    if not f.upper:
        outside = rough_tail(&f.narrow, 1 - f.shift, f.shift, True).mass
    for halvings in range(MOST_HALVINGS):
        before = total
        for k in range((last - first) << halvings):
            node = node_at(f, first + (k + 0.5) * step)
            total.mass += node.mass
            total.density += node.density
        step *= 0.5
        change = fabs(total.mass - 2 * before.mass) * step
        # Two sums can agree by chance, but then their derivatives in the shift do not.
        if f.smooth and total.density > 0:
            change += 0.5 * fabs(1 - 2 * before.density / total.density) * total.mass * step
        if not change > max(tolerance, 1e-4 * fabs(total.mass * step + outside - wanted)):
            break
    return RoughTail(total.mass * step + outside, total.density * step)


cdef inline double odds(double x) noexcept nogil:
    return x / (1 - x)


cdef inline double solve_shift(Integrand* f, double wanted, double guess) noexcept nogil:
    """Newton's method on the tail's logarithm, inside a bracket."""
    cdef double least_shape = min(f.narrow.a, f.narrow.b, f.broad.a, f.broad.b)
    # A shape below 1 makes spikes, near which neither sums nor steps can be extrapolated.
    f.smooth = least_shape >= 1
    cdef double tolerance = min(5e-7 if f.smooth else 1e-8, 1e-3 * wanted)
    cdef double low = 1e-290, high = 1, shift = guess, miss, ratio, step, trial, room
    cdef RoughTail tail
    cdef int steps
    for steps in range(MOST_ROOT_STEPS):
        f.shift, room = shift, shift * (1 - shift)
        tail = difference_tail(f, wanted, tolerance)
        miss, ratio = tail.mass - wanted, log(tail.mass / wanted)
        if fabs(miss) < min(5e-8, 1e-5 * wanted):
            return shift
        if (miss > 0) == f.upper:
            low = shift
        else:
            high = shift
        step = (ratio if f.upper else -ratio) * tail.mass / tail.density
        trial = shift + step
        if f.smooth and low < trial < high and fabs(ratio) < 0.01:
            if fabs(miss) * max(fabs(ratio), fabs(step) / room) < 5e-8:
                return trial
        if steps >= LINEAR_STEPS or not low < trial < high:
            trial = 1 / (1 + exp(-step / room) / odds(shift))
        if steps >= NEWTON_STEPS or not low < trial < high:
            trial = 1 / (1 + 1 / (sqrt(odds(low)) * sqrt(min(odds(high), 1e17))))
        if not low < trial < high:
            trial = 0.5 * (low + high)
        if high < 1e-289:
            return 0
        if not low < trial < high:
            break
        shift = trial
    return high if f.upper else low  # no double meets the tail, so take the wider interval


cdef inline double variance(Beta beta) noexcept nogil:
    cdef double total = beta.a + beta.b
    return beta.a * beta.b / (total * total * (total + 1))


cdef inline double third_cumulant(Beta beta) noexcept nogil:
    cdef double total = beta.a + beta.b
    return 2 * variance(beta) * (beta.b - beta.a) / (total * (total + 2))


cdef inline double rough_low_end(Beta first, Beta second, double tail) noexcept nogil:
    """Cornish and Fisher's expansion, to the skewness."""
    cdef double z = rough_deviate(log(tail)), square = variance(first) + variance(second)
    cdef double skew = (third_cumulant(second) - third_cumulant(first)) / square * (z * z - 1) / 6
    cdef double mean = (
        (second.a * first.b - first.a * second.b) / ((first.a + first.b) * (second.a + second.b))
    )
    return mean - z * sqrt(square) + min(skew, 0.7 * z * sqrt(square))


cdef inline double low_end(Beta first, Beta second, double tail, double above) noexcept nogil:
    """The value that second - first is below with probability `tail`, which is at most 1/2.

    `above` is the probability that the difference is positive.
    """
    if tail == 0:
        return -1
    if 1 - above == tail:
        return 0
    cdef double sign = 1 if 1 - above < tail else -1
    cdef double guess = sign * rough_low_end(first, second, tail)
    if not guess > 0:
        guess = 0.1 * sqrt(variance(first) + variance(second))
    if not guess < 1:
        guess = 0.9
    # Solve for a positive difference. Mirroring both variables exchanges their roles.
    if sign < 0:
        first, second = second, first
    if variance(first) > variance(second):
        first, second = mirrored(second), mirrored(first)
    cdef Integrand f
    f.narrow, f.broad, f.upper = first, second, sign < 0
    return sign * solve_shift(&f, tail, guess)
