"""Lower tails and quantiles of a mean rating on a scale from 0 to 1, given as logits."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport M_SQRT1_2, NAN, erfc, exp, fabs, fmax, fmin, isnan, log, log1p, sqrt
from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memcpy

from confest._families._inversion cimport Rule, exact_tail
from confest._families._roots cimport root
from confest._families._saddlepoint cimport (
    MOST_LEVELS,
    Posterior,
    centre,
    end_weight,
    imbalance,
    normal_score,
    tilt,
    tilted_logit,
)
from confest._kernel.arrays cimport NPY_FLOAT64, data_of, import_array, size_of

import_array()

# The saddlepoint is sound where no one rating matters much, or both ends of the scale have weight.
cdef double SAFE_LEVERAGE = 0.08, SAFE_END_WEIGHT = 0.9
cdef double MOST_LOGIT = 300, MOST_TILT = 600


cdef struct Row:
    Posterior posterior
    Rule rule
    bint weak


cdef inline double normal_tail(double score) noexcept nogil:
    return erfc(score * M_SQRT1_2) / 2


cdef double exact_share(Row* row) noexcept nogil:
    """It rises gradually, as a jump between the methods could let a better rating lower a bound."""
    if not row.weak:
        return 0
    cdef Posterior* p = &row.posterior
    cdef double risk = fmin(p.leverage / SAFE_LEVERAGE, SAFE_END_WEIGHT / end_weight(p))
    return fmax(0, fmin(risk - 1, 1))


cdef double tail(Row* row, double logit) noexcept nogil:
    cdef Posterior* p = &row.posterior
    cdef double height = 1 / (1 + exp(-logit)), depth = 1 / (1 + exp(logit)), found, share
    cdef int k
    if not (height and depth):
        return height
    if fabs(logit) > MOST_LOGIT:
        return tail(row, fmax(-MOST_LOGIT, fmin(logit, MOST_LOGIT)))
    for k in range(p.levels):
        p.gaps[k] = p.heights[k] * depth - p.depths[k] * height
    tilt(p, root(imbalance, p, 0, 0.3, 1e-14, MOST_TILT))
    found = normal_tail(normal_score(p))
    share = exact_share(row)
    if share == 0:
        return found
    if share == 1:  # the saddlepoint may have overflowed
        return exact_tail(p, &row.rule)
    return found + share * (exact_tail(p, &row.rule) - found)


cdef double score_error(void* posterior, double tau) noexcept nogil:
    cdef Posterior* p = <Posterior*>posterior
    tilt(p, tau)
    centre(p)
    return normal_score(p) - p.target


cdef double tail_error(void* row, double logit) noexcept nogil:
    return log(tail(<Row*>row, logit) / (<Row*>row).posterior.target)


cdef double quantile(Row* row, double score) noexcept nogil:
    """The point with as much below it as a normal distribution has above `score`."""
    cdef Posterior* p = &row.posterior
    cdef double second = 0, third = 0, start, bend, slope
    cdef int k
    tilt(p, 0)
    centre(p)
    for k in range(p.levels):
        second += p.shapes[k] * p.gaps[k] * p.gaps[k]
        third += p.shapes[k] * p.gaps[k] * p.gaps[k] * p.gaps[k]
    slope = sqrt(second)
    # The series of r* in τ, inverted to its second term, serves all but the smallest rows.
    start = (score + third / (3 * second * slope)) / slope
    bend = start * (2 * third / (3 * second) - p.gaps[0] - 0.5)
    if fabs(start) < 2 and fabs(bend) < 0.25:
        start, slope = start * (1 + bend), slope / (1 + 2 * bend)
    else:
        start = log1p((score + 0.1) / slope)
        slope = (score + 0.1) / start
    p.target = score
    tilt(p, root(score_error, p, fmin(start, 5), slope, 1e-7, MOST_TILT))
    start = tilted_logit(p)
    if exact_share(row) == 0:
        return start
    p.target = normal_tail(score)
    return root(tail_error, row, fmax(-30, fmin(start, 30)), 3 * slope, 1e-8, MOST_LOGIT)


cdef inline uint64_t hashed(const double* key, int width) noexcept nogil:
    cdef uint64_t found = 0, bits = 0
    cdef int k
    for k in range(width):
        memcpy(&bits, key + k, sizeof(double))
        found = (found ^ bits) * 0x9E3779B97F4A7C15ULL
        found ^= found >> 32
    return (found * 0x9E3779B97F4A7C15ULL) >> 32


def solve(bint quantiles, rows, heights, depths, nodes, weights, memo, out):
    """Each row holds the shapes, whether its prior is weak, and a normal score or else a logit.

    `memo` starts as zeros, and keeps rows that were solved, each followed by its result.
    """
    cdef Row row
    cdef int levels = size_of(heights), width = levels + 2, k
    cdef Py_ssize_t i, size = size_of(out), slots = size_of(memo) // (width + 1)
    if levels > MOST_LEVELS or size_of(depths) != levels or size_of(rows) != size * width:
        raise ValueError("the rows do not match the levels")
    cdef const double* keys = <double*>data_of(rows, NPY_FLOAT64)
    cdef double* kept = <double*>data_of(memo, NPY_FLOAT64)
    cdef double* found = <double*>data_of(out, NPY_FLOAT64)
    cdef const double* key
    cdef double* slot
    cdef double total
    cdef int slow = 0
    row.posterior.levels = levels
    row.posterior.heights = <double*>data_of(heights, NPY_FLOAT64)
    row.posterior.depths = <double*>data_of(depths, NPY_FLOAT64)
    row.rule.size = size_of(nodes)
    row.rule.nodes = <double*>data_of(nodes, NPY_FLOAT64)
    row.rule.weights = <double*>data_of(weights, NPY_FLOAT64)
    with nogil:
        for i in range(size):
            key = keys + i * width
            total = key[levels + 1]
            for k in range(levels):
                total += key[k]
            if isnan(total):
                found[i] = NAN
                continue
            slot = kept + (hashed(key, width) * slots >> 32) * (width + 1)
            if memcmp(slot, key, width * sizeof(double)):
                row.posterior.shapes, row.weak = key, key[levels] != 0
                memcpy(slot, key, width * sizeof(double))
                slot[width] = (
                    quantile(&row, key[levels + 1]) if quantiles else tail(&row, key[levels + 1])
                )
                slow += levels * row.weak
                if slow > 100:  # an exact row of 101 levels can take a good part of a second
                    slow = 0
                    with gil:
                        PyErr_CheckSignals()
            found[i] = slot[width]
