"""The ufuncs: their loops, threads, signals and floating-point flags. No mathematics."""

import os

cimport numpy as cnp
from libc.math cimport NAN
from libc.stdint cimport uint64_t
from libc.stdlib cimport free, malloc

from confest._kernel.arrays cimport data_of, size_of
from confest._kernel.compare.comparisons cimport COMPARISON_INPUTS, compare_row
from confest._kernel.draws.draws cimport Draws, draw_column
from confest._kernel.loop.beta_quantiles cimport run_range
from confest._kernel.loop.buckets cimport Directory, fill_directory
from confest._kernel.loop.gamma_quantiles cimport run_gamma_range
from confest._kernel.loop.plan cimport Cache, open_cache
from confest._kernel.loop.threading cimport Thread, join_thread, start_thread, take_ticket
from confest._kernel.loop.ufunc_job cimport (
    FLOAT64,
    INT64,
    Column,
    Job,
    Outcome,
    Storage,
    attach_plans,
    detach_plans,
    real_address,
)
from confest._kernel.simd.block cimport confest_path
from confest._kernel.tails.posterior_tails cimport run_tail_range

from confest._support.threads import get_num_threads

cnp.import_array()
cnp.import_ufunc()

cdef extern from "<fenv.h>" nogil:
    enum:
        FE_ALL_EXCEPT
        FE_INEXACT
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
    void* raise_pending "PyErr_Occurred"() except *
    Py_ssize_t call_for_count(void* function) nogil

cdef enum:
    # Work is counted in elements on a fast route, about 5 ns each.
    SOLVER_WORK = 128
    WORK_BETWEEN_POLLS = 1 << 22
    WORK_FOR_A_THREAD = 1 << 16  # several times the cost of starting one
    CHUNK = 1 << 13
    SOLVER_CHUNK = 1 << 9
    TAIL_CHUNK = 1 << 15  # each fills a table of its own
    LARGEST_BUFFER = 10_000_000  # the most that numpy.setbufsize allows
    STORAGES = 4


cdef struct Loop:
    Storage first
    Storage second
    bint takes_shapes
    bint takes_prior
    bint level_is_upper_tail
    bint planned
    bint is_gamma
    bint gives_tails
    int inputs


cdef struct Team:
    const Draws* draws  # or else a job
    const Job* job
    bint gives_tails
    Py_ssize_t count
    Py_ssize_t chunk
    long next_chunk
    bint cancelled
    bint invalid


cdef double UNIFORM = 1, NO_PRIOR = 0
cdef void* thread_setting = <void*>get_num_threads
cdef Cache cache
cdef Directory directory

# The paths that this CPU runs, slowest first.
SIMD_PATHS = [confest_path(k).name.decode().split()[0] for k in range(3) if confest_path(k)]
_chosen = os.environ.get("CONFEST_SIMD", "").strip().lower().partition(" (")[0]
if _chosen not in ["", *SIMD_PATHS]:
    raise ValueError(
        f"CONFEST_SIMD is {_chosen!r}, but this CPU has only the paths {', '.join(SIMD_PATHS)}; "
        "set it to one of them, or unset it"
    )
open_cache(&cache, confest_path(SIMD_PATHS.index(_chosen) if _chosen else len(SIMD_PATHS) - 1))
fill_directory(&directory)

SIMD_PATH = cache.path.name.decode()
HAS_AVX2 = cache.path != confest_path(0)


cdef Py_ssize_t run_next_chunk(Team* team) noexcept nogil:
    """Return the work done, or 0 when none is left."""
    if team.cancelled:
        return 0
    cdef Py_ssize_t start = take_ticket(&team.next_chunk) * team.chunk
    cdef Py_ssize_t stop = min(start + team.chunk, team.count)
    if start >= stop:
        return 0
    if team.draws:
        if cache.path.draw(team.draws, start, stop):
            team.invalid = True
        return stop - start
    cdef Outcome outcome = (
        run_tail_range(team.job, start, stop) if team.gives_tails
        else run_gamma_range(team.job, start, stop) if team.job.is_gamma
        else run_range(team.job, start, stop)
    )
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


cdef inline Column scalar(const double* value) noexcept nogil:
    return Column(<char*>value, 0, FLOAT64)


