"""Quantiles for a range of a job: SIMD blocks first, then tiles and solvers for what they leave."""

from libc.math cimport NAN, isnan
from libc.stdint cimport int32_t, uint16_t
from libc.stdlib cimport free, malloc

from confest._kernel.loop.buckets cimport Buckets, deal, empty_all, new_buckets
from confest._kernel.loop.plan cimport Plan, ensure_row, remember
from confest._kernel.loop.ufunc_job cimport (
    FLOAT64,
    INT32,
    INT64,
    Column,
    Element,
    Job,
    Outcome,
    Storage,
    count_at,
    read,
    real_address,
    real_at,
)
from confest._kernel.quantile.queue cimport Queue, enqueue, flush, open_queue, solve_all
from confest._kernel.simd.block cimport (
    BATCH_SIZE,
    BLOCK_SIZE,
    CACHE_LINE,
    EDGE_COUNTS,
    INTEGER_COUNTS,
    LEAST_BATCHED_TAIL,
    REAL_COUNTS,
    SHAPES,
    WIDEST_VECTOR,
    Block,
    Positions,
    Problems,
)


cdef enum:
    AWAITED = -1  # stands for a result until the solver has it


cdef struct Entries:  # of tables: a block misses too few to fill the solver's batch
    Problems problems
    double* destinations[BATCH_SIZE]
    Plan* plans[BATCH_SIZE]
    uint16_t keys[BATCH_SIZE]


cdef struct Range:
    const Job* job
    bint invalid
    Queue queue
    Entries entries
    Buckets* waiting  # NULL until an element needs one
    Block block
    # Inputs that the SIMD code can't read in place, and results that it can't write in place.
    double first[BLOCK_SIZE]
    double second[BLOCK_SIZE]
    double prior_a[BLOCK_SIZE]
    double prior_b[BLOCK_SIZE]
    double out[BLOCK_SIZE]


cdef inline bint is_packed(const Column* column, Storage storage) noexcept nogil:
    return column.storage == storage and column.stride == 8


cdef inline const double* packed_reals(
    const Column* column, Py_ssize_t start, int count, int padded, double* buffer
) noexcept nogil:
    cdef int k
    if is_packed(column, FLOAT64) and count == padded:
        return <double*>column.data + start
    if column.storage == INT32 and column.stride == 4:  # a loop that the compiler vectorises
        for k in range(count):
            buffer[k] = (<int32_t*>column.data)[start + k]
    else:
        for k in range(count):
            buffer[k] = count_at(column, start + k)
    for k in range(count, padded):
        buffer[k] = buffer[count - 1]
    return buffer


cdef inline void load_block(Range* run, Py_ssize_t start, int count) noexcept nogil:
    cdef const Job* job = run.job
    cdef Block* block = &run.block
    cdef int lanes = job.cache.path.lanes, padded = (count + lanes - 1) & -lanes, k
    cdef double* copied
    block.count = padded
    block.input = SHAPES if job.takes_shapes else REAL_COUNTS
    block.shape_table = job.plan.table
    block.count_table = job.prior_plan.table if job.prior_plan else NULL
    if job.prior_varies:
        block.prior_a = packed_reals(&job.prior_a, start, count, padded, run.prior_a)
        block.prior_b = packed_reals(&job.prior_b, start, count, padded, run.prior_b)
    if is_packed(&job.first, INT64) and is_packed(&job.second, INT64) and count == padded:
        if not job.level_has_gaps:
            block.input = INTEGER_COUNTS
            block.first = <double*>job.first.data + start
            block.second = <double*>job.second.data + start
            return
    block.first = packed_reals(&job.first, start, count, padded, run.first)
    block.second = packed_reals(&job.second, start, count, padded, run.second)
    if job.level_has_gaps:  # a missing count keeps an element off every route
        copied = run.first
        for k in range(padded):
            copied[k] = (<const double*>block.first)[k]
            if isnan(real_at(&job.level, start + min(k, count - 1))):
                copied[k] = NAN
        block.first = copied


cdef inline void drop_padding(Positions* rising, int count) noexcept nogil:
    while rising.count and rising.positions[rising.count - 1] >= count:
        rising.count -= 1


cdef inline void enqueue_listed(
    Range* run, Py_ssize_t start, int count, Positions* listed, double* out
) noexcept nogil:
    cdef Element e
    cdef int k, at
    drop_padding(listed, count)
    for k in range(listed.count):
        at = listed.positions[k]
        if isnan(out[at]) and read(run.job, start + at, &e, &run.invalid):
            enqueue(&run.queue, e.a, e.b, e.p, e.q, out + at)


cdef inline void solve_entries(Range* run) noexcept nogil:
    cdef Entries* entries = &run.entries
    cdef int k
    if entries.problems.count:
        solve_all(run.queue.path, &entries.problems)
    for k in range(entries.problems.count):
        entries.destinations[k][0] = entries.problems.quantile[k]
        remember(entries.plans[k], entries.keys[k], entries.problems.quantile[k])
    run.queue.solved += entries.problems.count
    entries.problems.count = 0


cdef inline void fill_table(Range* run, Py_ssize_t start, const double* out) noexcept nogil:
    """Remember the block's missing entries, or else leave them waiting for the solver."""
    cdef Block* block = &run.block
    cdef Plan* plan = run.job.prior_plan if block.keyed_by_counts else run.job.plan
    cdef Entries* entries = &run.entries
    cdef Problems* problems = &entries.problems
    cdef int k, at, slot
    for k in range(block.not_in_table.count):
        at = block.not_in_table.positions[k]
        if out[at] != AWAITED:
            remember(plan, block.keys[at], out[at])
            continue
        slot = problems.count
        problems.a[slot], problems.b[slot] = block.a[at], block.b[at]
        problems.p[slot], problems.q[slot] = plan.p, plan.q
        entries.plans[slot], entries.keys[slot] = plan, <uint16_t>block.keys[at]
        entries.destinations[slot] = real_address(&run.job.out, start + at)
        problems.count += 1
        if problems.count == BATCH_SIZE:
            solve_entries(run)


