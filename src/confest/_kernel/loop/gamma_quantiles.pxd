"""Gamma quantiles for a range of a job: from the plan's pieces, or else from the solver."""

from libc.math cimport INFINITY, NAN, isnan
from libc.stdint cimport int64_t, uint64_t

from confest._kernel.loop.beta_quantiles cimport is_packed, packed_reals
from confest._kernel.loop.plan cimport ensure_piece
from confest._kernel.loop.ufunc_job cimport (
    INT64,
    MOST_TRIALS,
    Job,
    Outcome,
    count_at,
    is_positive,
    real_address,
    real_at,
)
from confest._kernel.quantile.gamma_solver cimport unit_gamma_quantile
from confest._kernel.simd.block cimport BLOCK_SIZE, PIECES, WIDEST_VECTOR, GammaBlock, piece_of


cdef inline double quantile_of(
    const Job* job, double shape, double level, Outcome* outcome
) noexcept nogil:
    if not (is_positive(shape) and 0 <= level <= 1):
        outcome.invalid |= not (isnan(shape) or isnan(level))
        return NAN
    outcome.solved += 1
    if job.level_is_upper_tail:
        return unit_gamma_quantile(shape, 1 - level, level).hi
    return unit_gamma_quantile(shape, level, 1 - level).hi


cdef inline double exposure_at(const Job* job, Py_ssize_t index) noexcept nogil:
    cdef double* address = real_address(&job.first, index)
    return <double>(<int64_t*>address)[0] if job.first.storage == INT64 else address[0]


cdef inline double solved_at(const Job* job, Py_ssize_t index, Outcome* outcome) noexcept nogil:
    if job.takes_shapes:
        return quantile_of(job, real_at(&job.first, index), real_at(&job.level, index), outcome)
    cdef double exposure = exposure_at(job, index), events = count_at(&job.second, index)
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
    return quantile_of(job, events + shape, level, outcome) / total


cdef inline void load_gamma_block(
    const Job* job, Py_ssize_t start, int count, bint in_place, GammaBlock* block,
    double inputs[4][BLOCK_SIZE],
) noexcept nogil:
    """With `in_place`, integers are left for the SIMD code to convert."""
    cdef int padded = block.count, k
    block.prior_varies = job.prior_varies or job.takes_shapes
    block.integer_exposures = in_place and is_packed(&job.first, INT64)
    block.integer_events = in_place and is_packed(&job.second, INT64)
    cdef int priors = count if block.prior_varies else 1
    cdef int padded_priors = padded if block.prior_varies else WIDEST_VECTOR
    if job.takes_shapes:  # a prior's shape, with no event in a unit of exposure
        for k in range(padded):
            inputs[0][k], inputs[1][k] = 1, 0
        block.exposures, block.events, block.prior_rates = inputs[0], inputs[1], inputs[1]
        block.prior_shapes = packed_reals(&job.first, start, count, padded, inputs[2])
        return
    if block.integer_exposures:
        block.exposures = <double*>job.first.data + start
    elif job.first.storage == INT64:  # unlike a count, it may be above 2^53
        for k in range(padded):
            inputs[0][k] = exposure_at(job, start + min(k, count - 1))
        block.exposures = inputs[0]
    else:
        block.exposures = packed_reals(&job.first, start, count, padded, inputs[0])
    if block.integer_events:
        block.events = <double*>job.second.data + start
    else:
        block.events = packed_reals(&job.second, start, count, padded, inputs[1])
    block.prior_shapes = packed_reals(&job.prior_a, start, priors, padded_priors, inputs[2])
    block.prior_rates = packed_reals(&job.prior_b, start, priors, padded_priors, inputs[3])


cdef inline void run_gamma_block(
    const Job* job, Py_ssize_t start, int count, Outcome* outcome
) noexcept nogil:
    cdef GammaBlock block
    cdef double inputs[4][BLOCK_SIZE]
    cdef double results[BLOCK_SIZE]
    cdef int lanes = job.cache.path.lanes, padded = (count + lanes - 1) & -lanes, k
    block.count = padded
    load_gamma_block(job, start, count, count == padded, &block, inputs)
    cdef bint direct = job.out.stride == 8 and count == padded and not job.out_overlaps_input
    cdef double* out = <double*>job.out.data + start if direct else <double*>results
    cdef bint finished = job.cache.path.evaluate_pieces(&job.plan.pieces, &block, out)
    if not finished and (block.integer_exposures or block.integer_events):  # one may be huge
        load_gamma_block(job, start, count, False, &block, inputs)
        finished = job.cache.path.evaluate_pieces(&job.plan.pieces, &block, out)
    cdef bint pieces_are_new = False
    for k in range(0 if finished else count):
        if isnan(out[k]) and <uint64_t>piece_of(block.shapes[k]) < <uint64_t>PIECES:
            pieces_are_new |= ensure_piece(job.plan, piece_of(block.shapes[k]))
    if pieces_are_new:
        finished = job.cache.path.evaluate_pieces(&job.plan.pieces, &block, out)
    for k in range(0 if finished and not job.level_has_gaps else count):
        if isnan(out[k]) or isnan(real_at(&job.level, start + k)):
            out[k] = solved_at(job, start + k, outcome)
    for k in range(0 if direct else count):
        real_address(&job.out, start + k)[0] = out[k]


cdef inline Outcome run_gamma_range(
    const Job* job, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef Outcome outcome = Outcome(False, 0)
    cdef Py_ssize_t index
    if not job.plan:
        for index in range(start, stop):
            real_address(&job.out, index)[0] = solved_at(job, index, &outcome)
        return outcome
    while start < stop:
        run_gamma_block(job, start, <int>min(stop - start, <Py_ssize_t>BLOCK_SIZE), &outcome)
        start += BLOCK_SIZE
    return outcome
