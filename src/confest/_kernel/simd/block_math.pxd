cdef extern from "simd/block_math.h" nogil:
    double log_of_ratio(double a, double b)