cdef inline Column packed(const double* values) noexcept nogil:
    return Column(<char*>values, sizeof(double), FLOAT64)


cdef inline void restore_flags(int wanted) noexcept nogil:
    cdef int raised = fetestexcept(FE_ALL_EXCEPT)
    # Nobody reads the inexact flag, and clearing a flag is slow.
    if raised & ~wanted & ~FE_INEXACT:
        feclearexcept(raised & ~wanted)
    if wanted & ~raised:
        feraiseexcept(wanted & ~raised)


cdef void abandon(const Column* out, Py_ssize_t start, Py_ssize_t count) noexcept nogil:
    """After Ctrl-C, NumPy still copies its buffer to the caller's array, stale values and all."""
    cdef Py_ssize_t index
    for index in range(start, count if count <= LARGEST_BUFFER else start):
        real_address(out, index)[0] = NAN


cdef void run_loop(
    char** data, const cnp.npy_intp* dimensions, const cnp.npy_intp* strides, void* settings
) noexcept nogil:
    cdef const Loop* loop = <Loop*>settings
    cdef Py_ssize_t count = dimensions[0]
    if count == 0:
        return
    # Idle lanes and trial points raise flags that mean nothing to the caller.
    cdef int flags = fetestexcept(FE_ALL_EXCEPT)

    cdef Job job
    cdef int inputs = loop.inputs, level = min(inputs - 1, 2), k
    job.first = Column(data[0], strides[0], loop.first)
    job.second = Column(data[1], strides[1], loop.second)
    job.level = Column(data[level], strides[level], FLOAT64)
    job.out = Column(data[inputs], strides[inputs], FLOAT64)
    if loop.takes_prior:
        job.prior_a = Column(data[3], strides[3], FLOAT64)
        job.prior_b = Column(data[4], strides[4], FLOAT64)
    else:
        job.prior_a = job.prior_b = scalar(&NO_PRIOR if loop.takes_shapes else &UNIFORM)
    job.takes_shapes, job.level_is_upper_tail = loop.takes_shapes, loop.level_is_upper_tail
    job.is_gamma = loop.is_gamma

    if exception_pending and signal_raised():
        abandon(&job.out, 0, count)
        return

    # An output that is an input, shifted, is only right if the elements are taken in order.
    cdef bint may_share = True
    cdef Column column
    job.out_overlaps_input = False
    for k in range(inputs):
        column = Column(data[k], strides[k], FLOAT64)
        if overlaps(&column, &job.out, count):
            job.out_overlaps_input = True
            may_share = may_share and column.data == job.out.data and strides[k] == job.out.stride

    job.cache, job.directory, job.plan, job.prior_plan = &cache, &directory, NULL, NULL
    if loop.planned:
        attach_plans(&job, count)
    cdef Py_ssize_t chunk = TAIL_CHUNK if loop.gives_tails else CHUNK if job.plan else SOLVER_CHUNK
    if job.plan and count > 64 * CHUNK:  # each chunk ends with part-filled buckets and batches
        chunk *= 4
    cdef Team team = Team(NULL, &job, loop.gives_tails, count, chunk, 0, False, False)
    lead(&team, may_share)
    detach_plans(&job)
    if team.cancelled:
        abandon(&job.out, team.next_chunk * team.chunk, count)

    # A signal handler that calls NumPy clears the flags, which earlier runs may have raised.
    restore_flags(flags | (FE_INVALID if team.invalid and not exception_pending else 0))


cdef int run_here(
    const double* first,
    const double* second,
    double level,
    Column prior_a,
    Column prior_b,
    double* out,
    Py_ssize_t count,
    bint shapes,
    bint upper_tail,
) noexcept nogil:
    """Contiguous arrays, in the calling thread. Returns 1 if any element is invalid."""
    cdef Job job
    if count <= 0:
        return 0
    job.first, job.second, job.out = packed(first), packed(second), packed(out)
    job.level, job.prior_a, job.prior_b = scalar(&level), prior_a, prior_b
    job.takes_shapes, job.level_is_upper_tail, job.is_gamma = shapes, upper_tail, False
    job.cache, job.directory = &cache, &directory
    job.out_overlaps_input = (
        out == first or out == second or <char*>out == prior_a.data or <char*>out == prior_b.data
    )
    cdef int flags = fetestexcept(FE_ALL_EXCEPT)
    attach_plans(&job, count)
    cdef Outcome outcome = run_range(&job, 0, count)
    detach_plans(&job)
    restore_flags(flags)
    return outcome.invalid


