"""The series for two large shapes: the quantile is (a + w U(z, e, h)) / (a + b)."""

from libc.math cimport isinf, sqrt

from confest._kernel.coefficients cimport (
    CENTRAL_MAX_ORDER,
    CENTRAL_REACH,
    CENTRAL_SERIES,
    CENTRAL_Z_OFFSET,
)
from confest._kernel.doubledouble cimport Wide, add, divide, exact_sum, normalised, scale, wide
from confest._kernel.simd.block cimport CENTRAL_SIZE, CENTRAL_STRIDE


cdef inline int order_needed(double smaller_shape, double z) noexcept nogil:
    """The lowest order that is exact, or CENTRAL_MAX_ORDER + 1 if none is."""
    cdef double reach = (z * z + CENTRAL_Z_OFFSET) / smaller_shape
    cdef int order = 0, k
    for k in range(CENTRAL_MAX_ORDER + 1):
        order += reach > CENTRAL_REACH[k]
    return order


cdef inline double least_shape(int order, double z) noexcept nogil:
    return (z * z + CENTRAL_Z_OFFSET) / CENTRAL_REACH[order]


cdef inline void fill_coefficients(Wide z, int order, double* coefficients) noexcept nogil:
    """The coefficients of U - z.hi in e and h."""
    cdef const double* source = CENTRAL_SERIES
    cdef double square = z.hi * z.hi
    cdef double* row
    cdef int k, j, width
    coefficients[0] = z.lo
    for k in range(1, order + 1):
        row = coefficients + k * CENTRAL_STRIDE
        width = k // 2 + 1
        for j in range(width):
            row[j] = in_z_squared(source + j, width, (k + 3) // 2, square) * (1 if k & 1 else z.hi)
        source += width * ((k + 3) // 2)


cdef inline double in_z_squared(
    const double* falling, int stride, int terms, double square
) noexcept nogil:
    cdef double value = falling[0]
    cdef int k
    for k in range(1, terms):
        value = value * square + falling[k * stride]
    return value


cdef inline Wide central_quantile(double a, double b, Wide z, int order) noexcept nogil:
    cdef Wide total = exact_sum(a, b)
    if isinf(total.hi):
        return wide(0.5 * a / (0.5 * a + 0.5 * b))
    cdef double coefficients[CENTRAL_SIZE]
    cdef double w = sqrt(min(a, b) * (max(a, b) / total.hi))
    cdef double e = (b - a) / total.hi / w, h = 1 / total.hi, rest = 0, in_e
    cdef int k, j
    fill_coefficients(z, order, coefficients)
    for j in range(order // 2, -1, -1):
        in_e = 0
        for k in range(order, 2 * j - 1, -1):
            in_e = in_e * e + coefficients[k * CENTRAL_STRIDE + j]
        rest = rest * h + in_e
    cdef Wide quantile = divide(add(wide(a), scale(exact_sum(z.hi, rest), w)), total)
    return normalised(quantile.hi, quantile.lo)
