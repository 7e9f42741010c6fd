from confest._kernel.doubledouble cimport Wide


cdef double beta_quantile(double a, double b, double p, double q) noexcept nogil
cdef Wide gamma_quantile(double a, double p, double q) noexcept nogil
