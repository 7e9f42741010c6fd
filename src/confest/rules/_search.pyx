# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
# cython: cdivision=True, auto_pickle=False
"""Branch and bound for the best rules.

Items are numbered by rank, commonest first. An antecedent grows only by commoner items, so each
is met once, and the baskets that hold it shrink as fast as they can. Rules that are kept hold
labels instead, which are the items' positions in label order.

The parts are included, not imported, so that the hot calls between them are inlined.
"""

cimport cython
from cpython.pythread cimport (
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_release_lock,
    PyThread_type_lock,
)
from libc.math cimport fabs
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport calloc, free, malloc, qsort
from libc.string cimport memcmp, memcpy, memmove

from confest._core cimport betainccinv_of

import numpy as np

cdef enum:
    LONGEST = 16

LONGEST_ANTECEDENT = LONGEST

include "_search_problem.pxi"
include "_search_scores.pxi"
include "_search_subsets.pxi"
include "_search_leaders.pxi"
include "_search_nodes.pxi"
include "_search_walk.pxi"
