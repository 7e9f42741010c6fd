"""Pieces: at one probability, a polynomial for the gamma quantile on a short range of shapes.

Each octave is cut into equal pieces, so a shape's leading bits name its piece, and the others are
the polynomial's variable, exactly. Where the quantile is steep in the shape, the polynomial is
only the factor beside the power law p^(1/a).
"""

from libc.math cimport fabs
from libc.stdint cimport int64_t, uint64_t

from confest._kernel.coefficients cimport (
    TILE_NODES,
    TILE_RADIUS,
    TILE_TO_CHEBYSHEV,
    TILE_TO_POWERS,
    TILE_VARIABLES,
)
from confest._kernel.doubledouble cimport (
    Wide,
    add,
    divide,
    from_bits,
    scale,
    subtract,
    wide,
    wide_exp,
)
from confest._kernel.quantile.gamma_solver cimport (
    follows_power_law,
    log_factorial,
    unit_gamma_quantile,
)
from confest._kernel.simd.block cimport (
    LEAST_PIECE_OCTAVE,
    PIECE_BITS,
    PIECE_TERMS,
    Piece,
    piece_of,
    place_in_piece,
)


cdef enum:
    STEEP_EXPONENT = 8  # past this log(1/p) / a, the terms would not be enough

cdef extern from * nogil:
    const double MOST_MISFIT "0x1.8p-52"


cdef inline double piece_start(int64_t number) noexcept nogil:
    return from_bits(
        <uint64_t>(number + ((1023 + LEAST_PIECE_OCTAVE) << PIECE_BITS)) << (52 - PIECE_BITS)
    )


cdef inline double steep_below(Wide log_p) noexcept nogil:
    """The start of the first piece that is not steep."""
    cdef double least = max(-log_p.hi / <double>STEEP_EXPONENT, piece_start(0))
    cdef int64_t number = piece_of(least)
    return piece_start(number + (piece_start(number) < least))


cdef inline Wide sampled(double shape, double p, double q, Wide log_p, bint steep) noexcept nogil:
    cdef Wide unused
    if not steep:
        return unit_gamma_quantile(shape, p, q)
    if follows_power_law(shape, log_p, &unused):  # the quantile itself may have underflowed
        return wide_exp(divide(log_factorial(shape), wide(shape)))
    return divide(unit_gamma_quantile(shape, p, q), wide_exp(divide(log_p, wide(shape))))


cdef inline double misfit(const Piece* piece, double u, Wide value) noexcept nogil:
    cdef Wide total = wide(0)
    cdef int k
    for k in range(PIECE_TERMS - 1, -1, -1):
        total = add(scale(total, u), wide(piece.coefficients[k]))
    return subtract(subtract(value, total), wide(piece.centre_lo)).hi


cdef inline void absorb(Piece* piece, const double* misfits) noexcept nogil:
    """Add the least-squares polynomial of values at the tiles' Chebyshev nodes."""
    cdef double chebyshev[PIECE_TERMS]
    cdef double total, power = 1
    cdef int j, k
    for j in range(PIECE_TERMS):
        chebyshev[j] = 0
        for k in range(TILE_NODES):
            chebyshev[j] += misfits[k] * TILE_TO_CHEBYSHEV[k * TILE_NODES + j]
    for j in range(PIECE_TERMS):
        total = 0
        for k in range(j, PIECE_TERMS):
            total += chebyshev[k] * TILE_TO_POWERS[k * TILE_NODES + j]
        if j:
            piece.coefficients[j] += total * power
        else:
            piece.centre_lo += total
        power *= TILE_RADIUS


cdef inline bint fill_piece(
    int64_t number, double p, double q, Wide log_p, Piece* piece
) noexcept nogil:
    """Write the piece, or say that no polynomial serves it."""
    cdef double start = piece_start(number), end = piece_start(number + 1), shape
    cdef double places[TILE_NODES]
    cdef double misfits[TILE_NODES]
    cdef Wide values[TILE_NODES]
    cdef int k
    cdef bint steep = start < steep_below(log_p)
    piece.padding = 0
    for k in range(TILE_NODES):
        shape = 0.5 * (start + end + (end - start) * (TILE_VARIABLES[2 * k] / TILE_RADIUS))
        places[k], values[k] = place_in_piece(shape), sampled(shape, p, q, log_p, steep)
    for k in range(PIECE_TERMS):
        piece.coefficients[k] = 0
    piece.coefficients[0], piece.centre_lo = values[TILE_NODES // 2].hi, 0
    # The second round takes up the rounding of the nodes, and of the first.
    for _ in range(2):
        for k in range(TILE_NODES):
            misfits[k] = misfit(piece, places[k], values[k])
        absorb(piece, misfits)
    cdef double condition = max(1, min(p, q) / (p * end))  # at least
    for k in range(TILE_NODES):
        if not fabs(misfit(piece, places[k], values[k])) < MOST_MISFIT * condition * values[k].hi:
            return False
    return True
