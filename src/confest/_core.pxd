"""The ufuncs' own bits, for the other extension modules."""

cdef double lower_bound_of(double n, double x, double alpha) noexcept nogil
cdef double betainccinv_of(double a, double b, double p) noexcept nogil
cdef double bound_of(
    double n, double x, double alpha, double a, double b, bint lower
) noexcept nogil

# Contiguous arrays, in the calling thread. With `one_prior`, a and b point to one number each.
# `out` may be one of the inputs. Returns 1 if any element is invalid.
cdef int bounds_of(
    const double* n,
    const double* x,
    double alpha,
    const double* a,
    const double* b,
    bint one_prior,
    double* out,
    Py_ssize_t count,
    bint lower,
) noexcept nogil

# Likewise for the posterior probability above or below a rate. With `one_rate`, `rate` points to
# one number. With `gamma`, n is an exposure, x counts events, and the prior is a gamma's.
cdef int tails_of(
    const double* n,
    const double* x,
    const double* rate,
    const double* a,
    const double* b,
    bint one_prior,
    bint one_rate,
    double* out,
    Py_ssize_t count,
    bint above,
    bint gamma,
) noexcept nogil
