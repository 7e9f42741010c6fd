"""Posterior tails for a range of a job, whose level is a rate.

A row is looked up, or else joins a batch for the SIMD code; what that declines is found alone.
"""

from libc.math cimport INFINITY, NAN, isnan
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from confest._kernel.doubledouble cimport add, exact_sum, to_bits, wide
from confest._kernel.loop.ufunc_job cimport (
    FLOAT64,
    MOST_TRIALS,
    Column,
    Job,
    Outcome,
    count_at,
    is_positive,
    real_address,
)
from confest._kernel.simd.block cimport TAIL_BATCH, TailRows
from confest._kernel.tails.accurate_tails cimport Tails, beta_tails, gamma_tails


cdef extern from * nogil:
    # Adding this to a whole number below it leaves that number in the low bits.
    const double WHOLE_SHIFT "0x1p52"

cdef enum:
    # Under one prior and rate, a range remembers the tails of whole counts below these.
    KNOWN_SIZES = 256
    KNOWN_OUTCOMES = 16
    UNLISTED = KNOWN_SIZES * KNOWN_OUTCOMES  # the key of all other counts
    BATCHED_FOR_A_SOLVE = 32  # rows that cost as much as one found alone


cdef inline double tail_alone(
    const Job* job, const TailRows* rows, int k, Outcome* outcome
) noexcept nogil:
    cdef double n = rows.n[k], x = rows.x[k], rate = rows.rate[k]
    cdef double a = rows.prior_a[k], b = rows.prior_b[k]
    cdef bint valid = 0 <= x <= MOST_TRIALS and is_positive(a) and rate >= 0
    cdef Tails tails
    if job.is_gamma:
        valid = valid and (n > 0 or n == x == 0) and b >= 0 and n + b < INFINITY
    else:
        valid = valid and x <= n <= MOST_TRIALS and is_positive(b) and rate <= 1
    if not valid:
        outcome.invalid |= not (isnan(n) or isnan(x) or isnan(a) or isnan(b) or isnan(rate))
        return NAN
    if n + b == 0:  # no exposure, and a flat prior
        return NAN
    outcome.solved += 1
    if job.is_gamma:
        tails = gamma_tails(exact_sum(x, a), exact_sum(n, b), rate)
    else:
        tails = beta_tails(exact_sum(x, a), add(exact_sum(n, -x), wide(b)), rate)
    return tails.upper if job.level_is_upper_tail else tails.lower


cdef inline uint64_t key_of(double n, double x) noexcept nogil:
    cdef double shifted_n = n + WHOLE_SHIFT, shifted_x = x + WHOLE_SHIFT
    cdef uint64_t size = to_bits(shifted_n) - to_bits(WHOLE_SHIFT)
    cdef uint64_t outcomes = to_bits(shifted_x) - to_bits(WHOLE_SHIFT)
    cdef uint64_t misfit = (
        size // <uint64_t>KNOWN_SIZES | outcomes // <uint64_t>KNOWN_OUTCOMES
        | (to_bits(shifted_n - WHOLE_SHIFT) ^ to_bits(n))
        | (to_bits(shifted_x - WHOLE_SHIFT) ^ to_bits(x))
    )
    # Arithmetic, because a branch here is often mispredicted.
    return UNLISTED ^ ((UNLISTED ^ (outcomes * KNOWN_SIZES + size)) & -<uint64_t>(misfit == 0))


cdef inline void finish_rows(
    const Job* job, TailRows* rows, int count, Outcome* outcome
) noexcept nogil:
    cdef int k
    job.cache.path.evaluate_tails(rows, count, job.level_is_upper_tail, job.is_gamma)
    outcome.solved += count // BATCHED_FOR_A_SOLVE
    for k in range(count):
        if isnan(rows.tail[k]):
            rows.tail[k] = tail_alone(job, rows, k, outcome)


cdef inline void read_column(Column column, Py_ssize_t start, int count, double* to) noexcept nogil:
    cdef int k
    if column.storage == FLOAT64 and column.stride == sizeof(double):
        memcpy(to, real_address(&column, start), count * sizeof(double))
    else:
        for k in range(count):
            to[k] = count_at(&column, start + k)


cdef inline void read_settings(
    const Job* job, Py_ssize_t start, int count, TailRows* rows
) noexcept nogil:
    read_column(job.level, start, count, rows.rate)
    read_column(job.prior_a, start, count, rows.prior_a)
    read_column(job.prior_b, start, count, rows.prior_b)


cdef inline Py_ssize_t run_remembering(
    const Job* shared, TailRows* rows, Py_ssize_t start, Py_ssize_t stop, Outcome* outcome
) noexcept nogil:
    """Take rows for as long as a table pays, and return the first that is left.

    The table only saves work: an entry is what a batch gave, or 0 until then.
    """
    cdef Job job = shared[0]  # a copy, which the results can't alias
    cdef double* destinations[TAIL_BATCH]
    cdef double known[UNLISTED + 1]
    cdef double n, x, found
    cdef uint64_t key
    cdef Py_ssize_t first = start, unlisted = 0
    cdef int count, k
    memset(known, 0, sizeof(known))
    while start < stop and 4 * unlisted <= 3 * (start - first):
        count = 0
        while start < stop and count < TAIL_BATCH:
            n, x = count_at(&job.first, start), count_at(&job.second, start)
            found = known[key_of(n, x)]
            rows.n[count], rows.x[count] = n, x
            destinations[count] = real_address(&job.out, start)
            real_address(&job.out, start)[0] = found
            count += to_bits(found) == 0
            start += 1
        finish_rows(shared, rows, count, outcome)
        for k in range(count):
            key = key_of(rows.n[k], rows.x[k])
            known[key] = destinations[k][0] = rows.tail[k]
            unlisted += key == UNLISTED
        known[UNLISTED] = 0
    return start


cdef inline Outcome run_tail_range(
    const Job* job, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef Outcome outcome = Outcome(False, 0)
    cdef TailRows batch
    cdef TailRows* rows = &batch
    cdef Column out = job.out
    cdef int count = <int>min(stop - start, <Py_ssize_t>TAIL_BATCH), k
    cdef bint varies = job.level.stride or job.prior_a.stride or job.prior_b.stride
    if not varies:
        read_settings(job, start, count, rows)
        if stop - start > TAIL_BATCH:
            start = run_remembering(job, rows, start, stop, &outcome)
    while start < stop:
        count = <int>min(stop - start, <Py_ssize_t>TAIL_BATCH)
        read_column(job.first, start, count, rows.n)
        read_column(job.second, start, count, rows.x)
        if varies:
            read_settings(job, start, count, rows)
        finish_rows(job, rows, count, &outcome)
        for k in range(count):
            real_address(&out, start + k)[0] = rows.tail[k]
        start += count
    return outcome
