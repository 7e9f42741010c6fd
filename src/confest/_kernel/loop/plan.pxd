"""A bounded cache of plans: what the fast routes keep from call to call.

The plan for a probability has the series, the tiles, the gamma's pieces, and the table of whole
shapes, which is also the uniform prior's table of whole counts. Any other single prior adds a plan
with a table alone. All fill on demand. Each entry is a pure function of the plan and its key, so
results never depend on what was filled before, or by which thread.
"""

from libc.math cimport NAN, log
from libc.stdlib cimport calloc, free, malloc

from confest._kernel.coefficients cimport CENTRAL_MAX_ORDER
from confest._kernel.doubledouble cimport Wide, negated, wide, wide_log, wide_log1p
from confest._kernel.loop.threading cimport finish_writes, keep_lock_safe_across_fork, lock, unlock
from confest._kernel.quantile.central cimport fill_coefficients, least_shape, order_needed
from confest._kernel.quantile.edge cimport edge_margin, fill_row
from confest._kernel.quantile.normal cimport deviate
from confest._kernel.quantile.pieces cimport fill_piece, steep_below
from confest._kernel.quantile.tiles cimport TILES, fill_tile
from confest._kernel.simd.block cimport (
    CENTRAL_TIERS,
    EDGE_COUNTS,
    EDGE_ROW_SIZE,
    PIECES,
    TABLE_SIDE,
    TIER_SHAPES,
    BlockPath,
    Piece,
    Pieces,
    Routes,
    Tile,
)
from confest._kernel.steps cimport rough_deviate


cdef enum:
    CACHED_PLANS = 16
    # A plan that serves a handful of elements never pays for a table.
    MISSES_BEFORE_TABLE = 8
    PAGE_ENTRIES = 512
    TABLE_PAGES = TABLE_SIDE * TABLE_SIDE // PAGE_ENTRIES


cdef struct Cache:
    Plan* plans[CACHED_PLANS]  # most recently used first
    const BlockPath* path
    # What a plan points to until a part is filled, or if it can't be.
    double empty_table[TABLE_SIDE * TABLE_SIDE]
    double unfilled_row[EDGE_ROW_SIZE]
    double failed_row[EDGE_ROW_SIZE]
    Tile failed_tile
    Piece unfilled_piece
    Piece failed_piece


cdef struct Plan:
    Cache* cache
    double p
    double q
    double prior_a
    double prior_b
    int users  # running calls, and the cache
    int table_misses
    bint has_long_job
    double* table
    # Only under the uniform prior:
    Routes routes
    Wide logs[2]  # of p and q
    const Tile* tiles[TILES]
    Pieces pieces


cdef inline void open_cache(Cache* zeroed, const BlockPath* path) noexcept nogil:
    zeroed.path = path
    zeroed.unfilled_row[0] = zeroed.failed_row[0] = NAN
    zeroed.unfilled_piece.centre_lo = zeroed.failed_piece.centre_lo = NAN
    keep_lock_safe_across_fork()


cdef inline void fill_routes(Plan* plan) noexcept nogil:
    cdef Routes* routes = &plan.routes
    cdef double p = plan.p, q = plan.q
    cdef Wide z = deviate(min(p, q), rough_deviate(log(min(p, q))))
    if p < q:
        z = negated(z)
    routes.z, routes.edge_margin = z.hi, edge_margin(z.hi)
    cdef int tier, order
    for tier in range(CENTRAL_TIERS):
        order = min(order_needed(TIER_SHAPES[tier], z.hi), CENTRAL_MAX_ORDER)
        routes.tier_order[tier] = order + order % 2
        routes.tier_from[tier] = max(TIER_SHAPES[0], least_shape(routes.tier_order[tier], z.hi))
    fill_coefficients(z, routes.tier_order[0], routes.central)
    plan.logs[p > q] = wide_log(wide(min(p, q)))
    plan.logs[p <= q] = wide_log1p(wide(-min(p, q)))
    plan.pieces.log_p_hi, plan.pieces.log_p_lo = plan.logs[0].hi, plan.logs[0].lo
    plan.pieces.steep_below = steep_below(plan.logs[0])


cdef inline Plan* new_plan(
    Cache* cache, double p, double q, double prior_a, double prior_b
) noexcept nogil:
    cdef Plan* plan = <Plan*>calloc(1, sizeof(Plan))
    if not plan:
        return NULL
    plan.cache, plan.p, plan.q, plan.prior_a, plan.prior_b = cache, p, q, prior_a, prior_b
    plan.users, plan.table = 1, cache.empty_table
    cdef int key
    for key in range(2 * EDGE_COUNTS):
        plan.routes.rows[key] = cache.unfilled_row
    for key in range(PIECES + 1):
        plan.pieces.filled[key] = &cache.unfilled_piece
    if prior_a == prior_b == 1:
        fill_routes(plan)
    return plan


