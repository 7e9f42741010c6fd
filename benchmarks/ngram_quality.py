"""The n-gram smoothings: perplexity on held-out text, and accuracy beside dense rows."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np

from confest.ngram import NgramModel
from confest.pmf import MaximumLikelihoodSet

from .harness import print_table
from .ngram import MIN_COUNT, SMOOTHINGS, bible, count_trigrams, padded

ORDERS = range(1, 6)
CHECKED_CONTEXTS = 1000


def with_unknowns(verses, vocabulary):
    known = set(vocabulary)
    return [[word if word in known else "<unk>" for word in verse] for verse in verses]


def laplace_bigram_perplexity(train, test):
    vocabulary = NgramModel(1, min_count=MIN_COUNT).fit(train).vocabulary
    seen, scored = (
        [pair for verse in with_unknowns(part, vocabulary) for pair in pairwise(padded(verse, 2))]
        for part in (train, test)
    )
    pairs, contexts = Counter(seen), Counter(first for first, _ in seen)
    logs = [math.log((pairs[a, b] + 1) / (contexts[a] + len(vocabulary))) for a, b in scored]
    return math.exp(-np.mean(logs))


def print_perplexities():
    train, test = bible()

    def row(smoothing):
        models = (NgramModel(order, smoothing, MIN_COUNT).fit(train) for order in ORDERS)
        return f'`"{smoothing}"`', *(f"{model.perplexity(test):.2f}" for model in models)

    laplace = ["Laplace", "", f"{laplace_bigram_perplexity(train, test):.2f}", "", "", ""]
    print_table(
        ["Perplexity", *(f"Order {order}" for order in ORDERS)], [*map(row, SMOOTHINGS), laplace]
    )


def print_accuracy():
    """Compare sparse trigram rows with `MaximumLikelihoodSet.select` on the dense counts."""
    train, _ = bible()
    models = {name: NgramModel(3, name, MIN_COUNT).fit(train) for name in SMOOTHINGS}
    vocabulary = models["mls"].vocabulary
    column = {word: i for i, word in enumerate(vocabulary)}
    counts = count_trigrams(with_unknowns(train, vocabulary))
    contexts = list(dict.fromkeys(trigram[:2] for trigram in counts if trigram[0] != "<s>"))
    step = len(contexts) // CHECKED_CONTEXTS
    rows = {context: np.zeros(len(column)) for context in contexts[::step][:CHECKED_CONTEXTS]}
    for (first, second, word), count in counts.items():
        if (first, second) in rows:
            rows[first, second][column[word]] = count

    def row(smoothing):
        sum_error = gap = 0
        for context, dense in rows.items():
            p = models[smoothing].distribution(context)
            if smoothing == "mls":
                reference = models["mls"].distribution(context[1:])
            else:
                reference = models["kneser-ney"].distribution(context)
            sum_error = max(sum_error, abs(math.fsum(p) - 1))
            gap = max(gap, abs(p / MaximumLikelihoodSet(dense).select(reference) - 1).max())
        return f'`"{smoothing}"`', f"{sum_error:.0e}", f"{gap:.0e}"

    print_table(
        [f"{len(rows):,} trigram contexts", "Largest error of a sum", "Largest relative gap"],
        map(row, ["mls", "mls-kn"]),
    )


if __name__ == "__main__":
    print_perplexities()
    print_accuracy()
