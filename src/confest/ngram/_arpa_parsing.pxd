"""Parses the n-gram lines of an ARPA file. The text always ends in a line feed."""

from cpython.exc cimport PyErr_Clear
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp

from confest.ngram._scoring cimport LONGEST_CONTEXT
from confest.ngram._sentences cimport prefetch


cdef extern from "Python.h":
    # Declared as not raising, so that the caller can clear the error.
    double PyOS_string_to_double(const char* text, char** end, void* overflow_error)


cdef enum:
    # With no more digits, a decimal is the quotient of two exact doubles.
    EXACT_DIGITS = 15
    OVERREAD = 8  # the bytes that must follow a text, since words are read eight at a time


cdef struct Word:
    const char* text
    Py_ssize_t size
    uint64_t key


cdef struct Slot:
    uint64_t key
    int32_t code  # 0 where the slot is vacant


cdef struct Lexicon:
    # Token t, with a space after it, is spellings[starts[t]:starts[t + 1]].
    const char* spellings
    const int64_t* starts
    Slot* slots  # a hash table
    uint64_t slot_count


cdef struct Rows:
    int length
    Py_ssize_t count
    Py_ssize_t capacity
    int32_t* tokens  # `length` columns, each of `capacity` codes
    double* log_prob
    double* log_scale
    int64_t* line  # the number of each row's line


cdef inline bint is_blank(char letter) noexcept:
    return letter == c" " or letter == c"\t" or letter == c"\r"


cdef inline bint ends_field(char letter) noexcept:
    return <uint8_t>letter <= c" " and (is_blank(letter) or letter == c"\n")


cdef inline const char* past_blanks(const char* at) noexcept:
    while is_blank(at[0]):
        at += 1
    return at


cdef inline const char* past_number(const char* begin, double* value) noexcept:
    """Read a field that is a number, whatever the locale, or return NULL."""
    cdef const char* at = begin + (begin[0] == c"-")
    cdef uint64_t digits = 0, divisor = 1
    cdef Py_ssize_t count = 0
    cdef char* end
    while c"0" <= at[0] <= c"9":
        digits, count, at = 10 * digits + <uint64_t>(at[0] - c"0"), count + 1, at + 1
    if at[0] == c".":
        at += 1
        while c"0" <= at[0] <= c"9":
            digits, count, at = 10 * digits + <uint64_t>(at[0] - c"0"), count + 1, at + 1
            divisor *= 10
    if 0 < count <= EXACT_DIGITS and ends_field(at[0]):
        value[0] = <double><int64_t>digits / <double><int64_t>divisor
        value[0] = -value[0] if begin[0] == c"-" else value[0]
        return at
    value[0] = PyOS_string_to_double(begin, &end, NULL)
    if end == begin:
        PyErr_Clear()
        return NULL
    return end if ends_field(end[0]) else NULL


cdef inline uint64_t little_endian(const uint8_t* at) noexcept:
    """Compilers turn this into one load."""
    return (
        at[0] | <uint64_t>at[1] << 8 | <uint64_t>at[2] << 16 | <uint64_t>at[3] << 24
        | <uint64_t>at[4] << 32 | <uint64_t>at[5] << 40 | <uint64_t>at[6] << 48
        | <uint64_t>at[7] << 56
    )


cdef inline const char* past_word(const char* at, Word* word) noexcept:
    """Most words are their own key: up to eight bytes above the space, found without a branch.

    The key of any other is a hash whose lowest byte is 0.
    """
    cdef uint64_t ones = 0x0101010101010101ULL, mixed = little_endian(<const uint8_t*>at)
    cdef uint64_t stops = (mixed - 0x21 * ones) & ~mixed & 0x80 * ones
    cdef uint64_t before_stop = ((stops & (~stops + 1)) >> 7) - 1
    word.text = at
    at += (before_stop & ones) * ones >> 56
    word.key = mixed = mixed & before_stop
    while not ends_field(at[0]):
        mixed = (mixed ^ mixed >> 32 ^ <uint8_t>at[0]) * 0x9E3779B97F4A7C15ULL + 1
        word.key, at = mixed << 8, at + 1
    word.size = at - word.text
    return at


cdef inline Slot* first_slot(const Lexicon* lexicon, uint64_t key) noexcept:
    cdef uint64_t mixed = (key ^ key >> 29) * 0x9E3779B97F4A7C15ULL >> 32
    return lexicon.slots + (mixed * lexicon.slot_count >> 32)


cdef inline Slot* slot_of_word(const Lexicon* lexicon, const Word* word) noexcept:
    """The slot that holds a word's code, or the vacant one where it would go."""
    cdef Slot* slot = first_slot(lexicon, word.key)
    cdef const int64_t* start
    while slot.code:
        if slot.key == word.key:
            start = &lexicon.starts[slot.code]
            if word.key & 0xFF or (
                start[1] - start[0] == word.size + 1
                and not memcmp(lexicon.spellings + start[0], word.text, word.size)
            ):
                break
        slot = slot + 1 if slot + 1 < lexicon.slots + lexicon.slot_count else lexicon.slots
    return slot


cdef inline void index_words(const Lexicon* lexicon, int32_t code_count) noexcept:
    cdef Word word
    cdef int32_t code
    for code in range(1, code_count):
        past_word(lexicon.spellings + lexicon.starts[code], &word)
        slot_of_word(lexicon, &word)[0] = Slot(word.key, code)


cdef inline Py_ssize_t parse_lines(
    const char* text, Py_ssize_t begin, Py_ssize_t end, int64_t* line, const Lexicon* lexicon,
    Rows* rows, list new_words
) except -1:
    """Add rows up to the first line that is neither blank nor an n-gram, and return its offset.

    Unigrams go to `new_words`. Longer n-grams must be made of words in the lexicon.
    """
    cdef const char* at
    cdef Word words[LONGEST_CONTEXT + 1]
    cdef int32_t code
    cdef Py_ssize_t row, column
    while begin < end and rows.count < rows.capacity:
        at, row = past_blanks(text + begin), rows.count
        if at[0] != c"\n":
            at = past_number(at, &rows.log_prob[row])
            if not at:
                return begin
            for column in range(rows.length):
                at = past_word(past_blanks(at), &words[column])
                if not words[column].size:
                    return begin
                prefetch(first_slot(lexicon, words[column].key))
            at, rows.log_scale[row] = past_blanks(at), 0
            if at[0] != c"\n":
                at = past_number(at, &rows.log_scale[row])
                if not at or past_blanks(at)[0] != c"\n":
                    return begin
                at = past_blanks(at)
            if rows.length == 1:
                new_words.append(words[0].text[: words[0].size])
            else:
                for column in range(rows.length):
                    code = slot_of_word(lexicon, &words[column]).code
                    if not code:
                        return begin
                    rows.tokens[column * rows.capacity + row] = code
            rows.line[row] = line[0]
            rows.count += 1
        begin = at + 1 - text
        line[0] += 1
    return begin
