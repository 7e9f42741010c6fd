from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t

# A token's code is the number of its node in the trie; see _trie.py.
cdef enum:
    ABSENT = -1
    ROOT = 0
    START = 1
    END = 2
    UNKNOWN = 3


cdef struct Tally:
    # As large as the probability that will take its place; see Tallies in _trie.py.
    int32_t count
    int32_t suffix


cdef inline int stop_on_interrupt(Py_ssize_t step) except -1 nogil:
    if step & 0xFFFF == 0:
        with gil:
            PyErr_CheckSignals()
    return 0
