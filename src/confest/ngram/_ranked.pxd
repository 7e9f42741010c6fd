"""Lists of probabilities in ascending order, with running sums for any threshold."""

from libc.math cimport log
from libc.stdlib cimport qsort


cdef struct Hinge:
    double value
    double slope  # how fast the value falls as the argument's log rises


cdef struct Ranked:
    # One of a list of probabilities in ascending order.
    double log_p
    double log_sum  # of this one and those after it
    double mass  # of this one and those before it


cdef inline int by_mass(const void* left, const void* right) noexcept nogil:
    cdef double a = (<const Ranked*>left).mass, b = (<const Ranked*>right).mass
    return (a > b) - (a < b)


cdef inline void rank(Ranked* row, Py_ssize_t size) noexcept nogil:
    """Complete a list of which each `mass` holds one probability."""
    cdef Py_ssize_t i
    cdef double mass = 0, log_sum = 0
    if size > 1:
        qsort(row, size, sizeof(Ranked), by_mass)
    for i in range(size):
        row[i].log_p = log(row[i].mass)
        mass += row[i].mass
        row[i].mass = mass
    for i in range(size - 1, -1, -1):
        log_sum += row[i].log_p
        row[i].log_sum = log_sum


cdef inline Py_ssize_t count_below(const Ranked* row, Py_ssize_t size, double log_t) noexcept nogil:
    cdef Py_ssize_t low = 0, half
    if row[size - 1].log_p <= log_t:
        return size
    while size > 1:
        half = size >> 1
        low += half if row[low + half - 1].log_p <= log_t else 0
        size -= half
    return low


cdef inline void add_overshoot(
    Hinge* total, double sign, const Ranked* row, Py_ssize_t size, double log_t
) noexcept nogil:
    cdef Py_ssize_t below = count_below(row, size, log_t)
    if below < size:
        total.value += sign * (row[below].log_sum - (size - below) * log_t)
        total.slope += sign * (size - below)


cdef inline double row_mass(const Ranked* row, Py_ssize_t size, double t) noexcept nogil:
    cdef Py_ssize_t below = count_below(row, size, log(t))
    return (row[below - 1].mass if below else 0) + (size - below) * t
