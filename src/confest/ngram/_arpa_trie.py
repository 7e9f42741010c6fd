"""Gathers the n-grams of an ARPA file, in any order, into the trie that scoring needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import Floats
from confest.ngram._arpa_native import find_nodes, open_gaps, sort_rows
from confest.ngram._trie import FIRST_PREDICTED, MAX_NODES, START, Backoff, Ints


class GrowingTrie:
    """For each length from 2 up, `add` all its n-grams and then `sort`.

    The arrays become the model's. They are resized in place, so no view of them is kept.
    """

    count: int  # the n-grams that have been added to this level
    _prefixes: list[Ints]  # those of their prefixes that the file lacks
    _suffixes: list[Ints]

    def __init__(self, prob: Floats, scale: Floats, order: int, expected: int) -> None:
        """Begin with the unigrams, by code. The `expected` number of n-grams is only a hint."""
        self._order, self._length = order, 1
        # The sorted nodes, and those of them whose children are sorted too.
        self._size, self._contexts = len(prob), START
        self._code_count = size = len(prob)
        capacity = size + 2 * expected  # pages take no memory until they are written
        self._first_child = np.empty(capacity + 1, np.int32)
        self._token = np.empty(capacity, np.int32)
        self._prob, self._scale = np.empty(capacity), np.empty(capacity)
        self._first_child[:2], self._token[:size] = (FIRST_PREDICTED, size), np.arange(size)
        self._prob[:size], self._scale[:size] = prob, scale
        self._begin_level()

    def add(self, ngrams: Ints, prob: Floats, scale: Floats) -> None:
        """Take n-grams, one in each column of `ngrams`."""
        self._reserve(len(prob))
        begin, self.count = self.count, self.count + len(prob)
        context = self._pending()[begin:] = self._find(ngrams[:-1])
        self._prefixes.append(ngrams[:-1].compress(context < 0, axis=1))
        self._suffixes.append(self._missing(ngrams[1:]))
        for column, part in zip(self._columns(), (ngrams[-1], prob, scale), strict=False):
            column[begin:] = part

    def sort(self) -> int | None:
        """Complete the level. If an n-gram came twice, return how many were added before it."""
        self._adopt_orphans()
        token, starts = self._columns()[0], self._first_child[self._contexts : self._size + 1]
        self._pending()[:] -= self._contexts
        # Arrays of their own would stay in the allocator's heap, and raise the peak.
        spare = slice(self._size + self.count, self._size + 2 * self.count)
        rows, scratch = self._token[spare], self._prob[spare]
        by_token = scratch.view(np.int32)[: self.count]
        sort_rows(None, token, np.empty(self._code_count + 1, np.int32), by_token)
        sort_rows(by_token, self._pending(), starts, rows)
        for column in self._columns():
            _permute(column, rows, scratch.view(column.dtype)[: self.count])
        is_repeat = np.zeros(self.count + 1, bool)
        np.equal(token[1:], token[:-1], out=is_repeat[1:-1])
        is_repeat[starts] = False
        starts += self._size
        self._contexts, self._size = self._size, self._size + self.count
        self._begin_level()
        return int(rows[is_repeat[:-1]].min()) if is_repeat.any() else None

    def finish(self) -> Backoff:
        self._resize(self._size, self._contexts)
        return Backoff(self._first_child, self._token, self._prob, self._scale, np.empty(0))

    def _begin_level(self) -> None:
        self._length, self.count = self._length + 1, 0
        self._prefixes = [np.empty((self._length - 1, 0), np.int32)]
        self._suffixes = self._prefixes.copy()

    def _pending(self) -> Ints:
        """The context of each n-gram of this level, or a negative number if the file lacks it.

        They borrow the room that the n-grams' own first children will take.
        """
        return self._first_child[self._size + 1 :][: self.count]

    def _columns(self) -> list[NDArray[Any]]:
        """What is kept of the n-grams of this level. The top order has no weights."""
        columns: list[NDArray[Any]] = [self._token, self._prob, self._scale]
        kept = 3 if self._length < self._order else 2
        return [column[self._size : self._size + self.count] for column in columns[:kept]]

    def _reserve(self, extra: int) -> None:
        """Make room for more nodes, and for sorting this level."""
        if self._size + self.count + extra > MAX_NODES:
            raise OverflowError
        needed = self._size + 2 * (self.count + extra)
        if needed > len(self._token):
            self._resize(needed + needed // 4, needed + needed // 4)

    def _resize(self, nodes: int, contexts: int) -> None:
        self._first_child.resize(contexts + 1, refcheck=False)
        self._token.resize(nodes, refcheck=False)
        self._prob.resize(nodes, refcheck=False)
        self._scale.resize(contexts, refcheck=False)

    def _find(self, ngrams: Ints) -> Ints:
        return find_nodes(self._first_child, self._token, ngrams)

    def _missing(self, ngrams: Ints) -> Ints:
        return ngrams.compress(self._find(ngrams) < 0, axis=1)

    def _adopt_orphans(self) -> None:
        """Add what a pruned file leaves out of the levels below."""
        prefixes = np.hstack(self._prefixes)
        missing = np.hstack([prefixes, *self._suffixes])
        del self._prefixes, self._suffixes
        orphans = np.flatnonzero(self._pending() < 0)
        self._pending()[orphans] = 0
        self._include(missing)
        self._pending()[orphans] = self._find(prefixes)

    def _include(self, ngrams: Ints) -> None:
        """Insert missing n-grams, with the probabilities that backing off gives them."""
        if not ngrams.size:
            return
        self._include(self._missing(ngrams[:-1]))
        self._include(self._missing(ngrams[1:]))
        context = self._find(ngrams[:-1])
        distinct = np.unique(context.astype(np.int64) << 32 | ngrams[-1], return_index=True)[1]
        ngrams, context = ngrams.take(distinct, axis=1), context[distinct]
        self._reserve(len(context))
        places = ~self._find(ngrams)
        with np.errstate(under="ignore"):
            prob = self._scale[context] * self._prob[self._find(ngrams[1:])]
        first_child, end = self._first_child, self._size + self.count
        self._pending()[:] += _how_many_up_to(places, self._size)[self._pending()]
        first_child[: self._contexts + 1] += _how_many_up_to(context + 1, self._contexts + 1)
        _insert(first_child, end + 1, places, first_child[places])
        self._contexts += len(places) if len(ngrams) < self._length - 1 else 0
        _insert(self._token, end, places, ngrams[-1])
        _insert(self._prob, end, places, prob)
        _insert(self._scale, end if self._length < self._order else self._size, places, 1)
        self._size += len(places)


def _permute(column: NDArray[Any], rows: Ints, result: NDArray[Any]) -> None:
    """`take` is quicker than indexing, but would copy all the rows to 64 bits at once."""
    step = 1 << 14
    for begin in range(0, len(rows), step):
        result[begin : begin + step] = column.take(rows[begin : begin + step])
    column[:] = result


def _how_many_up_to(ascending: Ints, size: int) -> Ints:
    """For each number below `size`, how many of `ascending` are at most that."""
    steps = np.diff(ascending, prepend=0, append=size)
    return np.arange(len(steps), dtype=np.int32).repeat(steps)


def _insert(array: NDArray[Any], size: int, places: Ints, values: NDArray[Any] | float) -> None:
    """As `np.insert` into `array[:size]` at ascending places, but within the array."""
    open_gaps(array[: size + len(places)].view(np.uint8), array.itemsize, places)
    array[places + np.arange(len(places))] = values
