cdef extern from "coefficients.h" nogil:
    const double LN2_HI, LN2_LO, SQRT2_HI, SQRT2_LO, HALF_LOG_2PI_HI, HALF_LOG_2PI_LO
    const double HALF_SQRT_PI, TILE_RADIUS
    enum:
        LOG_STEPS
        STIRLING_SERIES_TERMS
        CENTRAL_MAX_ORDER
        CENTRAL_Z_OFFSET
        EDGE_ORDERS
        EDGE_TERMS
        TILE_DEGREE
        TILE_NODES
    const double LOG_TABLE[]
    const double STIRLING_SERIES[]
    const double CENTRAL_REACH[]
    const double CENTRAL_SERIES[]
    const double EDGE_SERIES[]
    const double EDGE_CHEBYSHEV[]
    const double TILE_MANTISSAS[]
    const double TILE_OPEN_SHAPES[]
    const double TILE_VARIABLES[]
    const double TILE_TO_CHEBYSHEV[]
    const double TILE_TO_POWERS[]
