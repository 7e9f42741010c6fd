"""The bounds of `confest.lower_bound` and `upper_bound`, bit for bit, for other compiled code.

These names and signatures are kept from release to release. Invalid or missing input gives NaN.
The array functions read and write `count` contiguous doubles in the calling thread, and return 1
if any element was invalid, or else 0. `out` may be one of the inputs, but not a part of one.
"""

cdef double lower_bound(double n, double x, double alpha) noexcept nogil
cdef double lower_bound_with_prior(
    double n, double x, double alpha, double a, double b
) noexcept nogil
cdef int lower_bound_array(
    const double* n, const double* x, double alpha, double* out, Py_ssize_t count
) noexcept nogil
cdef int lower_bound_array_with_prior(
    const double* n, const double* x, double alpha, double a, double b,
    double* out, Py_ssize_t count,
) noexcept nogil
cdef int lower_bound_array_with_row_priors(
    const double* n, const double* x, double alpha, const double* a, const double* b,
    double* out, Py_ssize_t count,
) noexcept nogil

cdef double upper_bound(double n, double x, double alpha) noexcept nogil
cdef double upper_bound_with_prior(
    double n, double x, double alpha, double a, double b
) noexcept nogil
cdef int upper_bound_array(
    const double* n, const double* x, double alpha, double* out, Py_ssize_t count
) noexcept nogil
cdef int upper_bound_array_with_prior(
    const double* n, const double* x, double alpha, double a, double b,
    double* out, Py_ssize_t count,
) noexcept nogil
cdef int upper_bound_array_with_row_priors(
    const double* n, const double* x, double alpha, const double* a, const double* b,
    double* out, Py_ssize_t count,
) noexcept nogil
