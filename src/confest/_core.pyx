"""The ufuncs: their loops, threads, signals and floating-point flags. No mathematics."""

import os

cimport numpy as cnp
from libc.stdlib cimport free, malloc

from confest._kernel.block cimport BlockPath, confest_baseline_path, confest_best_path
from confest._kernel.native cimport Thread, join_thread, start_thread, take_ticket
from confest._kernel.plan cimport Cache, open_cache, release_plan
from confest._kernel.strided cimport (
    FLOAT64,
    Column,
    Job,
    Outcome,
    Storage,
    attach_plan,
    run_range,
)

from confest._support.threads import get_num_threads

cnp.import_array()
cnp.import_ufunc()

cdef extern from "<fenv.h>" nogil:
    enum:
        FE_ALL_EXCEPT
        FE_INVALID
    int fetestexcept(int flags)
    int feclearexcept(int flags)
    int feraiseexcept(int flags)

cdef extern from *:
    """
    /* Per thread, because NumPy may split one call into many short runs of a loop. */
    static THREAD_LOCAL Py_ssize_t work_since_poll;
    static THREAD_LOCAL int exception_pending;

    /* These leave their exception set, for NumPy to find when the loop returns. */
    static int signal_raised(void) {
        PyGILState_STATE state = PyGILState_Ensure();
        exception_pending = PyErr_Occurred() || PyErr_CheckSignals();
        PyGILState_Release(state);
        return exception_pending;
    }
    static Py_ssize_t call_for_count(PyObject *function) {
        PyGILState_STATE state = PyGILState_Ensure();
        PyObject *result = PyObject_CallNoArgs(function);
        Py_ssize_t count = result ? PyNumber_AsSsize_t(result, NULL) : 0;
        Py_XDECREF(result);
        exception_pending = !result;
        PyGILState_Release(state);
        return count;
    }
    """
    Py_ssize_t work_since_poll
    bint exception_pending
    bint signal_raised() nogil
    Py_ssize_t call_for_count(void* function) nogil

cdef enum:
    # Work is counted in elements on a fast route, about 5 ns each.
    SOLVER_WORK = 128
    WORK_BETWEEN_POLLS = 1 << 22
    WORK_FOR_A_THREAD = 1 << 16  # several times the cost of starting one
    CHUNK = 1 << 13
    SOLVER_CHUNK = 1 << 9
    STORAGES = 4


cdef struct Loop:
    Storage first
    Storage second
    bint takes_shapes
    bint takes_prior
    bint level_is_upper_tail
    bint planned


cdef struct Team:
    const Job* job
    Py_ssize_t count
    Py_ssize_t chunk
    long next_chunk
    bint cancelled
    bint invalid


cdef double UNIFORM = 1, NO_PRIOR = 0
cdef void* thread_setting = <void*>get_num_threads
cdef Cache cache
cdef const BlockPath* path = confest_best_path()

open_cache(&cache)
_requested = os.environ.get("CONFEST_SIMD", "").strip().lower()
if _requested == "baseline":
    path = &confest_baseline_path
elif _requested not in ("", path.name.decode()):
    raise ValueError(f"CONFEST_SIMD is {_requested!r}; set it to 'baseline', or unset it")

SIMD_PATH = path.name.decode()
HAS_AVX2 = path != &confest_baseline_path


cdef Py_ssize_t run_next_chunk(Team* team) noexcept nogil:
    """Return the work done, or 0 when none is left."""
    cdef Py_ssize_t start = take_ticket(&team.next_chunk) * team.chunk
    cdef Py_ssize_t stop = min(start + team.chunk, team.count)
    cdef Outcome outcome = Outcome(invalid=False, solved=0)
    if start >= stop or team.cancelled:
        return 0
    run_range(team.job, start, stop, &outcome)
    if outcome.invalid:
        team.invalid = True
    return stop - start + SOLVER_WORK * outcome.solved


cdef void assist(void* team) noexcept nogil:
    while run_next_chunk(<Team*>team):
        pass


