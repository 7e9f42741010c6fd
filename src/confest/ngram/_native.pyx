"""The compiled parts of the n-gram models. This file owns their memory."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from confest._kernel.arrays cimport (
    NPY_FLOAT64,
    NPY_INT32,
    NPY_INT64,
    NPY_UINT8,
    data_of,
    import_array,
    new_vector,
    size_of,
)
from confest.ngram._arpa_formatting cimport COPY_BLOCK, LINE_EXTRA, Section, put_lines
from confest.ngram._counting cimport (
    Cursor,
    Text,
    Trie,
    fill_level,
    find_contexts,
    group_places,
    place_children,
    rank_children,
)
from confest.ngram._encoding cimport Stream, append_sentence, refuse_token
from confest.ngram._interpolation cimport Cell, Smoother, interpolate_all
from confest.ngram._lines cimport append_line
from confest.ngram._memo cimport FREE_THREADED, MEMO_AFTER, MEMO_BITS, Memo
from confest.ngram._ranked cimport Ranked
from confest.ngram._sampling cimport Sampler, draw_token
from confest.ngram._scoring cimport History, Model, advance, matched_length, write_distribution
from confest.ngram._selection cimport Seen, Selector, select_all
from confest.ngram._sentences cimport BLOCK, Totals, add_log_likelihoods
from confest.ngram._shared cimport END, START, UNKNOWN, Tally

from collections.abc import Iterable, Mapping, Set

import numpy as np

from confest.ngram._trie import Tallies

import_array()


cdef int32_t* ints(array) except NULL:
    return <int32_t*>data_of(array, NPY_INT32)


cdef double* doubles(array) except NULL:
    return <double*>data_of(array, NPY_FLOAT64)


cdef void* scratch(list owner, Py_ssize_t count, Py_ssize_t item_size) except NULL:
    """Uninitialised memory, aligned for doubles, that lives as long as `owner`."""
    array = np.empty(count * item_size // sizeof(double) + 1)
    owner.append(array)
    return doubles(array)


def check_tokens(tokens, str name):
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


cdef int check_text(sentences, bint split) except -1:
    if isinstance(sentences, (str, bytes)):
        raise TypeError(
            "sentences is a string where a list of sentences belongs; "
            "pass text.splitlines(), with split=True"
        )
    # The columns' names could pass for lines. Ask the type: a Series' labels are attributes.
    if split and hasattr(type(sentences), "columns"):
        raise TypeError("sentences is a table; give the one column that holds the text")
    if isinstance(sentences, Mapping) or not isinstance(sentences, Iterable):
        wanted = "strings" if split else "token lists"
        raise TypeError(f"sentences is of type {type(sentences).__name__}; give a list of {wanted}")
    return 0


cdef refuse_line(line, Py_ssize_t number):
    if isinstance(line, (bytes, bytearray)):
        remedy = "decode it, or open the file as text"
    elif isinstance(line, Iterable):
        remedy = "for lists of tokens, leave out split=True"
    else:
        remedy = "drop it if it is missing, or else convert it with str()"
    raise TypeError(
        f"sentence {number} is of type {type(line).__name__} where a string belongs; {remedy}"
    )


cdef check_sentence(sentence, Py_ssize_t number):
    if isinstance(sentence, str):
        raise TypeError(
            f"sentence {number} is a string ({sentence[:40]!r}) where a list of tokens belongs; "
            "pass split=True if each string is a sentence, or [tokens] if they are the words of one"
        )
    check_tokens(sentence, f"sentence {number}")


def encode_token(dict codes, token, str place):
    """The code of one token, which is that of <unk> for a word outside the vocabulary."""
    if not isinstance(token, str):
        refuse_token(token, place)
    return codes.get(token, UNKNOWN)


cdef new_memos():
    return np.zeros((sizeof(Memo) << MEMO_BITS) // sizeof(double))


def check_split(split):
    if type(split) is not bool and not isinstance(split, np.bool_):
        raise TypeError(
            f"split is {split!r:.40}; give True or False, and for another separator than white "
            "space give lists of tokens"
        )


cpdef list characters_of(line, str space):
    """The characters of a line, with `space` for each gap between words."""
    return [space if letter == " " else letter for letter in " ".join(str.split(line))]


def encode_sentences(
    sentences,
    split,
    str space,
    dict codes,
    bint learn,
    Py_ssize_t limit,
    Scorer scorer=None,
    list blank=None,
    list invalid=None,
):
    """The codes of all sentences, each between <s> and </s>, which it may already have.

    With `split`, they are strings: of words if `space` is None, or else as in `characters_of`.
    With `learn`, a new word is added to `codes`; without, it is <unk>. The `scorer` that goes with
    the codes, if there is one, may keep their memos from call to call.

    Given `blank`, blank strings are left out, and their numbers are added to it. `invalid` does the
    same for sentences with a marker in their middle, which are otherwise an error.
    """
    if type(split) is not bool:
        check_split(split)
    cdef bint are_lines = split
    if type(sentences) is not list:
        check_text(sentences, are_lines)
    cdef Stream stream = Stream(NULL, 0, 0, limit, NULL, invalid is not None, False)
    cdef Py_ssize_t begin, size, number = 0
    if scorer is not None and scorer.memos is not None:
        stream.memos = <Memo*>doubles(scorer.memos)
    try:
        for sentence in sentences:
            if not stream.memos and stream.size >= MEMO_AFTER:
                memos = new_memos()
                stream.memos = <Memo*>doubles(memos)
            begin = stream.size
            if are_lines:
                if not isinstance(sentence, str):
                    refuse_line(sentence, number)
                if space is None:
                    size = append_line(&stream, sentence, number, codes, learn)
                else:
                    letters = characters_of(sentence, space)
                    size = len(letters)
                    append_sentence(&stream, letters, number, codes, learn)
                if not size and blank is not None:
                    stream.size = begin
                    blank.append(number)
            else:
                if type(sentence) is not list:
                    check_sentence(sentence, number)
                append_sentence(&stream, sentence, number, codes, learn)
            if stream.misplaced:
                stream.size, stream.misplaced = begin, False
                invalid.append(number)
            number += 1
        result = new_vector(stream.size, NPY_INT32)
        if stream.size:
            memcpy(ints(result), stream.codes, stream.size * sizeof(int32_t))
        return result
    finally:
        free(stream.codes)


cdef void* extend(array, Py_ssize_t size, int type_number) except NULL:
    """Append zeros to an array that has no views. A large one is remapped, and not copied."""
    array.resize(size, refcheck=False)
    return data_of(array, type_number)


cdef int add_level(Text* text, first_child, token, cells) except -1:
    """Append the children of the latest level's nodes."""
    cursor_array = np.zeros((text.end - text.begin, 2), np.int32)
    cdef Cursor* cursors = <Cursor*>ints(cursor_array)
    cdef int32_t* firsts = <int32_t*>extend(first_child, text.end + 1, NPY_INT32)
    with nogil:
        find_contexts(text[0])
        rank_children(text[0], cursors)
        place_children(text[0], cursors, firsts)
    del cursor_array

    cdef int32_t nodes = firsts[text.end]
    cdef Trie trie
    trie.first_child = firsts
    trie.token = <int32_t*>extend(token, nodes, NPY_INT32)
    trie.tallies = <Tally*>extend(cells, nodes, NPY_FLOAT64)
    with nogil:
        fill_level(text[0], trie)
    text.begin, text.end = text.end, nodes
    return 0


