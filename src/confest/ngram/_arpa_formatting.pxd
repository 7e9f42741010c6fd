"""Formats the n-grams of a trie as the lines of an ARPA file."""

from libc.math cimport M_LOG10E, log
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

cdef enum:
    # Text is copied in blocks of this size, which may read and write past its end.
    COPY_BLOCK = 32
    # Seven decimals of a logarithm keep a probability to 1.2e-7 of itself, about as a float does.
    DECIMALS = 7
    DECIMAL_UNIT = 10_000_000
    # Two numbers, their separators and the overrun of a copy.
    LINE_EXTRA = 2 * (DECIMALS + 8) + COPY_BLOCK


cdef struct Section:
    # The arrays of a Backoff; see _trie.py. Without weights, `scale` is NULL.
    const int32_t* first_child
    const int32_t* token
    const double* prob
    const double* scale
    # Token t, with a space after it, is spellings[starts[t]:starts[t + 1]].
    const char* spellings
    const int64_t* starts
    # The next n-gram's prefixes, shortest first, and last itself. A prefix may lag behind.
    int32_t* path
    int length
    int32_t end
    char* context  # room to spell the longest prefix


cdef inline char* put_text(char* out, const char* text, Py_ssize_t size) noexcept nogil:
    if size <= COPY_BLOCK:
        memcpy(out, text, COPY_BLOCK)
    else:
        memcpy(out, text, size)
    return out + size


cdef inline char* put_word(char* out, const Section* section, int32_t node) noexcept nogil:
    cdef const int64_t* start = &section.starts[section.token[node]]
    return put_text(out, section.spellings + start[0], start[1] - start[0])


cdef inline uint64_t eight_digits(uint32_t number) noexcept nogil:
    """A number below 10**8 with a digit in each byte, the first digit lowest."""
    # Each step splits every lane in two; the products and shifts divide by 100 and by 10.
    cdef uint64_t lanes = number // 10_000 | <uint64_t>(number % 10_000) << 32
    cdef uint64_t high = (lanes * 10486 >> 20) & 0x0000007F0000007FULL
    lanes = high | (lanes - 100 * high) << 16
    high = (lanes * 103 >> 10) & 0x000F000F000F000FULL
    return high | (lanes - 10 * high) << 8


cdef inline char* put_logarithm(char* out, double value) noexcept nogil:
    """The base-10 logarithm of a finite value, with the customary -99 for that of zero."""
    if not value > 0:
        memcpy(out, b"-99", 3)
        return out + 3
    cdef double units = log(value) * (M_LOG10E * <double>DECIMAL_UNIT)
    cdef uint32_t rounded = <uint32_t>(<int64_t>(abs(units) + 0.5))  # at most 324 whole units
    cdef uint32_t tens = rounded // (10 * DECIMAL_UNIT)
    cdef uint64_t digits = eight_digits(rounded % (10 * DECIMAL_UNIT)) + 0x3030303030303030ULL
    cdef int i
    out[0] = c"-"
    out += units < 0 and rounded > 0
    if tens:
        out[0] = <char>(c"0" + tens // 10)
        out += tens >= 10
        out[0] = <char>(c"0" + tens % 10)
        out += 1
    for i in range(8):
        out[1 + i] = <char>(digits >> 8 * i)
    out[0], out[1] = <char>digits, c"."
    return out + 2 + DECIMALS


cdef inline Py_ssize_t spell_context(const Section* section, int32_t node) noexcept nogil:
    """Bring the path's prefixes up to `node`, spell the longest, and return its size."""
    cdef char* out = section.context
    cdef int level
    for level in range(section.length - 2, -1, -1):
        while section.first_child[section.path[level] + 1] <= node:
            section.path[level] += 1
        node = section.path[level]
    for level in range(section.length - 1):
        out = put_word(out, section, section.path[level])
    return out - section.context


cdef inline bint needs_weight(const Section* section, int32_t node) noexcept nogil:
    """SRILM wants a weight on every prefix, even a weight of 1; pyctcdecode, on every unigram."""
    if section.length == 1 or not section.scale:
        return section.length == 1
    return section.scale[node] != 1 or section.first_child[node] < section.first_child[node + 1]


cdef inline char* put_lines(Section section, char* out, const char* full) noexcept nogil:
    """Write lines until the section ends or `out` passes `full`, and advance the path."""
    cdef int32_t node = section.path[section.length - 1], siblings_end = node
    cdef Py_ssize_t context_size = 0
    while node < section.end and out < full:
        if node == siblings_end and section.length > 1:
            context_size = spell_context(&section, node)
            siblings_end = section.first_child[section.path[section.length - 2] + 1]
        out = put_logarithm(out, min(section.prob[node], 1.0))
        out[0] = c"\t"
        out = put_text(out + 1, section.context, context_size)
        out = put_word(out, &section, node) - 1  # back over its space
        if needs_weight(&section, node):
            out[0] = c"\t"
            out = put_logarithm(out + 1, section.scale[node] if section.scale else 1)
        out[0] = c"\n"
        out += 1
        node += 1
    section.path[section.length - 1] = node
    return out
