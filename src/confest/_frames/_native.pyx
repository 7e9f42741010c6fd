"""Passes over the bytes of Arrow's texts: a number for each different one, and a search.

A look-up waits for memory, so the slots of a whole run of texts are fetched before any is needed.
"""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t, uintptr_t
from libc.stdlib cimport calloc, free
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
    SHORT = 16  # A text of up to this many bytes is held in its slot, which saves a look-up.
    LENGTH_BITS = 5


cdef struct Slot:
    uint64_t head, tail  # A short text's ends; or a long one's address in a chunk, and its length.
    uint32_t mark  # A hash, whose high bits name the first slot to try, above the short length.
    uint32_t taken  # The text's number plus 1, or 0.


cdef struct Table:
    Slot* slots
    int bits  # There are 2 ** bits slots, and at most half are taken.
    int64_t size, missing  # How many numbers are given, and that of a missing text, or -1.
    uint64_t seed


cdef inline uint64_t mixed(uint64_t state, uint64_t word) noexcept nogil:
    state = (state ^ word) * 0x9E3779B97F4A7C15ULL
    return state ^ (state >> 29)


cdef inline void describe(
    Slot* text, const uint8_t* start, int64_t length, uint64_t seed
) noexcept nogil:
    cdef uint64_t head = 0, tail = 0, state = seed
    cdef int64_t at = 0
    if length >= 8:
        while at < length - SHORT:
            memcpy(&head, start + at, 8)
            state = mixed(state, head)
            at += 8
        memcpy(&head, start + at, 8)
        memcpy(&tail, start + length - 8, 8)
    elif length >= 4:
        memcpy(&head, start, 4)
        memcpy(&tail, start + length - 4, 4)
    elif length:
        head, tail = start[0] << 8 | start[length // 2], start[length - 1]
    state = mixed(mixed(mixed(state, head), tail), length)
    text.mark = (state >> (32 + LENGTH_BITS) << LENGTH_BITS) + min(length, <int64_t>SHORT + 1)
    text.head = head if length <= SHORT else <uintptr_t>start
    text.tail = tail if length <= SHORT else length


cdef inline bint are_equal(const Slot* one, const Slot* other) noexcept nogil:
    if one.mark != other.mark or one.tail != other.tail:
        return False
    if one.mark % (1 << LENGTH_BITS) <= SHORT:
        return one.head == other.head
    return not memcmp(<void*><uintptr_t>one.head, <void*><uintptr_t>other.head, one.tail)


cdef inline Slot* slot_for(const Table* table, const Slot* text) noexcept nogil:
    """The one that holds the text, or else the free one where it belongs."""
    cdef uint64_t place = text.mark >> (32 - table.bits)
    while table.slots[place].taken and not are_equal(&table.slots[place], text):
        place = (place + 1) & ((<uint64_t>1 << table.bits) - 1)
    return &table.slots[place]


cdef bint make_room(Table* table) noexcept nogil:
    """For another run of texts. False if there is no memory."""
    cdef Table larger = table[0]
    cdef uint64_t old
    if table.slots and 2 * (table.size + RUN) <= <int64_t>1 << table.bits:
        return True
    larger.bits = table.bits + (2 if table.bits < 18 else 1) if table.slots else 10
    larger.slots = NULL
    if larger.bits <= 32:
        larger.slots = <Slot*>calloc(<uint64_t>1 << larger.bits, sizeof(Slot))
    if larger.slots == NULL:
        return False
    for old in range(<uint64_t>1 << table.bits if table.slots else 0):
        if table.slots[old].taken:
            slot_for(&larger, &table.slots[old])[0] = table.slots[old]
    free(table.slots)
    table[0] = larger
    return True


cdef bint number_chunk(
    Table* table,
    const uint8_t* data,
    const int64_t* offsets,
    const uint8_t* missing,
    int64_t rows,
    int64_t* numbers,
) noexcept nogil:
    cdef Slot texts[RUN]
    cdef Slot* slot
    cdef int64_t first = 0, i, run
    while first < rows:
        if not make_room(table):
            return False
        run = min(<int64_t>RUN, rows - first)
        for i in range(run):
            describe(&texts[i], data + offsets[i], offsets[i + 1] - offsets[i], table.seed)
            slot = &table.slots[texts[i].mark >> (32 - table.bits)]
            prefetch(slot)
            prefetch(slot + 2)
        for i in range(run):
            if missing and missing[first + i]:
                if table.missing < 0:
                    table.missing = table.size
                    table.size += 1
                numbers[first + i] = table.missing
                continue
            slot = slot_for(table, &texts[i])
            if not slot.taken:
                table.size += 1
                slot[0] = texts[i]
                slot.taken = table.size
            numbers[first + i] = slot.taken - 1
        first, offsets = first + run, offsets + run
    return True


def number_texts(list chunks, uint64_t seed):
    """Each row's number, in order of first appearance. The seed changes no result.

    A chunk is (its bytes, the offsets of its texts, which are missing or None).
    """
    cdef Table table = Table(NULL, 0, 0, -1, seed)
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
    return found


def holds_word(text, bytes word):
    """Whether an array of bytes holds a word of small ASCII letters, in any letter case."""
    cdef const uint8_t* data = <uint8_t*>data_of(text, NPY_UINT8)
    cdef const uint8_t* letters = word
    cdef int64_t last = len(word) - 1, places = size_of(text) - last, start = 0, at, k
    cdef uint8_t first = letters[0], final = letters[last], near
    cdef bint found = False
    with nogil:
        while start < places and not found:
            near = 0
            for at in range(start, min(start + 4 * RUN, places)):  # with no branch, so in vectors
                near |= (data[at] | 0x20 == first) & (data[at + last] | 0x20 == final)
            for at in range(start, min(start + 4 * RUN, places) if near else start):
                k = 0
                while k <= last and data[at + k] | 0x20 == letters[k]:
                    k += 1
                found |= k > last
            start += 4 * RUN
    return found
