"""Posterior tails for a range of a job, whose level is a rate. Python has checked the counts."""

from libc.math cimport NAN, isnan

from confest._kernel.doubledouble cimport add, exact_sum, wide
from confest._kernel.loop.ufunc_job cimport (
    Job,
    Outcome,
    count_at,
    is_positive,
    real_address,
    real_at,
)
from confest._kernel.tails.accurate_tails cimport Tails, beta_tails, gamma_tails


cdef inline double tail_at(const Job* job, Py_ssize_t index, Outcome* outcome) noexcept nogil:
    cdef double n = count_at(&job.first, index), x = count_at(&job.second, index)
    cdef double a = real_at(&job.prior_a, index), b = real_at(&job.prior_b, index)
    cdef double rate = real_at(&job.level, index)
    cdef Tails tails
    if isnan(n + x + a + b + rate):
        return NAN
    if not (is_positive(a) and (is_positive(b) or job.is_gamma and b == 0)):
        outcome.invalid = True
        return NAN
    if n + b == 0:  # no exposure, and a flat prior
        return NAN
    if job.is_gamma:
        tails = gamma_tails(exact_sum(x, a), exact_sum(n, b), rate)
    else:
        tails = beta_tails(exact_sum(x, a), add(exact_sum(n, -x), wide(b)), rate)
    return tails.upper if job.level_is_upper_tail else tails.lower


cdef inline Outcome run_tail_range(
    const Job* job, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef Outcome outcome = Outcome(False, stop - start)
    cdef Py_ssize_t index
    for index in range(start, stop):
        real_address(&job.out, index)[0] = tail_at(job, index, &outcome)
    return outcome
