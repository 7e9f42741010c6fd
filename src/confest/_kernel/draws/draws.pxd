from libc.stdint cimport uint64_t

from confest._kernel.arrays cimport NPY_FLOAT64, NPY_INT64, data_of, size_of


cdef extern from "draws/draws.h" nogil:
    ctypedef struct DrawColumn:
        const void* data
        bint is_integer, is_single

    ctypedef struct Draws:
        DrawColumn columns[4]
        bint is_gamma
        uint64_t key, first_position
        const uint64_t* positions
        double* out


cdef inline DrawColumn draw_column(object array, Py_ssize_t count) except *:
    cdef DrawColumn column
    column.is_integer, column.is_single = array.dtype.kind == "i", size_of(array) == 1
    if not (column.is_single or size_of(array) == count):
        raise ValueError("expected one value, or one for each row")
    column.data = data_of(array, NPY_INT64 if column.is_integer else NPY_FLOAT64)
    return column
