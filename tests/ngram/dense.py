"""A slow twin of NgramModel, written from the definitions, with one dense row a context."""

from collections import Counter, defaultdict
from functools import cache
from itertools import groupby
from statistics import linear_regression

import numpy as np
from scipy.optimize import brentq


def select_by_root_finding(counts, reference):
    def weights(log_s):
        return np.minimum(np.maximum(np.exp(log_s) * reference, counts), counts + 1)

    def balance(log_s):
        clipped = weights(log_s)
        return clipped @ (np.log(clipped / reference) - log_s)

    # The margin keeps the bracket valid where the balance is zero but for rounding.
    root = brentq(lambda log_s: balance(log_s) + 1e-13, -1, 100, xtol=1e-14, maxiter=500)
    return weights(root) / weights(root).sum()


class DenseModel:
    def __init__(self, sentences, order, smoothing, min_count=1, select=select_by_root_finding):
        self.order, self.smoothing, self.select = order, smoothing, select
        frequency = Counter(word for sentence in sentences for word in sentence)
        self.words = {word for word, count in frequency.items() if count >= min_count}
        self.vocabulary = ("</s>", "<unk>", *sorted(self.words))

        self.raw = defaultdict(Counter)
        preceding = defaultdict(set)
        for sentence, times in Counter(map(tuple, sentences)).items():
            tokens = ("<s>", *map(self.known, sentence), "</s>")
            for end in range(1, len(tokens)):
                for start in range(max(0, end - order + 1), end + 1):
                    self.raw[tokens[start:end]][tokens[end]] += times
                    if start:
                        preceding[tokens[start : end + 1]].add(tokens[start - 1])
        self.adjusted = {
            context: row
            if self.is_longest(context)
            else {word: len(preceding[(*context, word)]) for word in row}
            for context, row in self.raw.items()
        }
        self.discounts = [self.estimate_discounts(length) for length in range(order)]
        self.place = {word: place for place, word in enumerate(self.vocabulary)}
        self.mls, self.mls_discounted = cache(self.mls), cache(self.mls_discounted)
        self.kneser_ney = cache(self.kneser_ney)

    def known(self, word):
        return word if word in self.words or word in ("<s>", "</s>") else "<unk>"

    def is_longest(self, context):
        return len(context) == self.order - 1 or context[:1] == ("<s>",)

    def dense(self, row):
        counts = np.zeros(len(self.vocabulary), int)
        counts[[self.place[word] for word in row]] = list(row.values())
        return counts

    def estimate_discounts(self, length):
        rows = [row for context, row in self.adjusted.items() if len(context) == length]
        n = Counter(count for row in rows for count in row.values())
        if n[1] and n[2] and n[3] and n[4]:
            y = n[1] / (n[1] + 2 * n[2])
            found = [1 - 2 * y * n[2] / n[1], 2 - 3 * y * n[3] / n[2], 3 - 4 * y * n[4] / n[3]]
            if min(found) > 1e-9:
                return np.array([0, *found])
        return np.array([0, 0.5, 1, 1.5])

    def kneser_ney(self, context):
        return self.interpolated(context, self.kneser_ney)

    def interpolated(self, context, order_below):
        lower = order_below(context[1:]) if context else 1 / len(self.vocabulary)
        if context not in self.adjusted:
            return lower
        counts = self.dense(self.adjusted[context])
        taken = self.discounts[len(context)][np.minimum(counts, 3)]
        return (counts - taken + taken.sum() * lower) / counts.sum()

    def zipf(self):
        counts = self.dense(self.raw[()])
        ranked = list(enumerate(sorted(counts, reverse=True), 1))
        points = np.log([point for point in ranked if point[1]])
        exponent = max(1, -linear_regression(*points.T).slope) if len(points) > 1 else 1
        share = {
            count: np.mean([float(rank) ** -exponent for rank, _ in tied])
            for count, tied in groupby(ranked, key=lambda point: point[1])
        }
        weights = np.array([share[count] for count in counts])
        return weights / weights.sum()

    def selected(self, context, reference):
        if context not in self.raw:
            return reference
        return self.select(self.dense(self.raw[context]), reference)

    def mls(self, context):
        return self.selected(context, self.mls(context[1:]) if context else self.zipf())

    def less_one(self, context):
        return np.maximum(self.dense(self.adjusted.get(context, {})) - 1, 0)

    def mls_discounted(self, context):
        return self.select(self.less_one(context), self.interpolated(context, self.mls_discounted))

    def distribution(self, context):
        context = tuple(map(self.known, context))[max(0, len(context) - self.order + 1) :]
        if self.smoothing == "mls":
            return self.mls(context)
        if self.smoothing == "mls-discounted":
            return self.mls_discounted(context)
        if self.smoothing == "mls-kn" and self.is_longest(context):
            return self.selected(context, self.kneser_ney(context))
        return self.kneser_ney(context)

    def log_likelihood(self, sentence):
        tokens = ["<s>", *map(self.known, sentence), "</s>"]
        return sum(
            np.log(self.distribution(tokens[:i])[self.vocabulary.index(tokens[i])])
            for i in range(1, len(tokens))
        )


class PrunedModel(DenseModel):
    """Kneser-Ney, in which a dropped n-gram gives its whole count to the order below."""

    def __init__(
        self, sentences, order, min_count=1, prune=(0,), vocabulary=None, vocabulary_pad=0
    ):
        super().__init__(sentences, order, "kneser-ney", min_count)
        if isinstance(vocabulary, int):
            ranked = sorted(self.words, key=lambda word: (-self.raw[()][word], word))
            vocabulary = ranked[:vocabulary]
        allowed = {"<s>", "</s>", "<unk>", *(self.words if vocabulary is None else vocabulary)}
        self.kept = {("</s>",), ("<unk>",)} | {
            (*context, word)
            for context, row in self.raw.items()
            for word, count in row.items()
            if count > prune[min(len(context), len(prune) - 1)] and {*context, word} <= allowed
        }
        self.kept_words = tuple(word for word in self.vocabulary if (word,) in self.kept)
        self.uniform = 1 / max(len(self.kept_words), vocabulary_pad)

    def kneser_ney(self, context):
        lower = self.kneser_ney(context[1:]) if context else self.uniform
        if context not in self.adjusted:
            return lower
        row, discounts = self.adjusted[context], self.discounts[len(context)]
        own = {w: n - discounts[min(n, 3)] for w, n in row.items() if (*context, w) in self.kept}
        shares = np.array([own.get(word, 0) for word in self.kept_words]) / sum(row.values())
        return shares + (1 - shares.sum()) * lower

    def distribution(self, context):
        kept = [word if word in ("<s>", *self.kept_words) else "<unk>" for word in context]
        return super().distribution(kept)
