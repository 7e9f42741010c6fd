"""Scores whole sentences, a block of tokens at a time.

Token by token, each step of a search would wait for memory. But the n-grams of one length depend
only on those one shorter, so all of a block's searches for a length advance together, and their
cache misses overlap. The probabilities are those of `advance`, bit for bit.
"""

from libc.math cimport log
from libc.stdint cimport int32_t

from confest.ngram._scoring cimport LONGEST_CONTEXT, Model, ceiling_of
from confest.ngram._shared cimport START, stop_on_interrupt


cdef extern from "inline.h":
    void prefetch "PREFETCH"(const void* address) noexcept nogil


cdef enum:
    BLOCK = 256  # a power of two, or `stop_on_interrupt` would seldom look


cdef struct Search:
    int32_t place
    int32_t token
    int32_t low  # the child, if there is one, is among `size` nodes from here
    int32_t size


cdef struct Block:
    # Place 0 repeats the last token of the block before.
    int32_t nodes[LONGEST_CONTEXT + 1][BLOCK + 1]  # the n-grams that end there, shortest first
    int32_t longest[BLOCK + 1]  # the last row of `nodes` that has one
    # The places whose n-grams may grow longer, and a search for each.
    int32_t growing[BLOCK]
    Search searches[BLOCK]
    int32_t found[BLOCK + 1]  # by place


cdef inline void narrow(const Model* model, Block* block, int count) noexcept nogil:
    """Binary searches in step, with no branch to mispredict. Each ends at its place's `found`."""
    cdef Search search
    cdef int32_t half
    cdef int i, unfinished
    while count:
        unfinished = 0
        for i in range(count):
            search = block.searches[i]
            half = search.size >> 1
            search.low += half & -<int32_t>(model.token[search.low + half] <= search.token)
            search.size -= half
            block.found[search.place] = search.low
            block.searches[unfinished] = search
            unfinished += search.size > 1
        count = unfinished


cdef inline int lengthen(const Model* model, Block* block, int row, int count) noexcept nogil:
    """Fill the next row for `count` growing places, and return how many grew."""
    cdef int32_t place, context, low, size, node
    cdef int i, searched = 0, grown = 0
    cdef bint known
    for i in range(count):
        place = block.growing[i]
        block.growing[searched] = place
        searched += block.longest[place - 1] >= row
    count, searched = searched, 0
    for i in range(count):
        place = block.growing[i]
        context = block.nodes[row][place - 1]
        low = model.first_child[context]
        size = model.first_child[context + 1] - low
        block.growing[searched] = place
        block.searches[searched] = Search(place, block.nodes[0][place], low, size)
        searched += size > 0
    narrow(model, block, searched)
    for i in range(searched):
        place = block.growing[i]
        node = block.found[place]
        known = model.token[node] == block.nodes[0][place]
        block.nodes[row + 1][place] = node
        block.longest[place] += known
        block.growing[grown] = place
        grown += known
    return grown


cdef inline void find_ngrams(
    const Model* model, Block* block, const int32_t* tokens, int size, int last_row
) noexcept nogil:
    cdef int place, row, count = 0
    for place in range(1, size + 1):
        block.nodes[0][place], block.longest[place] = tokens[place - 1], 0
        block.growing[count] = place
        count += tokens[place - 1] != START
    for row in range(last_row):
        count = lengthen(model, block, row, count)
    for place in range(1, size + 1):
        prefetch(&model.prob[block.nodes[block.longest[place]][place]])
        row = min(block.longest[place - 1], last_row - 1)
        if row >= block.longest[place]:
            prefetch(&model.scale[block.nodes[row][place - 1]])


cdef inline double probability_at(
    const Model* model, const Block* block, int place, int last_row
) noexcept nogil:
    cdef double p = model.prob[block.nodes[block.longest[place]][place]]
    cdef int32_t context
    cdef int row
    for row in range(block.longest[place], min(block.longest[place - 1] + 1, last_row)):
        context = block.nodes[row][place - 1]
        p = min(model.scale[context] * p, ceiling_of(model, context))
    return p


cdef inline int longest_context(const Model* model) noexcept nogil:
    cdef int32_t level_start = START
    cdef int length = 0
    while level_start < model.contexts and length < LONGEST_CONTEXT:
        level_start = model.first_child[level_start]
        length += 1
    return length


cdef inline int add_log_likelihoods(
    const Model* model, const int32_t* tokens, Py_ssize_t size, double* totals
) except -1 nogil:
    cdef Py_ssize_t done = 0, sentence = -1
    cdef int place, row, count, last_row = longest_context(model)
    cdef Block block
    block.nodes[0][0], block.longest[0] = START, 0
    while done < size:
        stop_on_interrupt(done)
        count = <int>min(size - done, <Py_ssize_t>BLOCK)
        find_ngrams(model, &block, &tokens[done], count, last_row)
        for place in range(1, count + 1):
            if block.nodes[0][place] == START:
                sentence += 1
            else:
                totals[sentence] += log(probability_at(model, &block, place, last_row))
        block.longest[0] = block.longest[count]
        for row in range(block.longest[0] + 1):
            block.nodes[row][0] = block.nodes[row][count]
        done += count
    return 0
