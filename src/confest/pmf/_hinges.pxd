"""The equation G(t) = 0 of _selection.pxd as lists of hinges, and its exact root."""

from libc.math cimport INFINITY, fabs, log
from libc.stdint cimport uint64_t

from confest.pmf._blocks cimport BLOCK, block_count


cdef struct Hinge:
    double at
    double weight


cdef struct Hinges:
    Hinge *items
    Py_ssize_t size


cdef struct Equation:
    # G(t) = intercept - slope * t + the hinges that are not settled yet
    double intercept
    double slope
    Hinges floors
    Hinges ceilings


cdef inline double clip(double x, double n) noexcept nogil:
    cdef double ceiling = n + 1
    x = x if x > n else n
    return x if x < ceiling else ceiling


cdef inline void clear(Equation *g) noexcept nogil:
    g.intercept = g.slope = 0
    g.floors.size = g.ceilings.size = 0


cdef inline void push(Hinges *hinges, double at, double weight) noexcept nogil:
    if hinges.size and hinges.items[hinges.size - 1].at == at:
        hinges.items[hinges.size - 1].weight += weight
    else:
        hinges.items[hinges.size] = Hinge(at, weight)
        hinges.size += 1


cdef inline double overhang(const Hinges *hinges, double t, double side) noexcept nogil:
    """The weighted distance from t of the hinges above it (side 1) or below it (side -1)."""
    cdef double total = 0, subtotal, distance
    cdef Py_ssize_t block, i
    for block in range(block_count(hinges.size)):
        subtotal = 0
        for i in range(block * BLOCK, min((block + 1) * BLOCK, hinges.size)):
            distance = side * (hinges.items[i].at - t)
            subtotal += hinges.items[i].weight * (distance + fabs(distance))
        total += subtotal
    return total / 2


cdef inline void settle(
    Equation *g, Hinges *hinges, double t, double side, bint active
) noexcept nogil:
    """Keep the hinges on the root's side of t. The rest are now straight lines, or zero."""
    cdef Py_ssize_t block, i, kept = 0
    cdef double intercept, slope, weight
    cdef Hinge hinge
    cdef bint keep
    for block in range(block_count(hinges.size)):
        intercept = slope = 0
        for i in range(block * BLOCK, min((block + 1) * BLOCK, hinges.size)):
            hinge = hinges.items[i]
            keep = side * (hinge.at - t) > 0
            hinges.items[kept] = hinge
            kept += keep
            weight = hinge.weight * (1 - keep)
            intercept += weight * hinge.at
            slope += weight
        if active:
            g.intercept += intercept
            g.slope += slope
    hinges.size = kept


cdef inline double least_root(Equation *g) noexcept nogil:
    """The least root at or above 0, by quickselect over the hinges: linear time on average."""
    cdef double low = 0, high = INFINITY, t, side
    cdef uint64_t state = 0
    cdef Py_ssize_t pick
    while g.floors.size + g.ceilings.size:
        # Knuth's MMIX generator: pivots that ignore the symbols' order, yet repeat.
        state = state * 6364136223846793005ULL + 1442695040888963407ULL
        pick = (state >> 16) % <uint64_t>(g.floors.size + g.ceilings.size)
        if pick < g.floors.size:
            t = g.floors.items[pick].at
        else:
            t = g.ceilings.items[pick - g.floors.size].at
        if g.intercept - g.slope * t + overhang(&g.floors, t, 1) > overhang(&g.ceilings, t, -1):
            low, side = max(low, t), 1
        else:
            high, side = t, -1
        settle(g, &g.floors, t, side, side < 0)
        settle(g, &g.ceilings, t, side, side > 0)
    return max(min(g.intercept / g.slope, high), low) if g.slope > 0 else low


cdef inline double log_scale_by_hinges(
    const double *n, const double *log_q, Py_ssize_t k, Equation *g
) noexcept nogil:
    """log s for a reference of any range, given by logarithms that are finite where n > 0."""
    cdef double top = -INFINITY
    cdef Py_ssize_t i
    for i in range(k):
        top = max(top, log_q[i])
    # With the largest q scaled to 1, no ceiling is below 0, and so neither is the root.
    clear(g)
    for i in range(k):
        if n[i] > 0:
            push(&g.floors, log(n[i]) + (top - log_q[i]), n[i])
            push(&g.ceilings, log(n[i] + 1) + (top - log_q[i]), n[i] + 1)
        elif log_q[i] > -INFINITY:
            push(&g.ceilings, top - log_q[i], 1)
    return least_root(g) - top
