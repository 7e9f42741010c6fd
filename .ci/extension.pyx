# cython: boundscheck=False
"""An outside extension, which knows confest only through its installed `cython_api.pxd`."""

from confest cimport cython_api as api
from confest.cython_api cimport lower_bound, lower_bound_array


def fill(
    const double[::1] n,
    const double[::1] x,
    double alpha,
    const double[::1] a,
    const double[::1] b,
    double[:, ::1] low,
    double[:, ::1] high,
):
    """A row of results for each form of a bound."""
    cdef Py_ssize_t count = len(n), k
    with nogil:
        for k in range(count):
            low[0, k] = lower_bound(n[k], x[k], alpha)
            high[0, k] = api.upper_bound(n[k], x[k], alpha)
            low[1, k] = api.lower_bound_with_prior(n[k], x[k], alpha, a[k], b[k])
            high[1, k] = api.upper_bound_with_prior(n[k], x[k], alpha, a[k], b[k])
        lower_bound_array(&n[0], &x[0], alpha, &low[2, 0], count)
        api.upper_bound_array(&n[0], &x[0], alpha, &high[2, 0], count)
        api.lower_bound_array_with_prior(&n[0], &x[0], alpha, a[0], b[0], &low[3, 0], count)
        api.upper_bound_array_with_prior(&n[0], &x[0], alpha, a[0], b[0], &high[3, 0], count)
        api.lower_bound_array_with_row_priors(&n[0], &x[0], alpha, &a[0], &b[0], &low[4, 0], count)
        api.upper_bound_array_with_row_priors(&n[0], &x[0], alpha, &a[0], &b[0], &high[4, 0], count)
