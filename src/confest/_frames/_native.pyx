"""Gives each different text of an Arrow column a number, several times faster than Arrow does.

A look-up waits for memory, so the slots of a whole run of texts are fetched before any is needed.
"""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcmp, memcpy

from confest._kernel.arrays cimport (
    NPY_BOOL,
    NPY_INT64,
    NPY_UINT8,
    data_of,
    import_array,
    new_vector,
    size_of,
)

import_array()


cdef extern from "inline.h":
    void prefetch "PREFETCH"(const void* address) noexcept nogil


cdef enum:
    RUN = 64


cdef struct Text:
    const uint8_t* start  # Borrowed from a chunk.
    int64_t length


cdef struct Slot:
    uint32_t mark  # The high bits of a hash, whose own high bits name its first slot.
    uint32_t taken  # The text's number plus 1, or 0.


cdef struct Table:
    Slot* slots
    int bits  # There are 2 ** bits slots, and at most half are taken.
    Text* texts
    int64_t size, missing  # How many numbers are given, and that of a missing text, or -1.
    uint64_t seed


cdef inline uint64_t mixed(uint64_t state, uint64_t word) noexcept nogil:
    state = (state ^ word) * 0x9E3779B97F4A7C15ULL
    return state ^ (state >> 29)


cdef inline uint32_t mark_of(Text text, uint64_t seed) noexcept nogil:
    cdef uint64_t state = mixed(seed, text.length), word = 0
    cdef uint32_t half
    cdef int64_t at = 0
    if text.length >= 8:
        while at < text.length - 8:
            memcpy(&word, text.start + at, 8)
            state = mixed(state, word)
            at += 8
        memcpy(&word, text.start + text.length - 8, 8)
    elif text.length >= 4:
        memcpy(&half, text.start, 4)
        word = half
        memcpy(&half, text.start + text.length - 4, 4)
        word = word << 32 | half
    else:
        for at in range(text.length):
            word = word << 8 | text.start[at]
    return mixed(mixed(state, word), seed) >> 32


cdef bint make_room(Table* table) noexcept nogil:
    """For another run of texts. False if there is no memory."""
    cdef int bits = table.bits + 2 if table.slots else 10
    cdef uint64_t old, place, last = (<uint64_t>1 << bits) - 1
    cdef Slot* slots
    cdef void* texts
    if table.slots and 2 * (table.size + RUN) <= <int64_t>1 << table.bits:
        return True
    texts = realloc(table.texts, (last + 1) // 2 * sizeof(Text)) if bits <= 32 else NULL
    if texts == NULL:
        return False
    table.texts, slots = <Text*>texts, <Slot*>calloc(last + 1, sizeof(Slot))
    if slots == NULL:
        return False
    for old in range(<uint64_t>1 << table.bits if table.slots else 0):
        if table.slots[old].taken:
            place = table.slots[old].mark >> (32 - bits)
            while slots[place].taken:
                place = (place + 1) & last
            slots[place] = table.slots[old]
    free(table.slots)
    table.slots, table.bits = slots, bits
    return True


cdef inline int64_t number_of(Table* table, Text text, uint32_t mark) noexcept nogil:
    cdef uint64_t place = mark >> (32 - table.bits)
    cdef Text known
    while table.slots[place].taken:
        if table.slots[place].mark == mark:
            known = table.texts[table.slots[place].taken - 1]
            if known.length == text.length and not memcmp(known.start, text.start, text.length):
                return table.slots[place].taken - 1
        place = (place + 1) & ((<uint64_t>1 << table.bits) - 1)
    table.texts[table.size] = text
    table.size += 1
    table.slots[place] = Slot(mark, <uint32_t>table.size)
    return table.size - 1


cdef bint number_chunk(
    Table* table,
    const uint8_t* data,
    const int64_t* offsets,
    const uint8_t* missing,
    int64_t rows,
    int64_t* numbers,
) noexcept nogil:
    cdef Text texts[RUN]
    cdef uint32_t marks[RUN]
    cdef uint32_t taken
    cdef int64_t first = 0, i, run
    while first < rows:
        if not make_room(table):
            return False
        run = min(<int64_t>RUN, rows - first)
        for i in range(run):
            texts[i] = Text(data + offsets[first + i], offsets[first + i + 1] - offsets[first + i])
            marks[i] = mark_of(texts[i], table.seed)
            prefetch(&table.slots[marks[i] >> (32 - table.bits)])
        for i in range(run):
            taken = table.slots[marks[i] >> (32 - table.bits)].taken
            prefetch(table.texts[taken - 1].start if taken else data)
        for i in range(run):
            if missing == NULL or not missing[first + i]:
                numbers[first + i] = number_of(table, texts[i], marks[i])
                continue
            if table.missing < 0:
                table.missing = table.size
                table.size += 1
            numbers[first + i] = table.missing
        first += run
    return True


def number_texts(list chunks, uint64_t seed):
    """Each row's number, in order of first appearance. The seed changes no result.

    A chunk is (its bytes, the offsets of its texts, which are missing or None).
    """
    cdef Table table = Table(NULL, 0, NULL, 0, -1, seed)
    found = new_vector(sum([size_of(chunk[1]) - 1 for chunk in chunks]), NPY_INT64)
    cdef int64_t* numbers = <int64_t*>data_of(found, NPY_INT64)
    cdef const uint8_t* data
    cdef const int64_t* offsets
    cdef const uint8_t* missing
    cdef int64_t rows
    cdef bint done
    try:
        for stored, ends, gaps in chunks:
            data, rows = <uint8_t*>data_of(stored, NPY_UINT8), size_of(ends) - 1
            offsets = <int64_t*>data_of(ends, NPY_INT64)
            missing = NULL if gaps is None else <uint8_t*>data_of(gaps, NPY_BOOL)
            with nogil:
                done = number_chunk(&table, data, offsets, missing, rows, numbers)
            if not done:
                raise MemoryError("no room for so many different texts")
            numbers += rows
    finally:
        free(table.slots)
        free(table.texts)
    return found