def count_ngrams(stream, Py_ssize_t code_count, int order):
    """Count the n-grams, up to `order` tokens long, that lie within a sentence of the stream."""
    frequencies = np.bincount(stream, minlength=code_count).astype(np.int32)
    ends = np.cumsum(frequencies, dtype=np.int32)
    starts = ends - frequencies
    nodes = np.arange(len(frequencies), dtype=np.int32).repeat(frequencies)
    cdef list memory = []
    cdef Text text
    text.size, text.codes = size_of(stream), len(frequencies)
    text.group_end, text.node = ints(ends), ints(nodes)
    text.places = <int32_t*>scratch(memory, text.size, sizeof(int32_t))
    text.context = <int32_t*>scratch(memory, text.size, sizeof(int32_t))
    text.rank = <int32_t*>scratch(memory, text.size + 1, sizeof(int32_t))
    text.begin, text.end = START, text.codes
    cdef const int32_t* tokens = ints(stream)
    cdef int32_t* vacant = ints(starts)
    with nogil:
        group_places(text, tokens, vacant)

    # NumPy asks for huge pages for an array that starts large, after which Linux can't remap it.
    first_child = np.array([END, code_count], np.int32)
    token, cells = np.zeros(1, np.int32), np.zeros(1)
    cdef int32_t* unigrams = <int32_t*>extend(token, code_count, NPY_INT32)
    cdef Tally* tallies = <Tally*>extend(cells, code_count, NPY_FLOAT64)
    cdef int32_t code
    for code in range(START, text.codes):
        unigrams[code] = code
        tallies[code].count = text.group_end[code] - text.group_end[code - 1]
    level_starts = [END, code_count]
    for _ in range(1, order):
        add_level(&text, first_child, token, cells)
        level_starts.append(text.end)
    return Tallies(first_child, token, cells, level_starts)


