"""What a row of a comparison means: (n_a, x_a, n_b, x_b, a, b), checked already, or NaN."""

from libc.math cimport NAN, isnan

from confest._kernel.compare.difference cimport low_end
from confest._kernel.compare.exceedance cimport exceedance
from confest._kernel.compare.rough_tails cimport beta_of
from confest._kernel.doubledouble cimport Wide, add, exact_sum, wide


cdef enum:
    COMPARISON_INPUTS = 6


cdef inline double compare_row(const double* row, bint has_tail) noexcept nogil:
    """The probability that B is above A; or, with a tail after the row, that quantile of B - A."""
    cdef int k
    for k in range(COMPARISON_INPUTS + has_tail):
        if isnan(row[k]):
            return NAN
    cdef Wide a = exact_sum(row[1], row[4]), b = add(exact_sum(row[0], -row[1]), wide(row[5]))
    cdef Wide c = exact_sum(row[3], row[4]), d = add(exact_sum(row[2], -row[3]), wide(row[5]))
    cdef double above = exceedance(a, b, c, d)
    if not has_tail:
        return above
    return low_end(beta_of(a.hi, b.hi), beta_of(c.hi, d.hi), row[COMPARISON_INPUTS], above)