cdef void lead(Team* team, bint may_share) noexcept nogil:
    """Work through the chunks in the calling thread, with helpers once they are worth starting."""
    global work_since_poll
    cdef Thread* helpers = NULL
    cdef Py_ssize_t started = 0, wanted, chunks_left, k
    cdef Py_ssize_t work = run_next_chunk(team)
    # The first chunk shows what the others will cost.
    chunks_left = (team.count - 1) // team.chunk
    wanted = min(chunks_left, <Py_ssize_t>min(<double>work * chunks_left / WORK_FOR_A_THREAD, 1e6))
    if may_share and wanted > 1:
        wanted = min(wanted, call_for_count(thread_setting)) - 1
        team.cancelled = exception_pending
        if wanted > 0:
            helpers = <Thread*>malloc(wanted * sizeof(Thread))
        while helpers and started < wanted:
            helpers[started].job, helpers[started].argument = assist, team
            if not start_thread(&helpers[started]):
                break
            started += 1
    while work:
        work_since_poll += work
        if work_since_poll > WORK_BETWEEN_POLLS:
            work_since_poll = 0
            team.cancelled = signal_raised()
        work = run_next_chunk(team)
    for k in range(started):
        join_thread(&helpers[k])
    free(helpers)


cdef inline bint overlaps(const Column* one, const Column* other, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t one_span = one.stride * (count - 1), other_span = other.stride * (count - 1)
    return (
        one.data + min(one_span, 0) < other.data + max(other_span, 0) + 8
        and other.data + min(other_span, 0) < one.data + max(one_span, 0) + 8
    )


cdef inline Column scalar(double* value) noexcept nogil:
    return Column(<char*>value, 0, FLOAT64)


cdef void run_loop(
    char** data, const cnp.npy_intp* dimensions, const cnp.npy_intp* strides, void* settings
) noexcept nogil:
    cdef const Loop* loop = <Loop*>settings
    cdef Py_ssize_t count = dimensions[0]
    if count == 0 or (exception_pending and signal_raised()):
        return
    # Idle lanes and trial points raise flags that mean nothing to the caller.
    cdef int flags = fetestexcept(FE_ALL_EXCEPT)

    cdef Job job
    cdef int inputs = 5 if loop.takes_prior else 3, k
    job.first = Column(data[0], strides[0], loop.first)
    job.second = Column(data[1], strides[1], loop.second)
    job.level = Column(data[2], strides[2], FLOAT64)
    job.out = Column(data[inputs], strides[inputs], FLOAT64)
    if loop.takes_prior:
        job.prior_a = Column(data[3], strides[3], FLOAT64)
        job.prior_b = Column(data[4], strides[4], FLOAT64)
    else:
        job.prior_a = job.prior_b = scalar(&NO_PRIOR if loop.takes_shapes else &UNIFORM)
    job.takes_shapes, job.level_is_upper_tail = loop.takes_shapes, loop.level_is_upper_tail

    # An output that is an input, shifted, is only right if the elements are taken in order.
    cdef bint may_share = True
    cdef Column column
    job.out_overlaps_input = False
    for k in range(inputs):
        column = Column(data[k], strides[k], FLOAT64)
        if overlaps(&column, &job.out, count):
            job.out_overlaps_input = True
            may_share = may_share and column.data == job.out.data and strides[k] == job.out.stride

    job.path, job.plan = path, NULL
    if loop.planned:
        attach_plan(&job, &cache, count)
    cdef Team team = Team(&job, count, CHUNK if job.plan else SOLVER_CHUNK, 0, False, False)
    lead(&team, may_share)
    if job.plan:
        release_plan(job.plan)

    cdef int stray = fetestexcept(FE_ALL_EXCEPT) & ~flags
    if stray:
        feclearexcept(stray)
    if team.invalid and not exception_pending:
        feraiseexcept(FE_INVALID)


cdef double one_quantile(double first, double second, double level, bint shapes) noexcept nogil:
    """One element with `level` above it, by the same routes as an array."""
    cdef double result
    cdef Outcome outcome = Outcome(invalid=False, solved=0)
    cdef Job job
    job.first, job.second = scalar(&first), scalar(&second)
    job.level, job.out = scalar(&level), scalar(&result)
    job.prior_a = job.prior_b = scalar(&NO_PRIOR if shapes else &UNIFORM)
    job.takes_shapes, job.level_is_upper_tail, job.out_overlaps_input = shapes, True, False
    job.path = path
    attach_plan(&job, &cache, 1)
    run_range(&job, 0, 1, &outcome)
    if job.plan:
        release_plan(job.plan)
    return result


cdef double lower_bound_of(double n, double x, double alpha) noexcept nogil:
    return one_quantile(n, x, alpha, shapes=False)


cdef double betainccinv_of(double a, double b, double p) noexcept nogil:
    return one_quantile(a, b, p, shapes=True)


cdef struct Registration:  # NumPy keeps pointers into this for the life of the process
    Loop loops[STORAGES * STORAGES]
    void* settings[STORAGES * STORAGES]
    cnp.PyUFuncGenericFunction functions[STORAGES * STORAGES]
    char types[STORAGES * STORAGES * 6]


cdef object new_ufunc(
    const char* name,
    const char* doc,
    bint upper_tail,
    bint shapes=False,
    bint prior=False,
    bint planned=True,
):
    cdef Registration* entry = <Registration*>malloc(sizeof(Registration))
    if not entry:
        raise MemoryError
    # In the order of Storage. NumPy takes the first loop that it can cast to safely.
    numbers = [cnp.NPY_INT32, cnp.NPY_INT64, cnp.NPY_UINT64, cnp.NPY_FLOAT64]
    storages = [FLOAT64] if shapes else range(STORAGES)
    cdef int inputs = 5 if prior else 3, count = 0, k
    for first in storages:
        for second in storages:
            entry.loops[count] = Loop(first, second, shapes, prior, upper_tail, planned)
            entry.settings[count] = &entry.loops[count]
            entry.functions[count] = <cnp.PyUFuncGenericFunction>run_loop
            for k in range(inputs + 1):
                entry.types[count * (inputs + 1) + k] = numbers[
                    first if k == 0 else second if k == 1 else FLOAT64
                ]
            count += 1
    return cnp.PyUFunc_FromFuncAndData(
        entry.functions, entry.settings, entry.types, count, inputs, 1, cnp.PyUFunc_None,
        name, doc, 0,
    )


lower_bound = new_ufunc(
    "lower_bound",
    "The rate exceeded with probability alpha, given (n, x, alpha) and a uniform prior.",
    upper_tail=True,
)
upper_bound = new_ufunc(
    "upper_bound",
    "The rate not exceeded with probability alpha, given (n, x, alpha) and a uniform prior.",
    upper_tail=False,
)
betaincinv = new_ufunc(
    "betaincinv",
    "The point of Beta(a, b) with probability p below it, given (a, b, p).",
    upper_tail=False, shapes=True,
)
betainccinv = new_ufunc(
    "betainccinv",
    "The point of Beta(a, b) with probability p above it, given (a, b, p).",
    upper_tail=True, shapes=True,
)
lower_bound_with_prior = new_ufunc(
    "lower_bound_with_prior", "Takes (n, x, alpha, a, b).",
    upper_tail=True, shapes=False, prior=True,
)
upper_bound_with_prior = new_ufunc(
    "upper_bound_with_prior", "Takes (n, x, alpha, a, b).",
    upper_tail=False, shapes=False, prior=True,
)
solved_betaincinv = new_ufunc(
    "solved_betaincinv", "betaincinv by the solvers alone, to check the other routes against.",
    upper_tail=False, shapes=True, prior=False, planned=False,
)
solved_betainccinv = new_ufunc(
    "solved_betainccinv", "betainccinv by the solvers alone.",
    upper_tail=True, shapes=True, prior=False, planned=False,
)
