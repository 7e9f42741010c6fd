cdef bint fill_row(double small, double p, double q, double* row) noexcept nogil