cdef inline bint ensure_rows(Range* run) noexcept nogil:
    """Whether the edge series serves any of the elements that had no row."""
    cdef Block* block = &run.block
    cdef bint serves = False
    cdef double a, b
    cdef int k, at
    for k in range(block.without_row.count):
        at = block.without_row.positions[k]
        a, b = block.a[at], block.b[at]
        serves |= ensure_row(run.job.plan, <int>a - 1 if a < b else <int>b - 1 + EDGE_COUNTS)
    return serves


cdef inline void solve_leftovers(
    Range* run, Py_ssize_t start, int count, double* out
) noexcept nogil:
    """Finish what a block has left, but for the elements that wait in buckets or as entries."""
    cdef Block* block = &run.block
    cdef int k, at
    drop_padding(&block.fractional, count)
    drop_padding(&block.not_in_table, count)
    for k in range(block.not_in_table.count):
        at = block.not_in_table.positions[k]
        out[at] = AWAITED if isnan(out[at]) else out[at]
    if block.fractional.count and not run.waiting:
        run.waiting = new_buckets(run.job.directory)
        if not run.waiting:
            for k in range(block.fractional.count):
                out[block.fractional.positions[k]] = NAN
            enqueue_listed(run, start, count, &block.fractional, out)
            block.fractional.count = 0
    if block.not_in_table.count and block.keyed_by_counts and block.fractional.count:
        # A fractional prior's table needs its entries now.
        deal(run.waiting, block, <char*>out, sizeof(double), run.job.plan, &run.queue)
        block.fractional.count = 0
        empty_all(run.waiting, run.job.plan, &run.queue)
    elif run.waiting and not (block.without_row.count or block.unrouted.count):
        return
    enqueue_listed(run, start, count, &block.without_row, out)
    enqueue_listed(run, start, count, &block.unrouted, out)
    flush(&run.queue)


cdef inline void run_block(Range* run, Py_ssize_t start, int count) noexcept nogil:
    cdef const Job* job = run.job
    cdef Block* block = &run.block
    cdef int k
    load_block(run, start, count)
    cdef bint direct = job.out.stride == 8 and count == block.count and not job.out_overlaps_input
    cdef double* out = <double*>job.out.data + start if direct else <double*>run.out
    run.queue.path.evaluate(&job.plan.routes, block, out)
    if ensure_rows(run):
        run.queue.path.evaluate(&job.plan.routes, block, out)
    solve_leftovers(run, start, count, out)
    if not direct:
        for k in range(count):
            real_address(&job.out, start + k)[0] = out[k]
    fill_table(run, start, out)
    deal(
        run.waiting, block, <char*>real_address(&job.out, start), job.out.stride,
        job.plan, &run.queue,
    )


cdef inline Outcome run_planned(
    Range* run, const Job* job, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef int k
    run.job, run.invalid, run.waiting = job, False, NULL
    open_queue(&run.queue, job.cache.path, for_units=False)
    run.entries.problems.count = run.block.fractional.count = 0
    run.block.prior_varies = job.prior_varies
    run.block.prior_a, run.block.prior_b = run.prior_a, run.prior_b
    for k in range(WIDEST_VECTOR):
        run.prior_a[k], run.prior_b[k] = real_at(&job.prior_a, start), real_at(&job.prior_b, start)
    while start < stop:
        run_block(run, start, <int>min(stop - start, <Py_ssize_t>BLOCK_SIZE))
        start += BLOCK_SIZE
    empty_all(run.waiting, job.plan, &run.queue)
    flush(&run.queue)
    solve_entries(run)
    free(run.waiting)
    return Outcome(run.invalid, run.queue.solved)


cdef inline Outcome run_unplanned(const Job* job, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Queue queues[2]  # for the solvers, and for the closed forms
    cdef Element e
    cdef Py_ssize_t index
    cdef bint invalid = False, is_unit
    cdef double* to
    open_queue(&queues[0], job.cache.path, for_units=False)
    open_queue(&queues[1], job.cache.path, for_units=True)
    for index in range(start, stop):
        to = real_address(&job.out, index)
        if not read(job, index, &e, &invalid):
            to[0] = NAN
        elif min(e.p, e.q) == 0:
            to[0] = e.p
        else:
            is_unit = ((e.a == 1) | (e.b == 1)) & (min(e.p, e.q) >= LEAST_BATCHED_TAIL)
            enqueue(&queues[is_unit], e.a, e.b, e.p, e.q, to)
    flush(&queues[0])
    flush(&queues[1])
    return Outcome(invalid, queues[0].solved + queues[1].solved // 8)


cdef inline Outcome run_range(const Job* job, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    # On the heap, because a thread under musl has only 128 KiB of stack.
    cdef void* memory = malloc(sizeof(Range) + CACHE_LINE) if job.plan else NULL
    if not memory:
        return run_unplanned(job, start, stop)
    cdef Range* aligned = <Range*>(<char*>memory + CACHE_LINE - <size_t>memory % CACHE_LINE)
    cdef Outcome outcome = run_planned(aligned, job, start, stop)
    free(memory)
    return outcome
