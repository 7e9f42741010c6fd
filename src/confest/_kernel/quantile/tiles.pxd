"""Tiles: at one probability, a polynomial for an octave of one shape by an octave of the other.

A tile holds the quantile y, or 1 - y where that is the smaller. With a its near shape and b its
far one, y is close to the power law p^(1/a) times a slowly varying factor. The polynomial is the
logarithm of that factor, fitted to the solver's values on a grid of Chebyshev nodes.
"""

from libc.math cimport fabs, ldexp
from libc.stdint cimport int64_t

from confest._kernel.coefficients cimport (
    TILE_DEGREE,
    TILE_MANTISSAS,
    TILE_NODES,
    TILE_OPEN_SHAPES,
    TILE_TO_CHEBYSHEV,
    TILE_TO_POWERS,
    TILE_VARIABLES,
)
from confest._kernel.doubledouble cimport (
    Wide,
    add,
    divide,
    pair,
    scale,
    subtract,
    to_bits,
    wide,
    wide_log,
)
from confest._kernel.quantile.queue cimport solve_all
from confest._kernel.quantile.solver cimport beta_quantile
from confest._kernel.simd.block cimport BATCH_SIZE, BlockPath, Problems, Tile


cdef enum:
    # A shape's span is 0 below 2^LEAST_OCTAVE, where no tile serves, then one for each octave.
    LEAST_OCTAVE = -4
    LAST_NEAR_SPAN = 8 - LEAST_OCTAVE  # ends at 256, past which the central series serves
    # A shape this many octaves above the other, and at least 128, has one range with no end.
    OPEN_GAP = 5
    FIRST_OPEN_SPAN = 8 - LEAST_OCTAVE
    SPANS = LAST_NEAR_SPAN + OPEN_GAP + 1
    TILES = SPANS * SPANS
    GRID = TILE_NODES * TILE_NODES
    MIDDLE = TILE_NODES // 2

cdef extern from * nogil:
    const double LEAST_QUANTILE "1e-290"
    # A Chebyshev coefficient below this, or below a few times the solver's noise, is dropped.
    const double NEGLIGIBLE_COEFFICIENT "0x1p-56"
    const double MOST_NOISE "0x1p-51"


cdef inline int span_of(double shape) noexcept nogil:
    cdef int64_t span = <int64_t>(to_bits(shape) >> 52) - (1022 + LEAST_OCTAVE)
    return <int>min(max(span, 0), <int64_t>SPANS - 1)


cdef inline int open_span_beside(int span) noexcept nogil:
    return max(span + OPEN_GAP, <int>FIRST_OPEN_SPAN)


cdef inline int tile_of(int a_span, int b_span) noexcept nogil:
    return min(a_span, open_span_beside(b_span)) * SPANS + min(b_span, open_span_beside(a_span))


cdef inline double span_start(int span) noexcept nogil:
    return ldexp(1, span - 1 + LEAST_OCTAVE)


cdef inline Wide variable(int k) noexcept nogil:
    return pair(TILE_VARIABLES[2 * k], TILE_VARIABLES[2 * k + 1])


