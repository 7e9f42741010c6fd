"""Pointers into NumPy arrays. Typed memoryviews would add a megabyte of C to each module.

A module that uses these calls `import_array()` once.
"""

from numpy cimport (
    NPY_BOOL,
    NPY_FLOAT32,
    NPY_FLOAT64,
    NPY_INT32,
    NPY_INT64,
    NPY_INTP,
    NPY_UINT8,
    NPY_UINT32,
    NPY_UINT64,
    import_array,
)


cdef extern from "numpy/arrayobject.h":
    ctypedef struct PyArrayObject
    bint PyArray_Check(object)
    bint PyArray_ISCARRAY_RO(PyArrayObject*)
    bint PyArray_EquivTypenums(int, int)
    int PyArray_TYPE(PyArrayObject*)
    void* PyArray_DATA(PyArrayObject*)
    Py_ssize_t PyArray_SIZE(PyArrayObject*)
    object PyArray_EMPTY(int, const Py_ssize_t*, int, int)


cdef inline void* data_of(object array, int type_number) except NULL:
    """The first element. The caller keeps the array alive, and writes only to arrays it made."""
    cdef PyArrayObject* raw = <PyArrayObject*><void*>array
    if not (
        PyArray_Check(array)
        and PyArray_ISCARRAY_RO(raw)
        and PyArray_EquivTypenums(PyArray_TYPE(raw), type_number)
    ):
        raise TypeError("expected an aligned, contiguous array of another type")
    return PyArray_DATA(raw)


cdef inline Py_ssize_t size_of(object array) except -1:
    if not PyArray_Check(array):
        raise TypeError("expected an array")
    return PyArray_SIZE(<PyArrayObject*><void*>array)


cdef inline object new_vector(Py_ssize_t size, int type_number):
    """As `np.empty`, without the cost of a Python call."""
    return PyArray_EMPTY(1, &size, type_number, False)