cdef double betainccinv_of(double a, double b, double p) noexcept nogil:
    cdef double result
    run_here(&a, &b, p, scalar(&NO_PRIOR), scalar(&NO_PRIOR), &result, 1, True, True)
    return result


cdef double lower_bound_of(double n, double x, double alpha) noexcept nogil:
    return bound_of(n, x, alpha, 1, 1, True)


cdef double bound_of(
    double n, double x, double alpha, double a, double b, bint lower
) noexcept nogil:
    cdef double result
    run_here(&n, &x, alpha, scalar(&a), scalar(&b), &result, 1, False, lower)
    return result


cdef int bounds_of(
    const double* n,
    const double* x,
    double alpha,
    const double* a,
    const double* b,
    bint one_prior,
    double* out,
    Py_ssize_t count,
    bint lower,
) noexcept nogil:
    if one_prior:
        return run_here(n, x, alpha, scalar(a), scalar(b), out, count, False, lower)
    return run_here(n, x, alpha, packed(a), packed(b), out, count, False, lower)


cdef int tails_of(
    const double* n,
    const double* x,
    const double* rate,
    const double* a,
    const double* b,
    bint one_prior,
    bint one_rate,
    double* out,
    Py_ssize_t count,
    bint above,
    bint gamma,
) noexcept nogil:
    cdef Job job
    job.first, job.second, job.out = packed(n), packed(x), packed(out)
    job.level = scalar(rate) if one_rate else packed(rate)
    job.prior_a = scalar(a) if one_prior else packed(a)
    job.prior_b = scalar(b) if one_prior else packed(b)
    job.level_is_upper_tail, job.is_gamma, job.cache = above, gamma, &cache
    cdef int flags = fetestexcept(FE_ALL_EXCEPT)
    cdef Outcome outcome = run_tail_range(&job, 0, count)
    restore_flags(flags)
    return outcome.invalid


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
    bint gamma=False,
    bint tails=False,
):
    cdef Registration* entry = <Registration*>malloc(sizeof(Registration))
    if not entry:
        raise MemoryError
    # In the order of Storage. NumPy takes the first loop that it can cast to safely.
    numbers = [cnp.NPY_INT32, cnp.NPY_INT64, cnp.NPY_UINT64, cnp.NPY_FLOAT64]
    storages = [FLOAT64] if shapes else range(STORAGES)
    cdef int inputs = 5 if prior else 2 if gamma else 3, count = 0, k
    exposures = [FLOAT64] if shapes or tails else [INT64, FLOAT64]
    for first in exposures if gamma else storages:
        for second in storages:
            entry.loops[count] = Loop(
                first, second, shapes, prior, upper_tail, planned, gamma, tails, inputs
            )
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
# These take no plan, so an element's bits don't depend on the levels beside it.
solved_lower_bound = new_ufunc(
    "solved_lower_bound", "Takes (n, x, alpha, a, b).",
    upper_tail=True, shapes=False, prior=True, planned=False,
)
solved_upper_bound = new_ufunc(
    "solved_upper_bound", "Takes (n, x, alpha, a, b).",
    upper_tail=False, shapes=False, prior=True, planned=False,
)
gammaincinv = new_ufunc(
    "gammaincinv",
    "The point of Gamma(a) with probability p below it, given (a, p).",
    upper_tail=False, shapes=True, prior=False, planned=True, gamma=True,
)
gammainccinv = new_ufunc(
    "gammainccinv",
    "The point of Gamma(a) with probability p above it, given (a, p).",
    upper_tail=True, shapes=True, prior=False, planned=True, gamma=True,
)
exposure_lower_bound = new_ufunc(
    "exposure_lower_bound", "Takes (exposure, events, alpha, shape, rate).",
    upper_tail=True, shapes=False, prior=True, planned=True, gamma=True,
)
exposure_upper_bound = new_ufunc(
    "exposure_upper_bound", "Takes (exposure, events, alpha, shape, rate).",
    upper_tail=False, shapes=False, prior=True, planned=True, gamma=True,
)
solved_exposure_lower_bound = new_ufunc(
    "solved_exposure_lower_bound", "Takes (exposure, events, alpha, shape, rate).",
    upper_tail=True, shapes=False, prior=True, planned=False, gamma=True,
)
solved_exposure_upper_bound = new_ufunc(
    "solved_exposure_upper_bound", "Takes (exposure, events, alpha, shape, rate).",
    upper_tail=False, shapes=False, prior=True, planned=False, gamma=True,
)
probability_above = new_ufunc(
    "probability_above", "Takes (n, x, rate, a, b).",
    upper_tail=True, shapes=False, prior=True, planned=False, gamma=False, tails=True,
)
probability_below = new_ufunc(
    "probability_below", "Takes (n, x, rate, a, b).",
    upper_tail=False, shapes=False, prior=True, planned=False, gamma=False, tails=True,
)
exposure_probability_above = new_ufunc(
    "exposure_probability_above", "Takes (exposure, events, threshold, shape, rate).",
    upper_tail=True, shapes=False, prior=True, planned=False, gamma=True, tails=True,
)
exposure_probability_below = new_ufunc(
    "exposure_probability_below", "Takes (exposure, events, threshold, shape, rate).",
    upper_tail=False, shapes=False, prior=True, planned=False, gamma=True, tails=True,
)


