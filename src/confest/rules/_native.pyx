"""The Python face of the parts in `_search/`. It owns the arrays that they point into."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from confest._kernel.arrays cimport (
    NPY_BOOL,
    NPY_FLOAT64,
    NPY_INT32,
    NPY_INT64,
    data_of,
    import_array,
    size_of,
)
from confest.rules._numbering cimport Numbering, add_item, close_numbering, look_up_waiting
from confest.rules._search.leaders cimport Rule, weed
from confest.rules._search.problem cimport CONFIDENCE, EXCESS, LIFT, LONGEST, Problem
from confest.rules._search.rows cimport Rows
from confest.rules._search.subsets cimport build_bits
from confest.rules._search.team cimport Team, begin_pass, close_team, open_team, read_steps
from confest.rules._search.tidying cimport tidy_row
from confest.rules._search.twins cimport first_equal_row
from confest.rules._search.walk cimport walk_pass
from confest.rules._search.walker cimport Walker, close_walker, open_walker

import numpy as np

import_array()

LONGEST_ANTECEDENT = LONGEST

cdef str NO_ROOM = "the search ran out of memory; use fewer threads"


cdef int32_t* codes_of(array) except NULL:
    return <int32_t*>data_of(array, NPY_INT32)


cdef Rows rows_of(tuple arrays) except *:
    return Rows(<int64_t*>data_of(arrays[0], NPY_INT64), codes_of(arrays[1]))


def number_baskets(baskets, items_of):
    """Each basket's length, the numbers of all their items end to end, and each number's item.

    `items_of(basket, position)` is asked about any basket that is not a plain container.
    """
    cdef Numbering numbering
    cdef list names = [], lengths = []
    cdef int64_t length
    memset(&numbering, 0, sizeof(Numbering))
    try:
        for basket in baskets:
            kind = type(basket)
            if not (kind is list or kind is tuple or kind is set or kind is frozenset):
                basket = items_of(basket, len(lengths))
            length = 0
            try:
                for item in basket:
                    add_item(&numbering, names, item)
                    length += 1
            except TypeError as error:
                raise TypeError(
                    f"basket {len(lengths)} holds something that can't be an item ({error}); "
                    "use text, numbers or tuples"
                ) from error
            lengths.append(length)
            if length == 0:
                PyErr_CheckSignals()
        look_up_waiting(&numbering, names)
        numbers = np.empty(numbering.size, "int32")
        memcpy(codes_of(numbers), numbering.numbers, numbering.size * sizeof(int32_t))
    finally:
        close_numbering(&numbering)
    return np.fromiter(lengths, "int64", len(lengths)), numbers, names


def tidy_rows(starts, entries, renamed):
    """The rows with each entry renamed, in order, without repeats and without negative names."""
    cdef Rows rows = rows_of((starts, entries))
    cdef const int32_t* names = codes_of(renamed)
    cdef Py_ssize_t row, n_rows = size_of(starts) - 1
    new_starts, new_entries = np.zeros(n_rows + 1, "int64"), np.empty(size_of(entries), "int32")
    cdef int64_t* ends = <int64_t*>data_of(new_starts, NPY_INT64) + 1
    cdef int32_t* tidy = codes_of(new_entries)
    with nogil:
        for row in range(n_rows):
            ends[row] = ends[row - 1] + tidy_row(rows, row, names, tidy + ends[row - 1])
    return new_starts, new_entries[: ends[n_rows - 1]]


def first_equal_rows(starts, entries):
    """For each row, the first row with the same entries."""
    cdef Rows rows = rows_of((starts, entries))
    cdef Py_ssize_t row, n_rows = size_of(starts) - 1
    cdef uint64_t n_slots = 1
    while n_slots <= 2 * <uint64_t>n_rows:
        n_slots *= 2
    table, result = np.full(n_slots, -1, "int32"), np.empty(n_rows, "int32")
    cdef int32_t* slots = codes_of(table)
    cdef int32_t* first = codes_of(result)
    with nogil:
        for row in range(n_rows):
            first[row] = first_equal_row(rows, <int32_t>row, slots, n_slots)
    return result


cdef class Search:
    """A problem, whose fields `problem.pxd` explains, and the best rules found for it so far."""

    cdef tuple arrays
    cdef Problem problem
    cdef Team team

    def __cinit__(
        self, *, tuple holders, tuple distinct_holders, tuple baskets, repeats, labels,
        twins_before, allowed, wanted, group_of, group_counts, first_order, int32_t n_baskets,
        str by, double alpha, bint keep_redundant, int64_t top, int max_antecedent,
    ):
        self.arrays = (
            holders, distinct_holders, baskets, repeats, labels, twins_before, allowed, wanted,
            group_of, group_counts, first_order,
        )
        cdef Problem* problem = &self.problem
        problem.n_items, problem.n_baskets = <int32_t>size_of(labels), n_baskets
        problem.holders, problem.baskets = rows_of(holders), rows_of(baskets)
        problem.distinct_holders = rows_of(distinct_holders)
        problem.repeats, problem.labels = codes_of(repeats), codes_of(labels)
        problem.twins_before, problem.group_of = codes_of(twins_before), codes_of(group_of)
        problem.allowed = <uint8_t*>data_of(allowed, NPY_BOOL)
        problem.wanted = <uint8_t*>data_of(wanted, NPY_BOOL)
        problem.n_groups = <int32_t>size_of(group_counts)
        problem.group_counts, problem.first_order = codes_of(group_counts), codes_of(first_order)
        problem.by = EXCESS if by == "excess" else LIFT if by == "lift" else CONFIDENCE
        problem.alpha, problem.keep_redundant = alpha, keep_redundant
        # No score is this low. But a rule with no excess is redundant.
        problem.first_bar = 0 if problem.by == EXCESS and not keep_redundant else -1.0 - n_baskets
        problem.max_antecedent = max_antecedent
        if not build_bits(problem):
            raise MemoryError("no room for an index of the baskets")
        if not open_team(&self.team, problem, top):
            raise MemoryError("no room for so many rules; lower top")

    def __dealloc__(self):
        free(self.problem.bits)
        close_team(&self.team)

    def begin(self, int length):
        """Prepare the pass for antecedents of this length, while no thread is walking."""
        begin_pass(&self.team, length)

    def stop(self):
        self.team.stopped = True

    def steps_done(self):
        """The baskets of the items that this pass has taken up."""
        with nogil:
            steps = read_steps(&self.team)
        return steps

    def rules(self):
        """Antecedents padded with -1, consequents, n, x and scores, in no particular order."""
        weed(&self.team.leaders)
        cdef int64_t i, size = self.team.leaders.size
        cdef int width = self.problem.max_antecedent
        columns = [np.full((size, width), -1, "int32")]
        for dtype in ("int32", "int64", "int64", "float64"):
            columns.append(np.empty(size, dtype))
        cdef int32_t* antecedents = codes_of(columns[0])
        cdef int32_t* consequents = codes_of(columns[1])
        cdef int64_t* n = <int64_t*>data_of(columns[2], NPY_INT64)
        cdef int64_t* x = <int64_t*>data_of(columns[3], NPY_INT64)
        cdef double* scores = <double*>data_of(columns[4], NPY_FLOAT64)
        cdef const Rule* rule
        cdef int k
        for i in range(size):
            rule = &self.team.leaders.rules[i]
            for k in range(rule.length):
                antecedents[i * width + k] = rule.antecedent[k]
            consequents[i], scores[i] = rule.consequent, rule.tally.score
            n[i], x[i] = rule.tally.n, rule.tally.x
        return tuple(columns)


cdef class Worker:
    """One thread's share of a search. Its caches last from pass to pass."""

    cdef Search search  # Keeps alive what the walker points to.
    cdef Walker walker

    def __cinit__(self, Search search not None):
        self.search = search
        if not open_walker(&self.walker, &search.problem, &search.team):
            raise MemoryError(NO_ROOM)

    def __dealloc__(self):
        close_walker(&self.walker)

    def walk(self):
        """Work until the pass ends, and return the length of the longest antecedent met so far."""
        with nogil:
            walk_pass(&self.walker)
        if self.walker.out_of_memory:
            raise MemoryError(NO_ROOM)
        return self.walker.longest_reached
