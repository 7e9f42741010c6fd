from confest._kernel.doubledouble cimport Wide


cdef int order_needed(double smaller_shape, double z) noexcept nogil
cdef double least_shape(int order, double z) noexcept nogil
cdef void fill_coefficients(Wide z, int order, double* coefficients) noexcept nogil
cdef double central_quantile(double a, double b, Wide z, int order) noexcept nogil
