"""Turns sentences into one stream of token codes."""

from libc.stdint cimport int32_t
from libc.stdlib cimport realloc

from confest.ngram._memo cimport Memo, holds, slot_for, spell
from confest.ngram._shared cimport END, START, UNKNOWN, stop_on_interrupt


cdef struct Stream:
    int32_t* codes  # from realloc; the owner frees it
    Py_ssize_t size
    Py_ssize_t capacity
    Py_ssize_t limit
    Memo* memos  # the model's own, or NULL until the text proves long
    bint lenient  # whether a marker in a sentence's middle sets `misplaced`, and is no error
    bint misplaced


cdef inline refuse_token(token, str place):
    raise TypeError(
        f"{place} is of type {type(token).__name__} ({token!r:.40}); tokens must be strings, "
        "so convert it with str() or leave it out"
    )


cdef inline int grow(Stream* stream) except -1:
    if stream.size == stream.limit:
        raise ValueError(
            f"the text has more than {stream.limit:,} tokens, counting two markers a sentence; "
            "use a part of it"
        )
    cdef Py_ssize_t capacity = min(max(2 * stream.size, 256), stream.limit)
    cdef void* larger = realloc(stream.codes, capacity * sizeof(int32_t))
    if not larger:
        raise MemoryError
    stream.codes, stream.capacity = <int32_t*>larger, capacity
    return 0


cdef inline int append(Stream* stream, int32_t code) except -1:
    if stream.size == stream.capacity:
        grow(stream)
    stream.codes[stream.size] = code
    stream.size += 1
    return stop_on_interrupt(stream.size)


cdef inline int32_t look_up(token, dict codes, bint learn) except -1:
    code = codes.get(token)
    if code is None:
        if not learn:
            return UNKNOWN
        code = codes[token] = START + len(codes)
    return code


cdef inline int32_t append_token(
    Stream* stream, int32_t code, int32_t previous, Py_ssize_t number
) except -1:
    """Append a code unless it is a marker at its sentence's edge, and return it."""
    if code > END and previous != END:
        append(stream, code)
    elif code != END and (code != START or previous != START):
        if stream.lenient:
            stream.misplaced = True
            return code
        marker = "</s>" if previous == END else "<s>"
        raise ValueError(
            f"sentence {number} has {marker!r} in its middle; that token marks a boundary, "
            "so split the sentence there or rename the token"
        )
    return code


cdef inline int append_sentence(
    Stream* stream, sentence, Py_ssize_t number, dict codes, bint learn
) except -1:
    cdef int32_t code = UNKNOWN, previous = START
    cdef Memo memo
    cdef Memo* slot
    append(stream, START)
    for token in sentence:
        if stream.memos != NULL and type(token) is str and spell(token, &memo):
            slot = slot_for(stream.memos, &memo)
            if not holds(slot, &memo):
                memo.code = look_up(token, codes, learn)
                slot[0] = memo
            code = slot.code
        elif isinstance(token, str):
            code = look_up(token, codes, learn)
        else:
            refuse_token(token, f"a token of sentence {number}")
        previous = append_token(stream, code, previous, number)
    return append(stream, END)