cdef inline bint sample(
    const BlockPath* path, const double* near, const double* far, double p, double q, Wide* logs
) noexcept nogil:
    """The logarithms of the quantiles on the grid, by rows of one far shape."""
    cdef Problems problems
    cdef int start = 0, k
    while start < GRID:
        problems.count = min(GRID - start, <int>BATCH_SIZE)
        for k in range(problems.count):
            problems.a[k] = near[(start + k) % TILE_NODES]
            problems.b[k] = far[(start + k) // TILE_NODES]
            problems.p[k], problems.q[k] = p, q
        solve_all(path, &problems)
        for k in range(problems.count):
            if not problems.quantile[k] > LEAST_QUANTILE:
                return False
            logs[start + k] = wide_log(pair(problems.quantile[k], problems.quantile_lo[k]))
        start += BATCH_SIZE
    return True


cdef inline void transform(const double* matrix, const double* grid, double* out) noexcept nogil:
    """Apply the matrix along the rows of the grid, and transpose it."""
    cdef double sums[TILE_NODES]
    cdef int i, j, k
    for j in range(TILE_NODES):
        for i in range(TILE_NODES):
            sums[i] = 0
        for k in range(TILE_NODES - 1, -1, -1):
            for i in range(TILE_NODES):
                sums[i] += grid[j * TILE_NODES + k] * matrix[k * TILE_NODES + i]
        for i in range(TILE_NODES):
            out[i * TILE_NODES + j] = sums[i]


cdef inline void transform_both_ways(const double* matrix, double* grid) noexcept nogil:
    cdef double half_done[GRID]
    transform(matrix, grid, half_done)
    transform(matrix, half_done, grid)


cdef inline bint trim(double* chebyshev, double condition, Tile* tile) noexcept nogil:
    """Drop the terms that don't matter, and say whether the rest fit in a tile."""
    cdef double noise = 0
    cdef int i, j
    # Where both degrees are high, a convergent series leaves only the solver's rounding.
    for j in range(TILE_NODES - 6, TILE_NODES):
        for i in range(TILE_NODES - 6, TILE_NODES):
            noise = max(noise, fabs(chebyshev[j * TILE_NODES + i]))
    cdef double least = max(NEGLIGIBLE_COEFFICIENT * condition, 2 * noise)
    tile.degree, tile.rows = 1, 2
    for j in range(TILE_NODES):
        for i in range(TILE_NODES):
            if i + j <= TILE_NODES and fabs(chebyshev[j * TILE_NODES + i]) > least:
                tile.degree, tile.rows = max(tile.degree, i + j), max(tile.rows, j + 1)
    # The last row's neighbour costs little, and takes terms just too small to stand out.
    tile.rows = min(tile.rows, tile.degree) + 1
    for j in range(TILE_NODES):
        for i in range(TILE_NODES):
            if i + j > tile.degree or j >= tile.rows:
                chebyshev[j * TILE_NODES + i] = 0
    return tile.degree <= TILE_DEGREE and noise < MOST_NOISE


cdef inline bint fit(
    const Wide* logs, const double* near, const double* far, double condition, Tile* tile
) noexcept nogil:
    cdef Wide by_near[TILE_NODES]
    cdef Wide by_far[TILE_NODES]
    cdef double grid[GRID]
    cdef int i, j, k
    for k in range(TILE_NODES):
        by_near[k] = divide(pair(tile.log_tail_hi, tile.log_tail_lo), wide(near[k]))
        by_far[k] = subtract(wide(0), wide_log(wide(far[k]))) if tile.open_from else wide(0)

    # Taking off a plane, in double-double, leaves values so small that doubles transform them well.
    cdef const Wide* centre = logs + MIDDLE * TILE_NODES + MIDDLE
    cdef double width = variable(TILE_NODES - 1).hi - variable(0).hi
    cdef double near_slope = (
        (centre[MIDDLE].hi - by_near[TILE_NODES - 1].hi) - (centre[-MIDDLE].hi - by_near[0].hi)
    ) / width
    cdef double far_slope = (
        (centre[MIDDLE * TILE_NODES].hi - by_far[TILE_NODES - 1].hi)
        - (centre[-MIDDLE * TILE_NODES].hi - by_far[0].hi)
    ) / width
    tile.level = centre.hi - by_near[MIDDLE].hi - by_far[MIDDLE].hi
    for k in range(TILE_NODES):
        by_near[k] = add(add(by_near[k], wide(tile.level)), scale(variable(k), near_slope))
        by_far[k] = add(by_far[k], scale(variable(k), far_slope))
    for j in range(TILE_NODES):
        for i in range(TILE_NODES):
            k = j * TILE_NODES + i
            grid[k] = subtract(subtract(logs[k], by_near[i]), by_far[j]).hi

    transform_both_ways(TILE_TO_CHEBYSHEV, grid)
    if not trim(grid, condition, tile):
        return False
    transform_both_ways(TILE_TO_POWERS, grid)
    grid[1] += near_slope
    grid[TILE_NODES] += far_slope
    k = 0
    for j in range(TILE_DEGREE + 1):
        for i in range(TILE_DEGREE + 1 - j):
            tile.coefficients[k] = grid[j * TILE_NODES + i]
            k += 1
    return True


cdef inline bint fill_tile(
    const BlockPath* path, int number, double p, double q, Wide log_p, Wide log_q, Tile* tile
) noexcept nogil:
    """Write the tile, or say that no polynomial serves it."""
    cdef int near_span = number // SPANS, far_span = number % SPANS, k
    if near_span == 0 or far_span == 0:
        return False
    tile.mirrored = far_span < open_span_beside(near_span) and (
        beta_quantile(span_start(near_span), span_start(far_span + 1), p, q).hi >= 0.5
    )
    if tile.mirrored:
        near_span, far_span, p, q, log_p = far_span, near_span, q, p, log_q
    if near_span > LAST_NEAR_SPAN or near_span == open_span_beside(far_span):
        return False
    tile.open_from = span_start(far_span) if far_span == open_span_beside(near_span) else 0
    tile.log_tail_hi, tile.log_tail_lo = log_p.hi, log_p.lo

    cdef double near[TILE_NODES]
    cdef double far[TILE_NODES]
    cdef Wide logs[GRID]
    for k in range(TILE_NODES):
        near[k] = span_start(near_span) * TILE_MANTISSAS[k]
        far[k] = TILE_OPEN_SHAPES[k] if tile.open_from else TILE_MANTISSAS[k]
        far[k] *= span_start(far_span)
    # In a lower tail, the rounding of p moves y by 1 / a times as much, and so may the fit.
    cdef double condition = max(1 / span_start(near_span + 1), 1) if p <= q else 1
    return sample(path, near, far, p, q, logs) and fit(logs, near, far, condition, tile)
