"""Counts n-grams in linear time, with no hashing or comparison sort.

Visiting the text token by token (every place of one token, then every place of the next) meets
each context's children in sorted order, with repeats adjacent. So each order takes one pass to
size the contexts and one to fill them.
"""

from libc.stdint cimport int32_t

from confest.ngram._shared cimport ABSENT, END, START, Tally, stop_on_interrupt


cdef struct Cursor:
    int32_t token  # that of the context's latest child
    int32_t children


cdef struct Text:
    # The trie grows one length, or level, at a time.
    Py_ssize_t size
    int32_t codes
    const int32_t* group_end  # the places of token t are group_end[t - 1] to group_end[t]
    int32_t* places  # positions in the text, grouped by token
    # The latest level's node that ends at each place, and the one that ends just before it.
    int32_t* node
    int32_t* context
    int32_t* rank  # which child of that context stands at each place
    int32_t begin  # the latest level's nodes
    int32_t end


cdef struct Trie:
    # The arrays of Tallies; see _trie.py.
    const int32_t* first_child
    int32_t* token
    Tally* tallies


cdef inline int group_places(Text text, const int32_t* stream, int32_t* vacant) except -1 nogil:
    """`vacant` begins as the start of each token's group."""
    cdef Py_ssize_t position
    for position in range(text.size):
        stop_on_interrupt(position)
        text.places[vacant[stream[position]]] = <int32_t>position
        vacant[stream[position]] += 1
    return 0


cdef inline int find_contexts(Text text) except -1 nogil:
    """The only jumps about the text, in bare loops so that their cache misses overlap."""
    cdef int32_t* before = text.rank  # free until rank_children, and one longer than the text
    cdef Py_ssize_t i
    before[0] = ABSENT
    for i in range(text.size):
        stop_on_interrupt(i)
        before[text.places[i] + 1] = text.node[i]
    for i in range(text.size):
        stop_on_interrupt(i)
        text.context[i] = before[text.places[i]]
    return 0


cdef inline int rank_children(Text text, Cursor* cursors) except -1 nogil:
    """Count each context's children, and note which of them stands at each place."""
    cdef int32_t token, context
    cdef Py_ssize_t i
    cdef Cursor* cursor
    for token in range(END, text.codes):
        for i in range(text.group_end[token - 1], text.group_end[token]):
            stop_on_interrupt(i)
            context = text.context[i]
            if context == ABSENT:
                text.rank[i] = ABSENT
                continue
            cursor = &cursors[context - text.begin]
            cursor.children += cursor.token != token
            cursor.token = token
            text.rank[i] = cursor.children - 1
    return 0


cdef inline void place_children(
    Text text, const Cursor* cursors, int32_t* first_child
) noexcept nogil:
    cdef int32_t context
    for context in range(text.begin, text.end):
        first_child[context + 1] = first_child[context] + cursors[context - text.begin].children


cdef inline int fill_level(Text text, Trie trie) except -1 nogil:
    """Write the children that were ranked, and move each place's node on to them."""
    cdef int32_t token, child
    cdef Py_ssize_t i
    for i in range(text.group_end[START]):
        text.node[i] = ABSENT  # no longer n-gram ends in <s>
    for token in range(END, text.codes):
        for i in range(text.group_end[token - 1], text.group_end[token]):
            stop_on_interrupt(i)
            if text.rank[i] == ABSENT:
                text.node[i] = ABSENT
                continue
            child = trie.first_child[text.context[i]] + text.rank[i]
            trie.token[child] = token
            trie.tallies[child].count += 1
            trie.tallies[child].suffix = text.node[i]
            text.node[i] = child
    return 0
