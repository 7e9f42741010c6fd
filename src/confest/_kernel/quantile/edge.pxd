"""The series for one small shape and one large, as a polynomial for the SIMD code.

With m = small - 1 and N = large + m/2, the quantile is 1 - exp(-T/N), where T is a series in 1/N^2
that starts at the gamma quantile g. This expands it in v = 1/N, as v P(v), and shortens P to the
polynomial that agrees with it at Chebyshev's nodes over the range of v.
"""

from libc.math cimport ceil, fabs

from confest._kernel.coefficients cimport (
    EDGE_CHEBYSHEV,
    EDGE_ORDERS,
    EDGE_SERIES,
    EDGE_TERMS,
)
from confest._kernel.doubledouble cimport Wide, polynomial
from confest._kernel.quantile.solver cimport gamma_quantile
from confest._kernel.simd.block cimport EDGE_LEAST_LARGE, EDGE_RATIO, EDGE_ROW_SIZE


cdef enum:
    LONG_TERMS = 2 * EDGE_ORDERS + 2

cdef extern from * nogil:
    const double TOLERANCE "0x1p-53"
    # A gamma quantile is found 2^200 times too small, so below this it may have underflowed.
    const double LEAST_GAMMA_QUANTILE "1e-200"


cdef inline double edge_margin(double z) noexcept nogil:
    """A far tail has a larger g, which needs a larger N."""
    return ceil(6 + 2.5 * z * z)


cdef inline bint fill_row(
    double small, double p, double q, double margin, double* row
) noexcept nogil:
    """Write P's rising coefficients, the first in two parts; or say that the series fails."""
    if not 0 < small < EDGE_LEAST_LARGE:
        return False
    cdef Wide g = gamma_quantile(small, p, q)
    cdef double least_large = min(EDGE_RATIO * small + margin, <double>EDGE_LEAST_LARGE)
    cdef double m = small - 1, widest = 1 / (least_large + 0.5 * m), power = 1, total
    # Both are series in u = v / widest, which runs over (0, 1], relative to their first terms.
    cdef double t[EDGE_ORDERS + 1]
    cdef double series[LONG_TERMS]
    cdef const double* source = EDGE_SERIES
    cdef int k, i
    t[0] = 1
    for k in range(1, EDGE_ORDERS + 1):
        total = 0
        for i in range(2, 2 * k + 2):
            total = total * g.hi + polynomial(source, i, m)
            source += i
        power *= widest * widest
        t[k] = total * power

    # The quantile f obeys f' = (1 - f) (v T)'.
    for k in range(LONG_TERMS):
        total = 0 if k & 1 else (k + 1) * t[k // 2]
        for i in range((k + 1) // 2):
            total -= (2 * i + 1) * t[i] * series[k - 1 - 2 * i] * g.hi * widest
        series[k] = total / (k + 1)
    cdef double error = fabs(t[EDGE_ORDERS]) + fabs(series[LONG_TERMS - 1])

    series[0] = 0  # kept apart, as g
    for k in range(LONG_TERMS - 1, EDGE_TERMS - 1, -1):
        for i in range(EDGE_TERMS):
            series[k - EDGE_TERMS + i] -= series[k] * EDGE_CHEBYSHEV[i]
        error += fabs(series[k] * EDGE_CHEBYSHEV[0])

    row[0] = g.hi
    power = g.hi
    for k in range(EDGE_ROW_SIZE - 1):
        row[k + 1] = series[k] * power
        power /= widest
    row[1] += g.lo
    # Past about a half, the terms of P and then 1 - v P would cancel.
    return error < TOLERANCE and LEAST_GAMMA_QUANTILE < g.hi < 0.7 / widest
