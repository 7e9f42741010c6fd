"""Single passes over a large table: for its shortlist, and for its rows' places."""

import numpy as np

from libc.stdint cimport int64_t

from confest._kernel.arrays cimport (
    NPY_FLOAT64,
    NPY_INT64,
    data_of,
    import_array,
    new_vector,
    size_of,
)

import_array()

ctypedef fused Count:
    int64_t
    double


cdef struct Line:
    double slope, offset, fewest
    bint bounded


cdef int64_t screen(
    const Count* sizes, const Count* outcomes, int64_t rows, Line line, int64_t* kept
) noexcept nogil:
    cdef int64_t row, count = 0
    cdef Count n, x, most = <int64_t>1 << 53
    for row in range(rows):
        n, x = sizes[row], outcomes[row]
        if x >= 0 and n < most and (x <= n if line.bounded else n > 0 and x < most):
            if x < max(line.slope * n + line.offset, line.fewest):
                continue
        kept[count] = row
        count += 1
    return count


def rows_above(n, x, double slope, double offset, double fewest, bint bounded):
    """The rows where x reaches `fewest` and a line in n, and any that may be invalid.

    Both arrays are int64, or both float64. If `bounded`, x must not exceed n.
    """
    cdef int64_t rows = min(size_of(n), size_of(x)), count
    cdef bint whole = n.dtype.kind == "i"
    cdef void* sizes = data_of(n, NPY_INT64 if whole else NPY_FLOAT64)
    cdef void* outcomes = data_of(x, NPY_INT64 if whole else NPY_FLOAT64)
    cdef Line line = Line(slope, offset, fewest, bounded)
    found = new_vector(rows, NPY_INT64)
    cdef int64_t* kept = <int64_t*>data_of(found, NPY_INT64)
    with nogil:
        if whole:
            count = screen(<int64_t*>sizes, <int64_t*>outcomes, rows, line, kept)
        else:
            count = screen(<double*>sizes, <double*>outcomes, rows, line, kept)
    return found[:count]


def counts_below(points, values):
    """``values.searchsorted(points)``, where the points are sorted too."""
    cdef const double* point = <double*>data_of(points, NPY_FLOAT64)
    cdef const double* value = <double*>data_of(values, NPY_FLOAT64)
    cdef int64_t size = size_of(points), most = size_of(values), at, below = 0, k, near
    found = new_vector(size, NPY_INT64)
    cdef int64_t* counts = <int64_t*>data_of(found, NPY_INT64)
    with nogil:
        for at in range(size):
            near = 4
            while near == 4 and below + 4 <= most:  # a step at a time would mispredict its branch
                near = 0
                for k in range(4):
                    near += value[below + k] < point[at]
                below += near
            while near == 4 and below < most and value[below] < point[at]:
                below += 1
            counts[at] = below
    return found


def sure_places(drawn, int64_t beyond):
    """The first and last place of each row, in all but `beyond` rounds at either end.

    `drawn` has the shape (rounds, categories, rows of each). A row could take any place of those
    that it ties with.
    """
    cdef const double* draws = <double*>data_of(drawn, NPY_FLOAT64)
    cdef int64_t rounds = drawn.shape[0], categories = drawn.shape[1], size = drawn.shape[2]
    cdef int64_t at, row, other, above, below, rows = categories * size
    cdef const double* rates
    # For each row, the rounds in which it has each number of rows above it, and then below it.
    tallies = np.zeros((2, categories, size, size), np.int64)
    cdef int64_t* tally = <int64_t*>data_of(tallies, NPY_INT64)
    with nogil:
        for at in range(rounds * categories):
            rates = draws + at * size
            for row in range(size):
                above = below = 0
                for other in range(size):
                    above += rates[other] > rates[row]
                    below += rates[other] < rates[row]
                other = at % categories * size + row
                tally[other * size + above] += 1
                tally[(rows + other) * size + below] += 1
    ahead, behind = (tallies.cumsum(-1) <= beyond).sum(-1)
    return np.array([1.0 + ahead, size - behind])
