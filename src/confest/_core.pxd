"""The ufuncs' own bits, one element at a time, for the other extension modules."""

cdef double lower_bound_of(double n, double x, double alpha) noexcept nogil
cdef double betainccinv_of(double a, double b, double p) noexcept nogil
