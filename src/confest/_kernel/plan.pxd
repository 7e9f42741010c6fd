"""A bounded cache of plans: what the fast routes keep for one probability and one prior.

A plan's table and rows fill on demand. Each entry is a pure function of the plan and its key, so
results never depend on what was filled before, or by which thread.
"""

from libc.math cimport INFINITY, NAN, log
from libc.stdlib cimport calloc, free, malloc

from confest._kernel.block cimport (
    CENTRAL_TIERS,
    EDGE_COUNTS,
    EDGE_ROW_SIZE,
    TABLE_SIDE,
    TIER_SHAPES,
    Routes,
)
from confest._kernel.central cimport fill_coefficients, least_shape, order_needed
from confest._kernel.coefficients cimport CENTRAL_MAX_ORDER
from confest._kernel.doubledouble cimport Wide, negated
from confest._kernel.edge cimport fill_row
from confest._kernel.native cimport finish_writes, keep_lock_safe_across_fork, lock, unlock
from confest._kernel.normal cimport deviate
from confest._kernel.steps cimport rough_deviate


cdef enum:
    CACHED_PLANS = 16
    # A plan that serves a handful of elements never pays for a table.
    MISSES_BEFORE_TABLE = 8

cdef extern from * nogil:
    # Above this, a product of shapes in the SIMD code could overflow.
    const double LARGEST_PRIOR "1e100"


cdef struct Cache:
    Plan* plans[CACHED_PLANS]  # most recently used first
    # What a plan's table and rows point to until they are filled.
    double empty_table[TABLE_SIDE * TABLE_SIDE]
    double unfilled_row[EDGE_ROW_SIZE]
    double failed_row[EDGE_ROW_SIZE]


cdef struct Plan:
    Routes routes
    Cache* cache
    double p
    double q
    int users  # running calls, and the cache
    int table_misses


cdef inline void open_cache(Cache* zeroed) noexcept nogil:
    zeroed.unfilled_row[0] = zeroed.failed_row[0] = NAN
    keep_lock_safe_across_fork()


cdef inline Plan* new_plan(
    Cache* cache, double p, double q, double prior_a, double prior_b
) noexcept nogil:
    cdef Plan* plan = <Plan*>malloc(sizeof(Plan))
    if not plan:
        return NULL
    plan.cache, plan.p, plan.q, plan.users, plan.table_misses = cache, p, q, 1, 0
    cdef Routes* routes = &plan.routes
    routes.prior_a, routes.prior_b = prior_a, prior_b
    routes.table = plan.cache.empty_table
    cdef int key
    for key in range(2 * EDGE_COUNTS):
        routes.rows[key] = plan.cache.unfilled_row

    cdef Wide z = deviate(min(p, q), rough_deviate(log(min(p, q))))
    if p < q:
        z = negated(z)
    routes.z = z.hi
    cdef int tier, order
    for tier in range(CENTRAL_TIERS):
        order = min(order_needed(TIER_SHAPES[tier], z.hi), CENTRAL_MAX_ORDER)
        routes.tier_order[tier] = order + order % 2
        routes.tier_from[tier] = max(TIER_SHAPES[0], least_shape(routes.tier_order[tier], z.hi))
        if max(prior_a, prior_b) > LARGEST_PRIOR:
            routes.tier_from[tier] = INFINITY
    fill_coefficients(z, routes.tier_order[0], routes.central)
    return plan


cdef inline void drop_user(Plan* plan) noexcept nogil:
    cdef int key
    plan.users -= 1
    if plan.users:
        return
    if plan.routes.table != plan.cache.empty_table:
        free(plan.routes.table)
    for key in range(2 * EDGE_COUNTS):
        if plan.routes.rows[key] not in (plan.cache.unfilled_row, plan.cache.failed_row):
            free(<void*>plan.routes.rows[key])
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
            plan.p == p and plan.q == q
            and plan.routes.prior_a == prior_a and plan.routes.prior_b == prior_b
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
    lock()
    drop_user(plan)
    unlock()


cdef inline void remember(Plan* plan, Py_ssize_t key, double quantile) noexcept nogil:
    cdef double* table
    if plan.routes.table == plan.cache.empty_table:
        lock()
        plan.table_misses += 1
        if plan.routes.table == plan.cache.empty_table and plan.table_misses > MISSES_BEFORE_TABLE:
            table = <double*>calloc(TABLE_SIDE * TABLE_SIDE, sizeof(double))
            if table:
                finish_writes()
                plan.routes.table = table
        unlock()
    table = plan.routes.table
    if table != plan.cache.empty_table:
        table[key] = quantile


cdef inline bint ensure_row(Plan* plan, Py_ssize_t key) noexcept nogil:
    """Fill a row of the edge series if need be, and say whether the series serves it."""
    cdef double* row
    cdef bint serves
    if plan.routes.rows[key] == plan.cache.unfilled_row:
        row = <double*>malloc(EDGE_ROW_SIZE * sizeof(double))
        if not row:
            return False
        if key < EDGE_COUNTS:
            serves = fill_row(key + plan.routes.prior_a, plan.p, plan.q, row)
        else:
            serves = fill_row(key - EDGE_COUNTS + plan.routes.prior_b, plan.q, plan.p, row)
        lock()
        if plan.routes.rows[key] == plan.cache.unfilled_row:
            finish_writes()
            plan.routes.rows[key] = row if serves else plan.cache.failed_row
        unlock()
        if plan.routes.rows[key] != row:
            free(row)
    return plan.routes.rows[key] != plan.cache.failed_row
