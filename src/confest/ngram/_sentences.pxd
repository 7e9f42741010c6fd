"""Scores whole sentences, a block of tokens at a time.

Token by token, each step of a search would wait for memory. But the n-grams of one length depend
only on those one shorter, so all of a block's searches for a length advance together, and their
cache misses overlap. The probabilities are those of `advance`, bit for bit.
"""

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t

from confest.ngram._scoring cimport LONGEST_CONTEXT, Model, ceiling_of
from confest.ngram._shared cimport START, UNKNOWN, stop_on_interrupt


cdef extern from "inline.h":
    void prefetch "PREFETCH"(const void* address) noexcept nogil


cdef enum:
    BLOCK = 256  # a power of two, or `stop_on_interrupt` would seldom look


cdef struct Block:
    # Place 0 repeats the last token of the block before.
    int32_t nodes[LONGEST_CONTEXT + 1][BLOCK + 1]  # the n-grams that end there, shortest first
    int32_t longest[BLOCK + 1]  # the last row of `nodes` that has one
    int32_t growing[BLOCK]  # the places whose n-grams may grow longer
    int32_t searching[BLOCK]  # those of them that have several candidates left
    int32_t candidates[BLOCK + 1]  # how many, by place


cdef struct Totals:
    # By sentence, as in SentenceScores. All but the first are NULL, or all begin as zeros.
    double* log_likelihood
    int64_t* tokens
    int64_t* unknown
    double* known_log_likelihood


cdef inline void narrow(const int32_t* token, Block* block, int32_t* low, int count) noexcept nogil:
    """Binary searches in step, with no branch to mispredict. `low` is each first candidate."""
    cdef Py_ssize_t i, place, first, size, half, unfinished
    while count:
        unfinished = 0
        for i in range(count):
            place = block.searching[i]
            first, size = low[place], block.candidates[place]
            half = size >> 1
            first += half & -<Py_ssize_t>(token[first + half] <= block.nodes[0][place])
            size -= half
            prefetch(&token[first + (size >> 1)])
            low[place], block.candidates[place] = <int32_t>first, <int32_t>size
            block.searching[unfinished] = <int32_t>place
            unfinished += size > 1
        count = <int>unfinished


cdef inline int lengthen(const Model* model, Block* block, int row, int count) noexcept nogil:
    """Fill the next row for `count` growing places, and return how many grew."""
    cdef int32_t* low = block.nodes[row + 1]
    cdef int32_t place, context, size
    cdef int i, with_context = 0, with_children = 0, searching = 0, grown = 0
    cdef bint known
    for i in range(count):
        place = block.growing[i]
        prefetch(&model.first_child[block.nodes[row][place]])
        block.growing[with_context] = place
        with_context += block.longest[place - 1] >= row
    for i in range(with_context):
        place = block.growing[i]
        context = block.nodes[row][place - 1]
        low[place] = model.first_child[context]
        size = block.candidates[place] = model.first_child[context + 1] - low[place]
        prefetch(&model.token[low[place] + (size >> 1)])
        block.growing[with_children] = block.searching[searching] = place
        with_children += size > 0
        searching += size > 1
    narrow(model.token, block, low, searching)
    for i in range(with_children):
        place = block.growing[i]
        known = model.token[low[place]] == block.nodes[0][place]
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
        for row in range(block.longest[place], min(block.longest[place - 1] + 1, last_row)):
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
    const Model* model, const int32_t* tokens, Py_ssize_t size, Totals totals
) except -1 nogil:
    cdef Py_ssize_t done = 0, sentence = -1
    cdef int place, row, count, last_row = longest_context(model)
    cdef double log_p
    cdef Block block
    block.nodes[0][0], block.longest[0] = START, 0
    while done < size:
        stop_on_interrupt(done)
        count = <int>min(size - done, <Py_ssize_t>BLOCK)
        find_ngrams(model, &block, &tokens[done], count, last_row)
        for place in range(1, count + 1):
            if block.nodes[0][place] == START:
                sentence += 1
                totals.log_likelihood[sentence] = 0
                continue
            log_p = log(probability_at(model, &block, place, last_row))
            totals.log_likelihood[sentence] += log_p
            if totals.tokens:
                totals.tokens[sentence] += 1
                if block.nodes[0][place] == UNKNOWN:
                    totals.unknown[sentence] += 1
                else:
                    totals.known_log_likelihood[sentence] += log_p
        block.longest[0] = block.longest[count]
        for row in range(block.longest[0] + 1):
            block.nodes[row][0] = block.nodes[row][count]
        done += count
    return 0
