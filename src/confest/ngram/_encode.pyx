# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
"""Turns sentences into one stream of token codes."""

from libc.stdint cimport int32_t

from confest.ngram._shared cimport END, START, UNKNOWN, stop_on_interrupt

from collections.abc import Iterable, Mapping, Set

import numpy as np


cpdef check_tokens(tokens, str name):
    """Refuse what would iterate as letters, in no order, or not at all."""
    if isinstance(tokens, (str, bytes, bytearray)):
        raise TypeError(
            f"{name} is a string ({tokens[:40]!r}) where a list of tokens belongs; "
            "split it first, for example with text.split()"
        )
    if isinstance(tokens, (Set, Mapping)) or not isinstance(tokens, Iterable):
        raise TypeError(
            f"{name} is of type {type(tokens).__name__}; give a list of tokens, in order"
        )


cdef refuse_token(token, str place):
    raise TypeError(
        f"{place} is of type {type(token).__name__} ({token!r:.40}); tokens must be strings, "
        "so convert it with str() or leave it out"
    )


def encode_token(dict codes, token, str place):
    """The code of one token, which is that of <unk> for a word outside the vocabulary."""
    if not isinstance(token, str):
        refuse_token(token, place)
    return codes.get(token, UNKNOWN)


cdef class Stream:
    """A growing array of codes."""

    cdef object array
    cdef int32_t[::1] view
    cdef Py_ssize_t size, limit

    def __cinit__(self, Py_ssize_t limit):
        self.view = self.array = np.empty(min(256, limit), np.int32)
        self.limit = limit

    cdef int grow(self) except -1:
        if self.size == self.limit:
            raise ValueError(
                f"the text has more than {self.limit:,} tokens, counting two markers a sentence; "
                "use a part of it"
            )
        larger = np.empty(min(2 * self.size, self.limit), np.int32)
        larger[:self.size] = self.array
        self.view = self.array = larger
        return 0

    cdef inline int append(self, int32_t code) except -1:
        if self.size == self.view.shape[0]:
            self.grow()
        self.view[self.size] = code
        self.size += 1
        return stop_on_interrupt(self.size)


cdef int append_sentence(
    Stream stream, sentence, Py_ssize_t number, dict codes, bint learn
) except -1:
    cdef int32_t code, previous = START
    stream.append(START)
    for token in sentence:
        if not isinstance(token, str):
            refuse_token(token, f"a token of sentence {number}")
        known = codes.get(token)
        if known is not None:
            code = known
        elif learn:
            code = START + len(codes)
            codes[token] = code
        else:
            code = UNKNOWN

        if code > END and previous != END:
            stream.append(code)
        elif code != END and (code != START or previous != START):
            marker = "</s>" if previous == END else "<s>"
            raise ValueError(
                f"sentence {number} has {marker!r} in its middle; that token marks a boundary, "
                "so split the sentence there or rename the token"
            )
        previous = code
    return stream.append(END)


def encode_sentences(sentences, dict codes, bint learn, Py_ssize_t limit):
    """The codes of all sentences, each between <s> and </s>, which it may already have.

    With `learn`, a new word is added to `codes`; without, it is <unk>.
    """
    if isinstance(sentences, (str, bytes)):
        raise TypeError(
            "sentences is a string where a list of token lists belongs; split it first, "
            "for example with [line.split() for line in text.splitlines()]"
        )
    if isinstance(sentences, Mapping) or not isinstance(sentences, Iterable):
        raise TypeError(
            f"sentences is of type {type(sentences).__name__}; give a list of token lists"
        )
    cdef Stream stream = Stream(limit)
    cdef Py_ssize_t number = 0
    for sentence in sentences:
        if type(sentence) is not list:
            check_tokens(sentence, f"sentence {number}")
        append_sentence(stream, sentence, number, codes, learn)
        number += 1
    return stream.array[:stream.size]
