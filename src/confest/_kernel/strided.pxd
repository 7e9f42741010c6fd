"""Quantiles for strided columns: SIMD blocks first, then the solver for what they leave."""

from libc.math cimport INFINITY, NAN, isnan
from libc.stdint cimport int32_t, int64_t, uint64_t

from confest._kernel.block cimport (
    BATCH_SIZE,
    BLOCK_SIZE,
    INTEGER_COUNTS,
    REAL_COUNTS,
    SHAPES,
    WIDEST_VECTOR,
    InputKind,
    BlockPath,
    Leftovers,
    Positions,
    Problems,
)
from confest._kernel.plan cimport Cache, Plan, acquire_plan, ensure_row, remember
from confest._kernel.solver cimport beta_quantile


cdef extern from * nogil:
    const int64_t MOST_TRIALS "(INT64_C(1) << 53)"


cdef enum Storage:
    INT32
    INT64
    UINT64
    FLOAT64


cdef struct Column:
    char* data
    Py_ssize_t stride
    Storage storage


cdef struct Job:
    Column first  # n, or the shape a
    Column second  # x, or the shape b
    Column level
    Column prior_a
    Column prior_b
    Column out
    bint takes_shapes
    bint level_is_upper_tail
    bint out_overlaps_input
    const BlockPath* path
    Plan* plan  # NULL when the level or the prior varies


cdef struct Outcome:
    bint invalid
    Py_ssize_t solved  # elements that took the general solver


cdef inline double* real_address(const Column* column, Py_ssize_t index) noexcept nogil:
    return <double*>(column.data + index * column.stride)


cdef inline double real_at(const Column* column, Py_ssize_t index) noexcept nogil:
    return real_address(column, index)[0]


cdef inline double count_at(const Column* column, Py_ssize_t index) noexcept nogil:
    cdef char* address = column.data + index * column.stride
    if column.storage == FLOAT64:
        return (<double*>address)[0]
    if column.storage == INT32:
        return (<int32_t*>address)[0]
    # Converting would round 2^53 + 1 into range. A negative integer is as invalid.
    if (<uint64_t*>address)[0] > <uint64_t>MOST_TRIALS:
        return INFINITY
    return <double>(<int64_t*>address)[0]


cdef inline bint is_positive(double shape) noexcept nogil:
    return 0 < shape < INFINITY


cdef struct Queue:  # elements that wait for the solver
    Problems problems
    double* destinations[BATCH_SIZE]
    const BlockPath* path
    Outcome* outcome


cdef inline void flush(Queue* queue) noexcept nogil:
    cdef Problems* problems = &queue.problems
    cdef int k
    if problems.count:
        queue.path.solve(problems)
    for k in range(problems.count):
        queue.destinations[k][0] = (
            beta_quantile(problems.a[k], problems.b[k], problems.p[k], problems.q[k])
            if isnan(problems.quantile[k]) else problems.quantile[k]
        )
    queue.outcome.solved += problems.count
    problems.count = 0


cdef inline void enqueue(Queue* queue, const Job* job, Py_ssize_t index, double* to) noexcept nogil:
    cdef double first = count_at(&job.first, index), second = count_at(&job.second, index)
    cdef double level = real_at(&job.level, index), a = first, b = second
    cdef double prior_a = real_at(&job.prior_a, index), prior_b = real_at(&job.prior_b, index)
    cdef bint valid = 0 <= level <= 1
    if not job.takes_shapes:
        valid = valid and 0 <= second <= first <= MOST_TRIALS
        a, b = second + prior_a, (first - second) + prior_b
    if not (valid and is_positive(a) and is_positive(b)):
        if not (isnan(first) or isnan(second) or isnan(level)):
            queue.outcome.invalid = True
        to[0] = NAN
        return
    cdef Problems* problems = &queue.problems
    cdef int k = problems.count
    problems.a[k], problems.b[k], queue.destinations[k] = a, b, to
    problems.p[k] = 1 - level if job.level_is_upper_tail else level
    problems.q[k] = level if job.level_is_upper_tail else 1 - level
    problems.count += 1
    if problems.count == BATCH_SIZE:
        flush(queue)