def interpolate_tallies(tallies, double uniform, kept):
    """Overwrite the cells with Kneser-Ney's probabilities, and return each context's scale.

    `kept` is None, or marks the nodes that pruning will leave. The others' cells mean nothing.
    """
    scale = np.empty(size_of(tallies.first_child) - 1)
    cdef Smoother trie
    trie.first_child, trie.cells = ints(tallies.first_child), <Cell*>doubles(tallies.cells)
    trie.scale, trie.contexts, trie.nodes = doubles(scale), size_of(scale), size_of(tallies.cells)
    trie.uniform = uniform
    trie.kept = NULL if kept is None else <uint8_t*>data_of(kept, NPY_UINT8)
    with nogil:
        interpolate_all(trie)
    return scale


def select_contexts(counts, model, backed_onto, bint chained):
    """Replace distributions of `model`, in place, by members of their Maximum Likelihood Sets.

    If `chained`, every context but the empty one is selected, shortest first. Its reference is its
    children's `prob`, which may be 0, plus `scale` times the selected order below. Otherwise only
    those not `backed_onto` are, each with its present distribution.
    """
    # Only contexts shorter than the longest are backed onto, and their children are contexts.
    cdef Py_ssize_t contexts = size_of(backed_onto)
    cdef const uint8_t* marks = <uint8_t*>data_of(backed_onto, NPY_UINT8)
    cdef list memory = []
    cdef Selector trie
    trie.first_child, trie.suffix = ints(counts.first_child), ints(counts.suffix)
    trie.occurrences, trie.prob = ints(counts.occurrences), doubles(model.prob)
    trie.scale, trie.ceiling = doubles(model.scale), doubles(model.ceiling)
    trie.own = <Ranked*>scratch(memory, contexts, sizeof(Ranked))
    trie.lower = <Ranked*>scratch(memory, contexts, sizeof(Ranked))
    trie.log_scale = <double*>scratch(memory, contexts, sizeof(double))
    trie.log_ceiling = <double*>scratch(memory, contexts, sizeof(double))
    trie.capped = <double*>scratch(memory, contexts, sizeof(double))
    trie.seen = <Seen*>scratch(memory, counts.level_starts[1], sizeof(Seen))
    with nogil:
        select_all(&trie, marks, contexts, chained)


cdef Py_ssize_t count_sentences(stream) except -1:
    cdef const int32_t* tokens = ints(stream)
    cdef Py_ssize_t position, sentences = 0
    for position in range(size_of(stream)):
        sentences += tokens[position] == START
    return sentences


