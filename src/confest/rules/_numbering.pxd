"""Gives each different Python object a number, as a dict would, but for many objects at once.

Looking an object up waits for memory twice: for its slot, and for the object that the slot names.
Here each is fetched for a whole run of objects before any is needed.
"""

from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport Py_EQ, PyObject, PyObject_RichCompareBool
from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.stdlib cimport calloc, free, realloc

from confest.rules._search.hashing cimport scramble


cdef extern from "inline.h":
    void prefetch "PREFETCH"(const void* address) noexcept nogil


cdef enum:
    RUN = 128
    TEXT_OFFSET = 48  # About where a string keeps its letters.


cdef struct Slot:
    PyObject* item  # Borrowed from the list of names, or NULL.
    uint64_t mark  # Its hash, mixed. Items with different hashes have different marks.
    int32_t number


cdef struct Table:
    Slot* slots
    int bits  # There are 2 ** bits slots, and at most half are taken.


cdef struct Numbering:
    # It starts as zeros.
    Table table
    int32_t* numbers  # Of all the items that were looked up.
    int64_t size, capacity
    int n_waiting
    PyObject* waiting[RUN]  # Owned, since an item's own code may take it out of its basket.
    uint64_t marks[RUN]


cdef inline uint64_t home_of(const Table* table, uint64_t mark) noexcept:
    return mark >> (64 - table.bits)


cdef inline uint64_t next_slot(const Table* table, uint64_t place) noexcept:
    return (place + 1) & ((<uint64_t>1 << table.bits) - 1)


cdef inline int make_room(Table* table, Py_ssize_t n_items) except -1:
    cdef Table larger = Table(NULL, table.bits)
    cdef uint64_t old, place
    while <uint64_t>1 << larger.bits < 2 * <uint64_t>n_items:
        larger.bits += 1
    if larger.bits == table.bits:
        return 0
    if larger.bits <= 32:  # So that numbers fit.
        larger.slots = <Slot*>calloc(<uint64_t>1 << larger.bits, sizeof(Slot))
    if larger.slots == NULL:
        raise MemoryError("no room for so many different items")
    for old in range(<uint64_t>1 << table.bits if table.slots else 0):
        if table.slots[old].item:
            place = home_of(&larger, table.slots[old].mark)
            while larger.slots[place].item:
                place = next_slot(&larger, place)
            larger.slots[place] = table.slots[old]
    free(table.slots)
    table[0] = larger
    return 0


cdef inline int32_t number_of(Table* table, list names, item, uint64_t mark) except -1:
    """An item that is new is added to the names, and its number is its place there."""
    cdef uint64_t place = home_of(table, mark)
    cdef Slot* slot = &table.slots[place]
    while slot.item:
        if slot.mark == mark and PyObject_RichCompareBool(<object>slot.item, item, Py_EQ):
            return slot.number
        place = next_slot(table, place)
        slot = &table.slots[place]
    names.append(item)
    slot[0] = Slot(<PyObject*>item, mark, <int32_t>(len(names) - 1))
    return slot.number


cdef inline void release_waiting(Numbering* numbering) noexcept:
    while numbering.n_waiting:
        numbering.n_waiting -= 1
        Py_DECREF(<object>numbering.waiting[numbering.n_waiting])


cdef inline int look_up_waiting(Numbering* numbering, list names) except -1:
    cdef Table* table = &numbering.table
    cdef void* larger
    cdef size_t known
    cdef int i
    if numbering.size + RUN > numbering.capacity:
        larger = realloc(numbering.numbers, 2 * (numbering.size + RUN) * sizeof(int32_t))
        if larger == NULL:
            raise MemoryError("no room for so many baskets")
        numbering.numbers, numbering.capacity = <int32_t*>larger, 2 * (numbering.size + RUN)
    make_room(table, len(names) + RUN)
    for i in range(numbering.n_waiting):
        prefetch(&table.slots[home_of(table, numbering.marks[i])])
    for i in range(numbering.n_waiting):
        known = <size_t>table.slots[home_of(table, numbering.marks[i])].item
        prefetch(<void*>known)
        prefetch(<void*>(known + TEXT_OFFSET))
    for i in range(numbering.n_waiting):
        numbering.numbers[numbering.size + i] = number_of(
            table, names, <object>numbering.waiting[i], numbering.marks[i]
        )
    numbering.size += numbering.n_waiting
    release_waiting(numbering)
    return PyErr_CheckSignals()


cdef inline int add_item(Numbering* numbering, list names, item) except -1:
    """No other code may reach the names, which keep alive what the table points to."""
    cdef uint64_t mixed = scramble(<uint64_t>hash(item))
    Py_INCREF(item)
    numbering.waiting[numbering.n_waiting] = <PyObject*>item
    numbering.marks[numbering.n_waiting] = scramble(mixed ^ (mixed >> 32))
    numbering.n_waiting += 1
    return look_up_waiting(numbering, names) if numbering.n_waiting == RUN else 0


cdef inline void close_numbering(Numbering* numbering) noexcept:
    release_waiting(numbering)
    free(numbering.table.slots)
    free(numbering.numbers)