cdef inline bint is_constant(const Column* column, Py_ssize_t count) noexcept nogil:
    # By value: NumPy may copy a scalar into a buffer, and then its stride is not 0.
    cdef Py_ssize_t index
    if column.stride:
        for index in range(1, count):
            if real_at(column, index) != real_at(column, 0):
                return False
    return True


cdef inline void attach_plan(Job* job, Cache* cache, Py_ssize_t count) noexcept nogil:
    """Give the job a plan, which the caller releases, if one serves all of its elements."""
    cdef double level = real_at(&job.level, 0)
    cdef double prior_a = real_at(&job.prior_a, 0), prior_b = real_at(&job.prior_b, 0)
    job.plan = NULL
    if not (
        0 < level < 1
        and (job.takes_shapes or is_positive(prior_a) and is_positive(prior_b))
        and is_constant(&job.level, count)
        and is_constant(&job.prior_a, count)
        and is_constant(&job.prior_b, count)
    ):
        return
    if job.level_is_upper_tail:
        job.plan = acquire_plan(cache, 1 - level, level, prior_a, prior_b)
    else:
        job.plan = acquire_plan(cache, level, 1 - level, prior_a, prior_b)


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


cdef inline void run_block(
    const Job* job, Py_ssize_t start, int count, Queue* queue
) noexcept nogil:
    cdef double buffers[3][BLOCK_SIZE]
    cdef int padded = (count + WIDEST_VECTOR - 1) // WIDEST_VECTOR * WIDEST_VECTOR, k, at
    cdef InputKind kind = SHAPES if job.takes_shapes else REAL_COUNTS
    cdef const double* first
    cdef const double* second
    if is_packed(&job.first, INT64) and is_packed(&job.second, INT64) and count == padded:
        kind = INTEGER_COUNTS
        first, second = <double*>job.first.data + start, <double*>job.second.data + start
    else:
        first = packed_reals(&job.first, start, count, padded, buffers[0])
        second = packed_reals(&job.second, start, count, padded, buffers[1])
    cdef bint direct = job.out.stride == 8 and count == padded and not job.out_overlaps_input
    cdef double* out = <double*>job.out.data + start if direct else buffers[2]

    cdef Plan* plan = job.plan
    cdef Leftovers left
    job.path.evaluate(&plan.routes, kind, first, second, padded, out, &left)
    cdef bint rows_are_new = False
    for k in range(left.without_row.count):
        rows_are_new |= ensure_row(plan, left.keys[left.without_row.positions[k]])
    if rows_are_new:
        job.path.evaluate(&plan.routes, kind, first, second, padded, out, &left)
    enqueue_listed(queue, job, start, count, &left.not_in_table, out)
    enqueue_listed(queue, job, start, count, &left.without_row, out)
    enqueue_listed(queue, job, start, count, &left.unrouted, out)
    flush(queue)
    for k in range(left.not_in_table.count):
        at = left.not_in_table.positions[k]
        if at < count:
            remember(plan, left.keys[at], out[at])

    if not direct:
        for k in range(count):
            real_address(&job.out, start + k)[0] = out[k]


cdef inline void enqueue_listed(
    Queue* queue, const Job* job, Py_ssize_t start, int count, const Positions* listed, double* out
) noexcept nogil:
    cdef int k
    for k in range(listed.count):
        if listed.positions[k] < count:  # not padding
            enqueue(queue, job, start + listed.positions[k], out + listed.positions[k])


cdef inline void run_range(
    const Job* job, Py_ssize_t start, Py_ssize_t stop, Outcome* outcome
) noexcept nogil:
    cdef Queue queue
    cdef Py_ssize_t index
    queue.problems.count, queue.path, queue.outcome = 0, job.path, outcome
    if not job.plan:
        for index in range(start, stop):
            enqueue(&queue, job, index, real_address(&job.out, index))
        flush(&queue)
        return
    while start < stop:
        run_block(job, start, <int>min(stop - start, <Py_ssize_t>BLOCK_SIZE), &queue)
        start += BLOCK_SIZE