@cython.final
cdef class Scorer:
    """Scores token codes, which must lie within the model's vocabulary.

    Its model never changes, so threads can share it.
    """

    cdef readonly object model
    cdef Model arrays
    cdef object memos  # None if they would outweigh the vocabulary, or no GIL guards them

    def __cinit__(self, model):
        # A pickle's out-of-band buffers may lie at any address.
        self.model = model._make([np.require(array, requirements="CA") for array in model])
        first_child, token, prob, scale, ceiling = self.model
        self.arrays.first_child, self.arrays.token = ints(first_child), ints(token)
        self.arrays.prob, self.arrays.contexts = doubles(prob), size_of(scale)
        self.arrays.scale = doubles(scale)
        self.arrays.ceiling = doubles(ceiling) if size_of(ceiling) else NULL
        self.memos = new_memos() if first_child[1] >= MEMO_AFTER and not FREE_THREADED else None

    def __reduce__(self):
        return Scorer, (self.model,)

    cdef History follow(self, list context):
        cdef History history
        history.size = 0
        for token in context:
            advance(&self.arrays, &history, token)
        return history

    def probability(self, int32_t token, list context):
        cdef History history = self.follow(context)
        return advance(&self.arrays, &history, token)

    def distribution(self, list context):
        """The probability of every token, from </s> on."""
        cdef History history = self.follow(context)
        result = np.empty(self.arrays.first_child[1] - END)
        write_distribution(&self.arrays, &history, doubles(result))
        return result

    def generate(self, tuple vocabulary, Py_ssize_t count, Py_ssize_t max_length, uniform):
        """Sentences of the words in `vocabulary`, which starts at </s>."""
        running, row = np.zeros(size_of(self.model.prob)), np.empty(len(vocabulary))
        cdef Sampler sampler = Sampler(&self.arrays, doubles(running), doubles(row))
        cdef History history
        cdef int32_t token
        cdef list sentence, sentences = []
        while len(sentences) < count:
            history, sentence = self.follow([START]), []
            while len(sentence) < max_length:
                PyErr_CheckSignals()
                token = draw_token(&sampler, &history, uniform)
                if token == END:
                    break
                sentence.append(vocabulary[token - END])
                advance(&self.arrays, &history, token)
            sentences.append(sentence)
        return sentences

    def token_scores(self, list tokens, list context):
        """The natural log of each token's probability, and the length of its n-gram."""
        cdef History history = self.follow(context)
        cdef list scores = []
        for token in tokens:
            length = matched_length(&self.arrays, &history, token)
            scores.append((log(advance(&self.arrays, &history, token)), length))
        return scores

    cdef int add_scores(self, stream, Totals totals) except -1:
        cdef const int32_t* tokens = ints(stream)
        cdef Py_ssize_t size = size_of(stream)
        if size <= BLOCK:  # too brief to be worth handing over the GIL
            return add_log_likelihoods(&self.arrays, tokens, size, totals)
        with nogil:
            add_log_likelihoods(&self.arrays, tokens, size, totals)
        return 0

    def log_likelihoods(self, stream):
        """The natural log of the probability of each sentence."""
        result = new_vector(count_sentences(stream), NPY_FLOAT64)
        self.add_scores(stream, Totals(doubles(result), NULL, NULL, NULL))
        return result

    def sentence_scores(self, stream):
        """The fields of a SentenceScores."""
        cdef Py_ssize_t size = count_sentences(stream)
        logs, known_logs = np.zeros(size), np.zeros(size)
        tokens, unknown = np.zeros(size, np.int64), np.zeros(size, np.int64)
        cdef Totals totals = Totals(doubles(logs), NULL, NULL, doubles(known_logs))
        totals.tokens = <int64_t*>data_of(tokens, NPY_INT64)
        totals.unknown = <int64_t*>data_of(unknown, NPY_INT64)
        self.add_scores(stream, totals)
        return logs, tokens, unknown, known_logs


def format_arpa_lines(model, bytes spellings, starts, list level_starts):
    """Yield the lines of the last level in `level_starts`, in pieces that share one buffer."""
    cdef Py_ssize_t piece_size = 1 << 18, length = len(level_starts) - 1
    cdef Py_ssize_t longest_line = length * int(np.diff(starts).max()) + LINE_EXTRA
    cdef list memory = []
    padded, path = spellings + bytes(COPY_BLOCK), np.array(level_starts[:length], np.int32)
    piece = np.empty(piece_size + longest_line, np.uint8)
    cdef char* begin = <char*>data_of(piece, NPY_UINT8)
    cdef char* end
    cdef Section section
    section.first_child, section.token = ints(model.first_child), ints(model.token)
    section.prob, section.path = doubles(model.prob), ints(path)
    section.length, section.end = length, level_starts[length]
    section.scale = doubles(model.scale) if section.end <= size_of(model.scale) else NULL
    section.spellings, section.starts = padded, <int64_t*>data_of(starts, NPY_INT64)
    section.context = <char*>scratch(memory, longest_line, 1)
    while section.path[length - 1] < section.end:
        with nogil:
            end = put_lines(section, begin, begin + piece_size)
        yield piece.data[: end - begin]
