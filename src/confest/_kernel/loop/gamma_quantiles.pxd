"""Gamma quantiles for a range of a job: from the plan's pieces, or else from the solver."""

from libc.math cimport INFINITY, NAN, isnan
from libc.stdint cimport int64_t, uint64_t

from confest._kernel.loop.plan cimport Plan, serving_piece
from confest._kernel.loop.ufunc_job cimport (
    MOST_TRIALS,
    Job,
    Outcome,
    count_at,
    is_positive,
    real_address,
    real_at,
)
from confest._kernel.quantile.gamma_solver cimport unit_gamma_quantile
from confest._kernel.quantile.pieces cimport PIECES, Piece, piece_of, piece_quantile


cdef enum:
    REMEMBERED = 32


# A steep piece costs an exponential, and small counts under one prior ask for the same few shapes.
cdef struct Recent:
    double shapes[REMEMBERED]
    double quantiles[REMEMBERED]


cdef inline double quantile_of(
    const Job* job, double shape, double level, Recent* recent, Outcome* outcome
) noexcept nogil:
    cdef Plan* plan = job.plan
    cdef int64_t number = piece_of(shape)
    cdef const Piece* piece
    if plan and <uint64_t>number < <uint64_t>PIECES and level == level:
        piece = serving_piece(plan, number)
        if piece and not piece.steep:
            return piece_quantile(piece, shape, plan.logs[0])
        if piece:
            number &= REMEMBERED - 1
            if recent.shapes[number] != shape:
                recent.shapes[number] = shape
                recent.quantiles[number] = piece_quantile(piece, shape, plan.logs[0])
            return recent.quantiles[number]
    if not (is_positive(shape) and 0 <= level <= 1):
        outcome.invalid |= not (isnan(shape) or isnan(level))
        return NAN
    outcome.solved += 1
    if job.level_is_upper_tail:
        return unit_gamma_quantile(shape, 1 - level, level).hi
    return unit_gamma_quantile(shape, level, 1 - level).hi


cdef inline double bound_at(
    const Job* job, Py_ssize_t index, Recent* recent, Outcome* outcome
) noexcept nogil:
    cdef double exposure = real_at(&job.first, index), events = count_at(&job.second, index)
    cdef double shape = real_at(&job.prior_a, index), rate = real_at(&job.prior_b, index)
    cdef double level = real_at(&job.level, index), total = exposure + rate
    if not (
        0 <= events <= MOST_TRIALS and (exposure > 0 or exposure == events == 0)
        and is_positive(shape) and rate >= 0 and total < INFINITY and 0 <= level <= 1
    ):
        outcome.invalid |= not (
            isnan(exposure) or isnan(events) or isnan(shape) or isnan(rate) or isnan(level)
        )
        return NAN
    if total == 0:  # no data and a flat prior: the rate may be anything
        return 0 if (level >= 0.5) == job.level_is_upper_tail else INFINITY
    return quantile_of(job, events + shape, level, recent, outcome) / total


cdef inline Outcome run_gamma_range(
    const Job* shared, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef Job job = shared[0]  # a copy, which the results can't alias
    cdef Outcome outcome = Outcome(False, 0)
    cdef Recent recent
    cdef Py_ssize_t index
    for index in range(REMEMBERED):
        recent.shapes[index] = 0
    if job.takes_shapes:
        for index in range(start, stop):
            real_address(&job.out, index)[0] = quantile_of(
                &job, real_at(&job.first, index), real_at(&job.level, index), &recent, &outcome
            )
    else:
        for index in range(start, stop):
            real_address(&job.out, index)[0] = bound_at(&job, index, &recent, &outcome)
    return outcome
