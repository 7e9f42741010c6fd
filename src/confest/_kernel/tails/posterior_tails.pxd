"""Posterior tails for a range of a job, whose level is a rate.

A row is looked up, or else joins a batch for the SIMD code; what that declines is found alone.
"""

from libc.math cimport INFINITY, NAN, isnan
from libc.stdint cimport uint64_t
from libc.string cimport memset

from confest._kernel.doubledouble cimport add, exact_sum, to_bits, wide
from confest._kernel.loop.ufunc_job cimport (
    MOST_TRIALS,
    Job,
    Outcome,
    count_at,
    is_positive,
    real_address,
    real_at,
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


cdef struct Waiting:
    TailRows rows
    double* destinations[TAIL_BATCH]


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


cdef inline void finish_waiting(
    const Job* job, Waiting* waiting, int count, Outcome* outcome
) noexcept nogil:
    cdef TailRows* rows = &waiting.rows
    cdef int k
    job.cache.path.evaluate_tails(rows, count, job.level_is_upper_tail, job.is_gamma)
    outcome.solved += count // BATCHED_FOR_A_SOLVE
    for k in range(count):
        if isnan(rows.tail[k]):
            rows.tail[k] = tail_alone(job, rows, k, outcome)
        waiting.destinations[k][0] = rows.tail[k]


cdef inline void read_settings(
    const Job* job, Py_ssize_t index, TailRows* rows, int k
) noexcept nogil:
    rows.rate[k] = real_at(&job.level, index)
    rows.prior_a[k], rows.prior_b[k] = real_at(&job.prior_a, index), real_at(&job.prior_b, index)


cdef inline Outcome run_remembering(
    const Job* shared, Waiting* waiting, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """The table only saves work: an entry is what a batch gave, or 0 until then."""
    cdef Job job = shared[0]  # a copy, which the results can't alias
    cdef Outcome outcome = Outcome(False, 0)
    cdef TailRows* rows = &waiting.rows
    cdef double known[UNLISTED + 1]
    cdef double n, x, found
    cdef int count, k
    memset(known, 0, sizeof(known))
    for k in range(TAIL_BATCH):
        read_settings(&job, start, rows, k)
    while start < stop:
        count = 0
        while start < stop and count < TAIL_BATCH:
            n, x = count_at(&job.first, start), count_at(&job.second, start)
            found = known[key_of(n, x)]
            rows.n[count], rows.x[count] = n, x
            waiting.destinations[count] = real_address(&job.out, start)
            real_address(&job.out, start)[0] = found
            count += to_bits(found) == 0
            start += 1
        finish_waiting(shared, waiting, count, &outcome)
        for k in range(count):
            known[key_of(rows.n[k], rows.x[k])] = rows.tail[k]
        known[UNLISTED] = 0
    return outcome


cdef inline Outcome run_tail_range(
    const Job* shared, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef Job job = shared[0]
    cdef Outcome outcome = Outcome(False, 0)
    cdef Waiting waiting
    cdef int count, k
    if stop - start > TAIL_BATCH and not (
        job.level.stride or job.prior_a.stride or job.prior_b.stride
    ):
        return run_remembering(shared, &waiting, start, stop)
    while start < stop:
        count = <int>min(stop - start, <Py_ssize_t>TAIL_BATCH)
        for k in range(count):
            waiting.rows.n[k] = count_at(&job.first, start + k)
            waiting.rows.x[k] = count_at(&job.second, start + k)
            read_settings(&job, start + k, &waiting.rows, k)
            waiting.destinations[k] = real_address(&job.out, start + k)
        finish_waiting(shared, &waiting, count, &outcome)
        start += count
    return outcome