cdef inline void drop_user(Plan* plan) noexcept nogil:
    cdef int key
    plan.users -= 1
    if plan.users:
        return
    if plan.table != plan.cache.empty_table:
        free(plan.table)
    for key in range(2 * EDGE_COUNTS):
        if plan.routes.rows[key] not in (plan.cache.unfilled_row, plan.cache.failed_row):
            free(<void*>plan.routes.rows[key])
    for key in range(TILES):
        if plan.tiles[key] and plan.tiles[key] != &plan.cache.failed_tile:
            free(<void*>plan.tiles[key])
    for key in range(PIECES):
        if plan.pieces.filled[key] not in (&plan.cache.unfilled_piece, &plan.cache.failed_piece):
            free(<void*>plan.pieces.filled[key])
    free(plan)


cdef inline Plan* acquire_plan(
    Cache* cache, double p, double q, double prior_a, double prior_b
) noexcept nogil:
    """The plan for 0 < p < 1, to be released after use; NULL if memory has run out."""
    cdef Plan* plan
    cdef int slot
    lock()
    for slot in range(CACHED_PLANS):
        plan = cache.plans[slot]
        if not plan or (
            plan.p == p and plan.q == q and plan.prior_a == prior_a and plan.prior_b == prior_b
        ):
            break
    else:
        drop_user(plan)
        cache.plans[slot] = plan = NULL
    if not plan:
        plan = new_plan(cache, p, q, prior_a, prior_b)
    if plan:
        plan.users += 1
        while slot:
            cache.plans[slot] = cache.plans[slot - 1]
            slot -= 1
        cache.plans[0] = plan
    unlock()
    return plan


cdef inline void release_plan(Plan* plan) noexcept nogil:
    if plan:
        lock()
        drop_user(plan)
        unlock()


cdef inline void remember(Plan* plan, Py_ssize_t key, double quantile) noexcept nogil:
    cdef double* table
    cdef int k
    if plan.table == plan.cache.empty_table:
        lock()
        plan.table_misses += 1
        if plan.table == plan.cache.empty_table and plan.table_misses > MISSES_BEFORE_TABLE:
            table = <double*>calloc(TABLE_SIDE * TABLE_SIDE, sizeof(double))
            if table:
                # A new page that is read before it is written faults twice.
                for k in range(TABLE_PAGES if plan.has_long_job else 0):
                    (<volatile double*>table)[k * PAGE_ENTRIES] = 0
                finish_writes()
                plan.table = table
        unlock()
    table = plan.table
    if table != plan.cache.empty_table:
        table[key] = quantile


cdef inline void publish(
    const void** slot, const void* unfilled, void* made, const void* instead
) noexcept nogil:
    """Put what was made, or else `instead`, in the slot, unless another thread was first."""
    lock()
    if slot[0] == unfilled:
        finish_writes()
        slot[0] = instead if instead else made
    if slot[0] != made:
        free(made)
    unlock()


cdef inline bint ensure_row(Plan* plan, Py_ssize_t key) noexcept nogil:
    """Fill a row of the edge series if need be, and say whether the series serves it."""
    cdef Cache* cache = plan.cache
    cdef double* row
    cdef bint serves
    if plan.routes.rows[key] == cache.unfilled_row:
        row = <double*>malloc(EDGE_ROW_SIZE * sizeof(double))
        if not row:
            return False
        if key < EDGE_COUNTS:
            serves = fill_row(key + 1, plan.p, plan.q, plan.routes.edge_margin, row)
        else:
            serves = fill_row(key - EDGE_COUNTS + 1, plan.q, plan.p, plan.routes.edge_margin, row)
        publish(
            <const void**>&plan.routes.rows[key], cache.unfilled_row, row,
            NULL if serves else <double*>cache.failed_row,
        )
    return plan.routes.rows[key] != cache.failed_row


cdef inline const Tile* serving_tile(Plan* plan, int number) noexcept nogil:
    """The tile, filled if need be; NULL if its elements must go to the solver."""
    cdef Tile* failed = &plan.cache.failed_tile
    cdef Tile* tile
    cdef bint serves
    if not plan.tiles[number]:
        tile = <Tile*>malloc(sizeof(Tile))
        if not tile:
            return NULL
        serves = fill_tile(
            plan.cache.path, number, plan.p, plan.q, plan.logs[0], plan.logs[1], tile
        )
        publish(<const void**>&plan.tiles[number], NULL, tile, NULL if serves else failed)
    tile = <Tile*>plan.tiles[number]
    return NULL if tile == failed else tile


cdef inline bint ensure_piece(Plan* plan, Py_ssize_t number) noexcept nogil:
    """Fill a piece if need be, and say whether it serves."""
    cdef Piece* failed = &plan.cache.failed_piece
    cdef Piece* piece
    cdef bint serves
    if plan.pieces.filled[number] == &plan.cache.unfilled_piece:
        piece = <Piece*>malloc(sizeof(Piece))
        if not piece:
            return False
        serves = fill_piece(number, plan.p, plan.q, plan.logs[0], piece)
        publish(
            <const void**>&plan.pieces.filled[number], &plan.cache.unfilled_piece, piece,
            NULL if serves else failed,
        )
    return plan.pieces.filled[number] != failed
