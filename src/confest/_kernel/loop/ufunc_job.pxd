"""One run of a ufunc's loop: strided columns, what their elements mean, and their plans."""

from libc.math cimport INFINITY, NAN, isnan
from libc.stdint cimport int32_t, int64_t, uint64_t

from confest._kernel.loop.buckets cimport Directory
from confest._kernel.loop.plan cimport Cache, Plan, acquire_plan, release_plan


cdef extern from * nogil:
    const int64_t MOST_TRIALS "(INT64_C(1) << 53)"
    # A smaller prior may be lost in rounding, so that counts outside its table give shapes that
    # are inside the table of whole shapes.
    const double LEAST_TABLED_PRIOR "0x1p-40"

cdef enum:
    LEAST_TABLED_COUNT = 64  # fewer elements don't pay for a prior's own table
    LONG_JOB = 1 << 17  # enough elements to touch most of a table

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
    Column first  # n, an exposure, or the shape a
    Column second  # x, events, or the shape b
    Column level
    Column prior_a
    Column prior_b
    Column out
    bint takes_shapes
    bint is_gamma
    bint level_is_upper_tail
    bint out_overlaps_input
    Cache* cache
    const Directory* directory
    # Set by `attach_plans`.
    Plan* plan  # NULL when the level varies
    Plan* prior_plan  # for its table of whole counts; NULL when there is none
    bint prior_varies
    bint level_has_gaps


cdef struct Outcome:
    bint invalid
    Py_ssize_t solved  # elements that took a solver


cdef struct Element:
    double a
    double b
    double p
    double q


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


cdef inline bint read(const Job* job, Py_ssize_t index, Element* e, bint* invalid) noexcept nogil:
    """Whether the element has a quantile. If not, it is missing, or else marked invalid."""
    cdef double first = count_at(&job.first, index), second = count_at(&job.second, index)
    cdef double prior_a = real_at(&job.prior_a, index), prior_b = real_at(&job.prior_b, index)
    cdef double level = real_at(&job.level, index)
    cdef bint valid = 0 <= level <= 1
    e.a, e.b = first, second
    if not job.takes_shapes:
        valid = valid and 0 <= second <= first <= MOST_TRIALS and prior_a > 0 and prior_b > 0
        e.a, e.b = second + prior_a, (first - second) + prior_b
    e.p = 1 - level if job.level_is_upper_tail else level
    e.q = level if job.level_is_upper_tail else 1 - level
    if valid and is_positive(e.a) and is_positive(e.b):
        return True
    if not (isnan(first) or isnan(second) or isnan(level) or isnan(prior_a) or isnan(prior_b)):
        invalid[0] = True
    return False


cdef inline bint is_constant(const Column* column, Py_ssize_t count) noexcept nogil:
    # By value: NumPy may copy a scalar into a buffer, and then its stride is not 0.
    cdef Py_ssize_t index
    for index in range(1, count if column.stride else 0):
        if real_at(column, index) != real_at(column, 0):
            return False
    return True


cdef inline double only_level(Job* job, Py_ssize_t count) noexcept nogil:
    """The level of all the elements that have one, or NaN if they differ."""
    cdef double only = NAN, level
    cdef Py_ssize_t index
    for index in range(count if job.level.stride else 1):
        level = real_at(&job.level, index)
        if level == only:
            continue
        if isnan(level):
            job.level_has_gaps = True
        elif isnan(only):
            only = level
        else:
            return NAN
    return only


cdef inline void attach_plans(Job* job, Py_ssize_t count) noexcept nogil:
    """Give the job the plans that serve all of its elements. The caller detaches them."""
    job.plan, job.prior_plan, job.level_has_gaps = NULL, NULL, False
    cdef double level = only_level(job, count)
    if not 0 < level < 1:
        return
    cdef double p = 1 - level if job.level_is_upper_tail else level
    cdef double q = level if job.level_is_upper_tail else 1 - level
    cdef double prior_a = real_at(&job.prior_a, 0), prior_b = real_at(&job.prior_b, 0)
    job.plan = acquire_plan(job.cache, p, q, 1, 1)
    job.prior_varies = not (is_constant(&job.prior_a, count) and is_constant(&job.prior_b, count))
    if job.is_gamma or job.takes_shapes or job.prior_varies or not job.plan:
        return
    if prior_a == prior_b == 1:
        job.prior_plan = job.plan
    elif count >= LEAST_TABLED_COUNT and prior_a > LEAST_TABLED_PRIOR < prior_b:
        job.prior_plan = acquire_plan(job.cache, p, q, prior_a, prior_b)
    if job.prior_plan and count >= LONG_JOB:
        job.prior_plan.has_long_job = True


cdef inline void detach_plans(Job* job) noexcept nogil:
    if job.prior_plan != job.plan:
        release_plan(job.prior_plan)
    release_plan(job.plan)
