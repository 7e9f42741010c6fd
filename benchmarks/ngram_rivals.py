"""What "mls-discounted" is weighed against: its rejected variants, and tuned Kneser-Ney."""

from collections import Counter, defaultdict
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize

from confest.ngram import NgramModel, _smoothing


def development_split(train):
    """The training sentences less every ninth, and those."""
    return [sentence for i, sentence in enumerate(train) if i % 9 != 8], train[8::9]


def with_unknowns(sentences, vocabulary):
    known = set(vocabulary)
    return [[word if word in known else "<unk>" for word in sentence] for sentence in sentences]


def top_order_only(counts):
    model = _smoothing._cappable(_smoothing.kneser_ney(counts))
    counts = counts._replace(occurrences=np.maximum(counts.occurrences - 1, 0))
    _smoothing.select_contexts(counts, model, _smoothing._backed_onto(counts), chained=False)
    return model


def above_unigrams(counts):
    with patch("confest.pmf.MaximumLikelihoodSet.select", lambda _, reference: reference):
        return _smoothing.mls_discounted(counts)


def from_occurrences(counts):
    with patch.object(_smoothing, "_adjusted", lambda counts: counts.occurrences):
        return _smoothing.mls_discounted(counts)


VARIANTS = {
    "Every order (chosen)": _smoothing.mls_discounted,
    "Every order but unigrams": above_unigrams,
    "The top order only": top_order_only,
    "Every order, from occurrences": from_occurrences,
}


def fit_variant(name, order, min_count, train):
    with patch.dict(_smoothing.SMOOTHINGS, {"mls-discounted": VARIANTS[name]}):
        return NgramModel(order, "mls-discounted", min_count).fit(train)


def longest_ngrams(sentences, order):
    for sentence in sentences:
        tokens = ("<s>", *sentence, "</s>")
        yield from (tokens[max(0, end - order) : end] for end in range(2, len(tokens) + 1))


class FreeDiscounts:
    """Kneser-Ney's log-likelihoods of some sentences, as a function of its discounts."""

    def __init__(self, order, min_count, train, test):
        vocabulary = NgramModel(1, min_count=min_count).fit(train).vocabulary
        self.uniform = 1 / len(vocabulary)
        self.starts = np.cumsum([0, *(len(sentence) + 1 for sentence in test[:-1])])
        counts = Counter(longest_ngrams(with_unknowns(train, vocabulary), order))
        for length in range(order, 1, -1):
            counts.update([ngram[1:] for ngram in counts if len(ngram) == length])
        # A context's total, then how many words it has with a count of 1, of 2, and of 3 or more.
        contexts = defaultdict(lambda: [0, 0, 0, 0])
        for ngram, count in counts.items():
            row = contexts[ngram[:-1]]
            row[0] += count
            row[min(count, 3)] += 1
        scored = list(longest_ngrams(with_unknowns(test, vocabulary), order))
        self.levels = []
        for length in range(1, order + 1):
            tails = [ngram[-length:] for ngram in scored]
            seen = [i for i, g in enumerate(tails) if len(g) == length and g[:-1] in contexts]
            table = np.array([[counts[tails[i]], *contexts[tails[i][:-1]]] for i in seen])
            self.levels.append((np.array(seen), table[:, 0], table[:, 1], table[:, 2:] * 1.0))
        self.tokens = len(scored)

    def __call__(self, discounts):
        p = np.full(self.tokens, self.uniform)
        for d, (seen, count, total, kinds) in zip(
            discounts.reshape(-1, 3), self.levels, strict=True
        ):
            taken = np.append(0, d).take(count, mode="clip")
            p[seen] = (count - taken + kinds @ d * p[seen]) / total
        return np.add.reduceat(np.log(p), self.starts)


def tuned_kneser_ney(order, min_count, train, test):
    """The test's log-likelihoods, under the discounts that are best for the development part."""
    development = FreeDiscounts(order, min_count, *development_split(train))
    best = minimize(
        lambda discounts: -development(discounts).sum() / development.tokens,
        np.tile([0.7, 1.1, 1.5], order),
        bounds=[(0.01, 1), (0.01, 2), (0.01, 3)] * order,
    )
    return FreeDiscounts(order, min_count, train, test)(best.x)
