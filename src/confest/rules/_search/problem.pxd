"""The baskets and the settings, which all threads read and none writes."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from confest.rules._search.rows cimport Rows


cdef enum:
    LONGEST = 16  # The most items in an antecedent.


cdef enum Score:
    CONFIDENCE
    LIFT
    EXCESS


cdef struct Problem:
    int32_t n_items, n_baskets
    Rows holders  # For each item, its baskets.
    Rows distinct_holders  # The same, but of equal baskets only the first.
    Rows baskets
    const int32_t* repeats  # For the first of equal baskets, their number.

    # For each item.
    const int32_t* labels
    const int32_t* twins_before
    const uint8_t* allowed  # In an antecedent.
    const uint8_t* wanted  # As a consequent.
    const int32_t* group_of

    const int32_t* first_order  # Of the items in the first pass. Later ones go by rank.

    # Consequents that share a prior score alike. By confidence there is one group.
    int32_t n_groups
    const int32_t* group_counts  # Otherwise, the baskets that hold each of the group's items.

    # The commonest items also have a bit for each basket, where that costs little memory.
    int32_t n_bit_rows
    int64_t words_in_row
    uint64_t* bits

    int max_antecedent
    Score by
    bint keep_redundant
    double alpha
    double first_bar  # A rule must score above this.


cdef inline int32_t count_of(const Problem* problem, int32_t item) noexcept nogil:
    return <int32_t>(problem.holders.starts[item + 1] - problem.holders.starts[item])
