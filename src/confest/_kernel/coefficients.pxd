cdef extern from "coefficients.h" nogil:
    const double LN2_HI, LN2_LO, SQRT2_HI, SQRT2_LO, HALF_LOG_2PI_HI, HALF_LOG_2PI_LO
    const double HALF_SQRT_PI, NORMAL_MIDDLE
    enum:
        LOG_STEPS
        STIRLING_PIECES
        STIRLING_TERMS
        STIRLING_SERIES_TERMS
        LOG_GAMMA_TERMS
        NORMAL_TERMS
        CENTRAL_MAX_ORDER
        CENTRAL_Z_OFFSET
        EDGE_ORDERS
        EDGE_TERMS
    const double LOG_TABLE[]
    const double STIRLING_FIT[]
    const double STIRLING_SERIES[]
    const double LOG_GAMMA_FIT[]
    const double NORMAL_FIT[]
    const double CENTRAL_REACH[]
    const double CENTRAL_SERIES[]
    const double EDGE_SERIES[]
    const double EDGE_CHEBYSHEV[]


cdef inline double polynomial(const double* falling, int terms, double x) noexcept nogil:
    cdef double value = falling[0]
    cdef int k
    for k in range(1, terms):
        value = value * x + falling[k]
    return value