cdef void run_comparisons(
    char** data, const cnp.npy_intp* dimensions, const cnp.npy_intp* strides, void* has_tail
) noexcept nogil:
    cdef int flags = fetestexcept(FE_ALL_EXCEPT), k
    cdef int inputs = COMPARISON_INPUTS + (has_tail != NULL)
    cdef double row[COMPARISON_INPUTS + 1]
    cdef Py_ssize_t index
    for index in range(dimensions[0]):
        for k in range(inputs):
            row[k] = (<double*>(data[k] + index * strides[k]))[0]
        (<double*>(data[inputs] + index * strides[inputs]))[0] = compare_row(row, has_tail != NULL)
    restore_flags(flags)


cdef object new_comparison(const char* name, const char* doc, bint has_tail):
    cdef Registration* entry = <Registration*>malloc(sizeof(Registration))
    if not entry:
        raise MemoryError
    cdef int inputs = COMPARISON_INPUTS + has_tail, k
    entry.settings[0] = entry if has_tail else NULL
    entry.functions[0] = <cnp.PyUFuncGenericFunction>run_comparisons
    for k in range(inputs + 1):
        entry.types[k] = cnp.NPY_FLOAT64
    return cnp.PyUFunc_FromFuncAndData(
        entry.functions, entry.settings, entry.types, 1, inputs, 1, cnp.PyUFunc_None, name, doc, 0
    )


probability_of_gain = new_comparison(
    "probability_of_gain", "Takes valid (n_a, x_a, n_b, x_b, a, b).", has_tail=False
)
least_gain = new_comparison(
    "least_gain", "Takes valid (n_a, x_a, n_b, x_b, a, b, tail).", has_tail=True
)


def fill_with_draws(out, bint is_gamma, list columns, uint64_t key, positions):
    """Takes two counts and a prior, and positions or the first. Says whether a draw is NaN."""
    cdef Draws draws
    cdef Py_ssize_t count = size_of(out)
    for k in range(4):
        draws.columns[k] = draw_column(columns[k], count)
    draws.is_gamma, draws.key, draws.first_position, draws.positions = is_gamma, key, 0, NULL
    draws.out = <double*>data_of(out, cnp.NPY_FLOAT64)
    if not cnp.PyArray_Check(positions):
        draws.first_position = positions
    elif size_of(positions) == count:
        draws.positions = <uint64_t*>data_of(positions, cnp.NPY_INT64)
    else:
        raise ValueError("expected a position for each row")
    cdef Team team = Team(&draws, NULL, False, count, CHUNK, 0, False, False)
    cdef int flags = fetestexcept(FE_ALL_EXCEPT)
    with nogil:
        lead(&team, True)
    restore_flags(flags)
    raise_pending()
    return team.invalid
