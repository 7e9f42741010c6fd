"""Elements that wait for a solver, so that it can take a batch at a time."""

from libc.math cimport isnan

from confest._kernel.doubledouble cimport Wide
from confest._kernel.quantile.solver cimport beta_quantile
from confest._kernel.simd.block cimport BATCH_SIZE, BlockPath, Problems


cdef struct Queue:
    Problems problems
    double* destinations[BATCH_SIZE]
    const BlockPath* path
    bint for_units  # every element has a shape of 1, and so a closed form
    Py_ssize_t solved


cdef inline void open_queue(Queue* queue, const BlockPath* path, bint for_units) noexcept nogil:
    queue.problems.count, queue.path, queue.for_units, queue.solved = 0, path, for_units, 0


cdef inline void solve_all(const BlockPath* path, Problems* problems) noexcept nogil:
    """The batched solver, then the general one for what that declines."""
    cdef Wide found
    cdef int k
    path.solve(problems)
    for k in range(problems.count):
        if isnan(problems.quantile[k]):
            found = beta_quantile(problems.a[k], problems.b[k], problems.p[k], problems.q[k])
            problems.quantile[k], problems.quantile_lo[k] = found.hi, found.lo


cdef inline void flush(Queue* queue) noexcept nogil:
    cdef Problems* problems = &queue.problems
    cdef int k
    if not problems.count:
        return
    if queue.for_units:
        queue.path.solve_units(problems)
    else:
        solve_all(queue.path, problems)
    for k in range(problems.count):
        queue.destinations[k][0] = problems.quantile[k]
    queue.solved += problems.count
    problems.count = 0


cdef inline void enqueue(
    Queue* queue, double a, double b, double p, double q, double* to
) noexcept nogil:
    cdef Problems* problems = &queue.problems
    cdef int k = problems.count
    problems.a[k], problems.b[k], problems.p[k], problems.q[k] = a, b, p, q
    queue.destinations[k] = to
    problems.count = k + 1
    if k + 1 == BATCH_SIZE:
        flush(queue)
