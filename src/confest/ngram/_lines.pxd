"""Splits a line at ASCII white space, without making a string of a word that has a memo."""

from libc.stdint cimport int32_t, uint32_t
from libc.stdlib cimport free, malloc

from confest.ngram._encoding cimport Stream, append, append_token, look_up
from confest.ngram._memo cimport (
    MOST_LETTERS,
    Memo,
    PyUnicode_AsUCS4,
    PyUnicode_GetLength,
    holds,
    pack,
    slot_for,
)
from confest.ngram._shared cimport END, START


cdef extern from "Python.h":
    object PyUnicode_Substring(object, Py_ssize_t, Py_ssize_t)


cdef inline bint is_space(uint32_t letter) noexcept:
    """A space, or a tab to a carriage return: where KenLM splits the text that it scores."""
    return (letter == 0x20) | (letter - 0x09 < 5)


cdef inline Py_ssize_t find_edges(
    const Py_UCS4* letters, Py_ssize_t size, Py_ssize_t* edges
) noexcept:
    """Where each word begins and ends, with no branch to mispredict. The last letter is a space."""
    cdef Py_ssize_t i, count = 0
    cdef bint space, after_space = True
    for i in range(size):
        space = is_space(letters[i])
        edges[count] = i
        count += space != after_space
        after_space = space
    return count


cdef inline int32_t code_between(
    Memo* memos, line, const Py_UCS4* letters, const Py_ssize_t* edges, dict codes, bint learn
) except -1:
    cdef Memo memo
    if memos == NULL or not pack(&letters[edges[0]], edges[1] - edges[0], &memo):
        return look_up(PyUnicode_Substring(line, edges[0], edges[1]), codes, learn)
    cdef Memo* slot = slot_for(memos, &memo)
    if not holds(slot, &memo):
        memo.code = look_up(PyUnicode_Substring(line, edges[0], edges[1]), codes, learn)
        slot[0] = memo
    return slot.code


cdef inline Py_ssize_t append_line(
    Stream* stream, line, Py_ssize_t number, dict codes, bint learn
) except -1:
    """Append a line as a sentence, and return its number of words, with any markers it has."""
    cdef Py_ssize_t i, words, length = PyUnicode_GetLength(line), padded = length + MOST_LETTERS
    cdef Py_ssize_t* edges = <Py_ssize_t*>malloc(padded * (sizeof(Py_ssize_t) + sizeof(Py_UCS4)))
    if edges == NULL:
        raise MemoryError
    cdef Py_UCS4* letters = <Py_UCS4*>&edges[padded]
    cdef int32_t code, previous = START
    try:
        PyUnicode_AsUCS4(line, letters, length, False)
        for i in range(length, padded):
            letters[i] = " "
        append(stream, START)
        words = find_edges(letters, length + 1, edges) // 2
        for i in range(words):
            code = code_between(stream.memos, line, letters, &edges[2 * i], codes, learn)
            previous = append_token(stream, code, previous, number)
        append(stream, END)
        return words
    finally:
        free(edges)
