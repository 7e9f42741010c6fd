from confest._kernel.doubledouble cimport Wide


cdef Wide log_beta(double a, double b) noexcept nogil
cdef Wide log_scaled_beta(double small, double other) noexcept nogil
