"""Reads an ARPA file, which docs/arpa.md describes."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import Floats
from confest.ngram._arpa_lines import NOT_BLANK, Lines
from confest.ngram._arpa_native import ArpaParser
from confest.ngram._arpa_trie import GrowingTrie
from confest.ngram._arpa_words import spelled
from confest.ngram._storage import Stored
from confest.ngram._tokens import ARPA_COMMENTS
from confest.ngram._trie import (
    ARPA,
    FIRST_PREDICTED,
    MARKERS,
    MAX_NODES,
    MAX_ORDER,
    START,
    UNKNOWN,
    Ints,
)

_DATA = re.compile(rb"^[ \t\r]*\\data\\[ \t\r]*$", re.MULTILINE)
_COUNT = re.compile(rb"ngram[ \t\r]+(\d{1,999})[ \t\r]*=[ \t\r]*(\d{1,999})")
_FIELD = re.compile(rb"[^ \t\r]+")
_NUMBER = re.compile(rb"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)", re.IGNORECASE)
_MISSING_UNKNOWN = 1e-100  # as in KenLM
# The weights of a chain of contexts are multiplied, and must not overflow.
_MOST_LOG_WEIGHT = 300.0


class _Rows(NamedTuple):
    """Some lines of a section. Unigrams have `words`, and longer n-grams have `tokens`."""

    words: list[bytes]
    tokens: Ints
    prob: Floats
    scale: Floats
    numbers: NDArray[np.int64]  # of the lines


def read_arpa(path: str | os.PathLike[str]) -> Stored:
    name = os.fspath(path)
    with open(name, "rb") as file:
        lines = Lines(file, name)
        first = lines.peek() if lines.seek(NOT_BLANK) else b""
        characters = next((kind for kind, said in ARPA_COMMENTS.items() if said == first), None)
        if not lines.seek(_DATA):
            raise ValueError(
                f"{name!r} has no line that says \\data\\, up to its end at line "
                f"{max(lines.number - 1, 1)}; it is not an ARPA file, or its start is damaged"
            )
        lines.skip()
        stored = _Reader(lines, os.fstat(file.fileno()).st_size).read()
    return stored._replace(characters=characters)


class _Reader:
    """Reads from just after the line that says ``\\data\\``."""

    def __init__(self, lines: Lines, file_size: int) -> None:
        self._lines, self._file_size = lines, file_size
        self._counts: list[int] = []
        self._count_lines: list[int] = []
        self._tokens: list[str] = []  # by code, from <s> on; empty for a marker that is missing
        self._parser = ArpaParser(*spelled([]))
        self._log_weight_left = _MOST_LOG_WEIGHT

    def read(self) -> Stored:
        self._read_counts()
        trie = self._read_unigrams()
        order = len(self._counts)
        try:
            for length in range(2, order + 1):
                self._read_level(trie, length)
        except OverflowError:
            raise self._lines.error(
                f"with the prefixes and suffixes that it leaves out, the model passes "
                f"{MAX_NODES:,} n-grams, the most that it can hold; prune it further"
            ) from None
        self._expect("\\end\\")
        # Reading to the end also has gzip test its checksum.
        if self._lines.seek(_DATA):
            raise self._lines.error("a second model begins; keep each in a file of its own")
        return Stored(order, ARPA, 1, self._tokens[len(MARKERS) :], trie.finish())

    def _read_counts(self) -> None:
        lines, counts = self._lines, self._counts
        while not (line := lines.peek()).startswith(b"\\") or not counts:
            found = _COUNT.fullmatch(line)
            if not found or int(found[1]) != len(counts) + 1:
                raise lines.damaged(f"{_quoted(line)} is not 'ngram {len(counts) + 1}=COUNT'")
            counts.append(int(found[2]))
            self._count_lines.append(lines.number)
            if len(counts) > MAX_ORDER:
                raise lines.error(f"the order is above {MAX_ORDER}; give a model of lower order")
            if sum(counts) > MAX_NODES:
                raise lines.error(
                    f"the counts come to more than {MAX_NODES:,} n-grams, the most that a model "
                    "holds; correct them, or prune the model"
                )
            lines.skip()

    def _read_unigrams(self) -> GrowingTrie:
        lines = self._lines
        listed: list[str] = []
        known: set[str] = set()
        probs, scales = [], []
        for rows in self._section(1):
            for spelling, number in zip(rows.words, rows.numbers.tolist(), strict=True):
                try:
                    word = spelling.decode()
                except UnicodeDecodeError:
                    raise lines.error(_not_utf8(spelling), number) from None
                if word in known:
                    raise lines.damaged(f"the word {_quoted(spelling)} is listed twice", number)
                known.add(word)
                listed.append(word)
            probs.append(rows.prob)
            scales.append(rows.scale)
        if "</s>" not in known:
            raise lines.error(
                "the unigrams end without '</s>', so no sentence could be scored; give a model "
                "that was trained with the markers <s> and </s>"
            )
        unknown = "<UNK>" if "<UNK>" in known and "<unk>" not in known else "<unk>"
        markers = [*MARKERS[:-1], unknown]
        spellings = np.array([*listed, ""], object)
        row = spellings[:-1].argsort(kind="stable")
        # The root, and a marker that the file lacks, take the row that is added last.
        special = [-1, *(listed.index(marker) if marker in known else -1 for marker in markers)]
        row = np.append(special, row[~np.isin(row, special)])
        self._tokens = spellings[row[START:]].tolist()
        prob, scale = np.concatenate([*probs, [0.0]])[row], np.concatenate([*scales, [1.0]])[row]
        prob[:FIRST_PREDICTED] = 0
        if unknown not in known:
            prob[UNKNOWN] = _MISSING_UNKNOWN
        del listed, known, spellings, row
        self._parser = ArpaParser(*spelled(self._tokens))
        # The counts may be false. Even compressed, an n-gram seldom takes under four bytes.
        expected = min(sum(self._counts[1:]), self._file_size // 4)
        return GrowingTrie(prob, scale, len(self._counts), expected)

    def _read_level(self, trie: GrowingTrie, length: int) -> None:
        # To name a repeat's line: the n-grams that start a run of lines, and those lines.
        runs = []
        try:
            for rows in self._section(length):
                # Some toolkits list "<s> <s>" or "</s> <s>", which no sentence holds.
                possible = (rows.tokens[1:] != START).all(axis=0)
                kept = slice(None) if possible.all() else possible
                numbers = rows.numbers[kept]
                firsts = np.flatnonzero(np.diff(numbers, prepend=-1) > 1)
                runs.append(np.array([trie.count + firsts, numbers[firsts]]))
                trie.add(rows.tokens[:, kept], rows.prob[kept], rows.scale[kept])
        except ValueError:
            self._sort(trie, runs)  # a repeat comes earlier, and may be why there are too many
            raise
        self._sort(trie, runs)

    def _sort(self, trie: GrowingTrie, runs: list[NDArray[np.int64]]) -> None:
        if (repeat := trie.sort()) is not None:
            firsts, numbers = np.hstack(runs)
            number = (numbers + repeat - firsts)[firsts <= repeat][-1]
            raise self._lines.damaged("the n-gram is listed twice", number) from None

    def _section(self, length: int) -> Iterator[_Rows]:
        lines, declared, title = self._lines, self._counts[length - 1], f"\\{length}-grams:"
        if not declared and lines.peek() != title.encode():
            return
        self._expect(title)
        promise = f"line {self._count_lines[length - 1]} declares {declared:,}"
        count, most_log_weight = 0, 0.0
        while not (line := lines.peek()).startswith(b"\\"):
            lines.offset, lines.number, words, tokens, log_prob, log_scale, numbers = (
                self._parser.parse(lines.block, lines.offset, lines.number, length)
            )
            if not len(numbers):
                raise self._fault_in(line, length)
            self._require(~np.isnan(log_prob) & ~np.isnan(log_scale), numbers, "a number is NaN")
            self._require(log_prob <= 0, numbers, "the log-probability is positive")
            self._require(
                log_scale <= self._log_weight_left, numbers, "the back-off weight is too large"
            )
            most_log_weight = max(most_log_weight, log_scale.max())
            with np.errstate(under="ignore"):
                prob, scale = 10.0**log_prob, 10.0**log_scale
            yield _Rows(words, tokens, prob, scale, numbers)
            if count + len(numbers) > declared:
                raise lines.damaged(
                    f"there are too many {length}-grams: {promise}", numbers[declared - count]
                )
            count += len(numbers)
        if count < declared:
            raise lines.damaged(f"the {length}-grams end after {count:,}, but {promise}")
        self._log_weight_left -= most_log_weight

    def _expect(self, title: str) -> None:
        if (line := self._lines.peek()) != title.encode():
            raise self._lines.damaged(f"{_quoted(line)} stands where {title} belongs")
        self._lines.skip()

    def _require(self, is_sound: NDArray[np.bool_], numbers: NDArray[np.int64], cause: str) -> None:
        if not is_sound.all():
            raise self._lines.damaged(cause, numbers[is_sound.argmin()])

    def _fault_in(self, line: bytes, length: int) -> ValueError:
        """Why the parser stopped at a line."""
        fields, damaged = _FIELD.findall(line), self._lines.damaged
        if len(fields) - length not in (1, 2):
            return damaged(
                f"{_quoted(line)} is not a log-probability, {length} word{'s' * (length > 1)} "
                "and perhaps a back-off weight"
            )
        for number in (fields[0], *fields[length + 1 :]):
            if not _NUMBER.fullmatch(number):
                return damaged(f"{_quoted(number)} stands where a number belongs")
        words = {word.decode(errors="surrogateescape"): word for word in fields[1 : length + 1]}
        spelling = next(words[word] for word in words if word not in self._tokens)
        if spelling.decode(errors="ignore").encode() != spelling:
            return damaged(f"the word {_quoted(spelling)} is not UTF-8, and not a unigram")
        return damaged(f"the word {_quoted(spelling)} is not among the unigrams")


def _not_utf8(spelling: bytes) -> str:
    return f"the word {spelling[:60]!r} is not UTF-8; convert the file, with iconv for example"


def _quoted(text: bytes) -> str:
    """The start of some text from the file, with its control characters escaped."""
    return repr(text[:60].decode(errors="replace")).replace("\\\\", "\\")
