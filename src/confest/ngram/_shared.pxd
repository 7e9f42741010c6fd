from cpython.exc cimport PyErr_CheckSignals

# A token's code is the number of its node in the trie; see _trie.py.
cdef enum:
    ABSENT = -1
    ROOT = 0
    START = 1
    END = 2
    UNKNOWN = 3


cdef inline int stop_on_interrupt(Py_ssize_t step) except -1 nogil:
    if step & 0xFFFF == 0:
        with gil:
            PyErr_CheckSignals()
    return 0
