"""Forwards to the kernel, so that outside code binds to none of its private names."""

from confest._core cimport bound_of, bounds_of

__all__ = []  # nothing here is for Python


cdef double lower_bound(double n, double x, double alpha) noexcept nogil:
    return bound_of(n, x, alpha, 1, 1, True)


cdef double lower_bound_with_prior(
    double n, double x, double alpha, double a, double b
) noexcept nogil:
    return bound_of(n, x, alpha, a, b, True)


cdef int lower_bound_array(
    const double* n, const double* x, double alpha, double* out, Py_ssize_t count
) noexcept nogil:
    return lower_bound_array_with_prior(n, x, alpha, 1, 1, out, count)


cdef int lower_bound_array_with_prior(
    const double* n, const double* x, double alpha, double a, double b,
    double* out, Py_ssize_t count,
) noexcept nogil:
    return bounds_of(n, x, alpha, &a, &b, True, out, count, True)


cdef int lower_bound_array_with_row_priors(
    const double* n, const double* x, double alpha, const double* a, const double* b,
    double* out, Py_ssize_t count,
) noexcept nogil:
    return bounds_of(n, x, alpha, a, b, False, out, count, True)


cdef double upper_bound(double n, double x, double alpha) noexcept nogil:
    return bound_of(n, x, alpha, 1, 1, False)


cdef double upper_bound_with_prior(
    double n, double x, double alpha, double a, double b
) noexcept nogil:
    return bound_of(n, x, alpha, a, b, False)


cdef int upper_bound_array(
    const double* n, const double* x, double alpha, double* out, Py_ssize_t count
) noexcept nogil:
    return upper_bound_array_with_prior(n, x, alpha, 1, 1, out, count)


cdef int upper_bound_array_with_prior(
    const double* n, const double* x, double alpha, double a, double b,
    double* out, Py_ssize_t count,
) noexcept nogil:
    return bounds_of(n, x, alpha, &a, &b, True, out, count, False)


cdef int upper_bound_array_with_row_priors(
    const double* n, const double* x, double alpha, const double* a, const double* b,
    double* out, Py_ssize_t count,
) noexcept nogil:
    return bounds_of(n, x, alpha, a, b, False, out, count, False)
