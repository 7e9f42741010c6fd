from confest._kernel.coefficients cimport CENTRAL_MAX_ORDER
from confest._kernel.doubledouble cimport Wide


cdef enum:
    # Coefficients are stored by order k, then by the power j of h, at k * CENTRAL_ROW + j.
    CENTRAL_ROW = CENTRAL_MAX_ORDER // 2 + 1
    CENTRAL_SIZE = (CENTRAL_MAX_ORDER + 1) * CENTRAL_ROW


cdef int order_needed(double smaller_shape, double z) noexcept nogil
cdef double least_shape(int order, double z) noexcept nogil
cdef void fill_coefficients(Wide z, int order, double* coefficients) noexcept nogil
cdef double central_quantile(double a, double b, Wide z, int order) noexcept nogil
