"""Gathers the n-grams of an ARPA file, in any order, into the trie that scoring needs."""

from dataclasses import dataclass

import numpy as np

from confest._inputs.numbers import Floats
from confest.ngram._arpa_native import find_children, sort_rows
from confest.ngram._trie import FIRST_PREDICTED, MAX_NODES, START, Backoff, Ints


@dataclass
class _Level:
    """The n-grams of one length, sorted and numbered from 0. A unigram's number is its code."""

    starts: Ints  # the children of node c of the level below are starts[c] up to starts[c + 1]
    token: Ints
    prob: Floats
    scale: Floats  # empty at the top order


class GrowingTrie:
    """For each length from 2 up: `begin`, `add` all its n-grams, and `sort`."""

    def __init__(self, prob: Floats, scale: Floats, order: int) -> None:
        """Begin with the unigrams, by code."""
        self._order = order
        codes = np.arange(len(prob), dtype=np.int32)
        starts = np.array(
            [FIRST_PREDICTED] if order > 1 else [FIRST_PREDICTED, len(prob)], np.int32
        )
        self._levels = [_Level(starts, codes, prob, scale if order > 1 else scale[:START])]

    def begin(self, declared: int) -> None:
        """The `declared` number of n-grams is a hint, and may be false."""
        self._declared, self.count = declared, 0
        # Each n-gram's context, last token, probability and weight, in the file's order.
        self._columns = [np.empty(0, kind) for kind in (np.int32, np.int32, float, float)]
        # The prefixes and suffixes that the level below lacks, each in the file's order.
        self._prefixes = [np.empty((len(self._levels), 0), np.int32)]
        self._suffixes = self._prefixes.copy()

    def add(self, ngrams: Ints, prob: Floats, scale: Floats) -> None:
        """Take n-grams, one in each column of `ngrams`."""
        context = self._find(ngrams[:-1])
        self._prefixes.append(ngrams[:-1, context < 0])
        self._suffixes.append(ngrams[1:, self._find(ngrams[1:]) < 0])
        end = self.count + len(prob)
        parts = context, ngrams[-1], prob, scale
        for column, part in zip(self._columns, parts[: 3 + self._has_weights()], strict=False):
            if end > len(column):  # grow only as fast as the file bears its count out
                column.resize(max(end, min(2 * end, self._declared)), refcheck=False)
            column[self.count : end] = part
        self.count = end

    def sort(self) -> int | None:
        """Complete the level. If an n-gram came twice, return how many were added before it."""
        context, token, prob, scale = (column[: self.count] for column in self._columns)
        self._columns = []  # from here on, each array is freed as soon as it can be
        self._require_room(self.count)
        self._adopt_orphans(context)
        rows = sort_rows(np.arange(self.count, dtype=np.int32), token, len(self._levels[0].token))[
            0
        ]
        rows, starts = sort_rows(rows, context, len(self._levels[-1].token))
        del context
        token = token[rows]
        prob = prob[rows]
        scale = scale[rows] if self._has_weights() else scale
        self._levels.append(_Level(starts, token, prob, scale))
        is_repeat = np.zeros(self.count + 1, bool)
        np.equal(token[1:], token[:-1], out=is_repeat[1:-1])
        is_repeat[starts] = False
        return int(rows[is_repeat[:-1]].min()) if is_repeat.any() else None

    def finish(self) -> Backoff:
        """Number the nodes as _trie.py says. This uses the trie up."""
        end = len(self._levels[0].token)
        for length, level in enumerate(self._levels[1:], 2):
            # The root is no unigram, and each level's children end where those of the next start.
            level.starts = level.starts[int(length == 2) : -1 if length < self._order else None]
            level.starts += end
            end += len(level.token)
        return Backoff(*map(self._joined, ("starts", "token", "prob", "scale")), np.empty(0))

    def _joined(self, name: str) -> np.ndarray:
        """As `np.concatenate`, but each part is freed once it is copied."""
        parts = [vars(level).pop(name) for level in self._levels]
        whole = np.empty(end := sum(map(len, parts)), parts[0].dtype)
        while parts:
            begin = end - len(parts[-1])
            whole[begin:end], end = parts.pop(), begin
        return whole

    def _has_weights(self) -> bool:
        return len(self._levels) + 1 < self._order

    def _find(self, ngrams: Ints) -> Ints:
        """The node of each n-gram within its level, or a negative number."""
        nodes: Ints = ngrams[0].copy()
        for level, tokens in zip(self._levels[1:], ngrams[1:], strict=False):
            find_children(level.starts, level.token, nodes, np.ascontiguousarray(tokens))
        return nodes

    def _adopt_orphans(self, context: Ints) -> None:
        """Add what a pruned file leaves out of the levels below, and renumber `context` to suit."""
        prefixes = np.hstack(self._prefixes)
        missing = np.hstack([prefixes, *self._suffixes])
        self._prefixes, self._suffixes = [], []
        if missing.size:
            is_orphan = context < 0
            context += self._include(missing).searchsorted(context, "right")
            context[is_orphan] = self._find(prefixes)

    def _include(self, ngrams: Ints) -> Ints:
        """Insert those that are missing, as backing off scores them, before the returned nodes."""
        ngrams = ngrams[:, self._find(ngrams) < 0]
        if not ngrams.size:
            return np.empty(0, np.int32)
        self._include(ngrams[:-1])
        self._include(ngrams[1:])
        context = self._find(ngrams[:-1])
        distinct = np.unique(context.astype(np.int64) << 32 | ngrams[-1], return_index=True)[1]
        ngrams, context = ngrams[:, distinct], context[distinct]
        self._require_room(self.count + len(context))
        places = ~self._find(ngrams)
        below, level, *above = self._levels[len(ngrams) - 2 :]
        with np.errstate(under="ignore"):
            prob = below.scale[context] * below.prob[self._find(ngrams[1:])]
        level.starts[1:] += np.bincount(context, minlength=len(below.token)).cumsum(dtype=np.int32)
        level.token = np.insert(level.token, places, ngrams[-1])
        level.prob = np.insert(level.prob, places, prob)
        level.scale = np.insert(level.scale, places, 1)
        if above:
            above[0].starts = np.insert(above[0].starts, places, above[0].starts[places])
        return places

    def _require_room(self, extra: int) -> None:
        if sum(len(level.token) for level in self._levels) + extra > MAX_NODES:
            raise OverflowError
