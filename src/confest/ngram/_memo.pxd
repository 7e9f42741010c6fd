"""Remembers the codes of short words, to spare a text most of its visits to the dict.

A dict hashes each new string with SipHash, then follows four pointers. A slot here holds the
letters themselves. Words that share a slot just displace each other.

Threads share a model's slots. That is safe under the GIL, as long as no Python code runs between
checking or filling a slot and reading its code. On free-threaded Python, each call has its own.
"""

from libc.stdint cimport int32_t, uint32_t, uint64_t


cdef extern from "Python.h":
    Py_ssize_t PyUnicode_GetLength(object) except -1
    Py_UCS4* PyUnicode_AsUCS4(object, Py_UCS4*, Py_ssize_t, int) except NULL


cdef extern from *:
    const bint FREE_THREADED "CYTHON_COMPILING_IN_CPYTHON_FREETHREADING"


cdef enum:
    MEMO_BITS = 15
    MEMO_AFTER = 4096  # tokens of a text or words of a model; fewer would not repay the slots
    MOST_LETTERS = 11


cdef struct Memo:
    uint64_t head  # eight letters
    uint32_t tail  # the length plus one, so that no word looks like an empty slot, and three more
    int32_t code


cdef inline bint pack(const Py_UCS4* letters, Py_ssize_t length, Memo* memo) noexcept:
    """Write a word into `memo`, and return whether it fits: it must be short, and Latin-1.

    MOST_LETTERS are read, and those past the word's end are ignored.
    """
    cdef uint32_t letter, bits = 0
    cdef int i
    if length > MOST_LETTERS:
        return False
    memo.head, memo.tail = 0, <uint32_t>length + 1
    for i in range(MOST_LETTERS):
        letter = <uint32_t>letters[i] & -<uint32_t>(i < length)
        bits |= letter
        if i < 8:
            memo.head |= <uint64_t>letter << 8 * i
        else:
            memo.tail |= letter << 8 * (i - 7)
    return bits < 256


cdef inline int spell(word, Memo* memo) except -1:
    """`pack` for a string."""
    cdef Py_UCS4 letters[MOST_LETTERS]
    cdef Py_ssize_t i, length = PyUnicode_GetLength(word)
    if length > MOST_LETTERS:
        return False
    for i in range(MOST_LETTERS):
        letters[i] = 0
    PyUnicode_AsUCS4(word, letters, MOST_LETTERS, False)
    return pack(letters, length, memo)


cdef inline bint holds(const Memo* slot, const Memo* memo) noexcept:
    return slot.head == memo.head and slot.tail == memo.tail


cdef inline Memo* slot_for(Memo* slots, const Memo* memo) noexcept:
    cdef uint64_t golden = 0x9E3779B97F4A7C15ULL  # 2 ** 64 over the golden ratio
    return &slots[((memo.head * golden + memo.tail) * golden) >> (64 - MEMO_BITS)]
