"""The n-gram smoothings: perplexity on held-out text, and accuracy beside dense rows."""

import math
import re
import shutil
import subprocess
from collections import Counter

import numpy as np

from confest.ngram import NgramModel
from confest.pmf import MaximumLikelihoodSet

from .harness import print_table
from .ngram import TOKEN, bible
from .ngram_rivals import (
    VARIANTS,
    development_split,
    fit_variant,
    longest_ngrams,
    tuned_kneser_ney,
    with_unknowns,
)

SMOOTHINGS = ["kneser-ney", "mls", "mls-kn", "mls-discounted"]
ORDERS = range(1, 6)
CHARACTER_ORDERS = [3, 5, 7, 10]
MIN_COUNT = 2
RESAMPLES = 2000
CHECKED_CONTEXTS = 1000
SENTENCE_END = re.compile(r"(?<!\bmr)(?<!\bmrs)(?<!\bdr)(?<!\bst)([.!?]\"?)\s+")


def austen():
    """Jane Austen's six novels: the training sentences, and every tenth sentence to test on."""
    script = "writeLines(janeaustenr::austen_books()$text)"
    text = subprocess.check_output(["Rscript", "-e", script], encoding="utf-8")
    paragraphs = [" ".join(part.split()) for part in text.lower().replace("_", "").split("\n\n")]
    lines = SENTENCE_END.sub("\\1\n", "\n".join(paragraphs)).splitlines()
    sentences = [TOKEN.findall(line) for line in lines if line]
    return [sentence for i, sentence in enumerate(sentences) if i % 10 != 9], sentences[9::10]


def token_counts(sentences):
    return np.array([len(sentence) + 1 for sentence in sentences])


def perplexity(log_likelihoods, test):
    return f"{math.exp(-log_likelihoods.sum() / token_counts(test).sum()):.3f}"


def gain(log_likelihoods, baseline, test):
    """The percentage by which perplexity falls, and its 95% paired bootstrap interval."""
    pairs = np.column_stack([log_likelihoods - baseline, token_counts(test)])

    def percentage(rows):
        difference, tokens = rows.sum(axis=0)
        return -100 * math.expm1(-difference / tokens)

    rng = np.random.default_rng(0)
    resampled = [percentage(rng.choice(pairs, len(pairs))) for _ in range(RESAMPLES)]
    low, high = np.quantile(resampled, [0.025, 0.975])
    return f"{percentage(pairs):.2f} ({low:.2f} to {high:.2f})"


def scores(smoothing, train, test, orders=ORDERS, min_count=MIN_COUNT):
    return [NgramModel(n, smoothing, min_count).fit(train).log_likelihoods(test) for n in orders]


def gains(found, baselines, test):
    return [gain(*pair, test) for pair in zip(found, baselines, strict=True)]


def discounted_gains(train, test, orders, min_count=MIN_COUNT):
    found, baselines = (
        scores(smoothing, train, test, orders, min_count)
        for smoothing in ("mls-discounted", "kneser-ney")
    )
    return gains(found, baselines, test)


def print_by_order(title, orders, rows):
    print_table([title, *(f"Order {order}" for order in orders)], rows)


def print_perplexities(name, train, test):
    for part, sentences in [("train", train), ("test", test)]:
        print(f"{name}, {part}: {len(sentences):,} sentences, {sum(map(len, sentences)):,} tokens")
    found = {f'`"{smoothing}"`': scores(smoothing, train, test) for smoothing in SMOOTHINGS}
    found["Tuned Kneser-Ney"] = [tuned_kneser_ney(n, MIN_COUNT, train, test) for n in ORDERS]
    print_by_order(
        name,
        ORDERS,
        ([label, *(perplexity(each, test) for each in row)] for label, row in found.items()),
    )
    plain, discounted = found['`"kneser-ney"`'][1:], found['`"mls-discounted"`'][1:]
    print_by_order(
        f"{name}: gain, %",
        ORDERS[1:],
        [
            ["Over Kneser-Ney", *gains(discounted, plain, test)],
            ["With `min_count=1`", *discounted_gains(train, test, ORDERS[1:], min_count=1)],
            ["Trained on a tenth", *discounted_gains(train[::10], test, ORDERS[1:])],
            ["Over tuned Kneser-Ney", *gains(discounted, found["Tuned Kneser-Ney"][1:], test)],
        ],
    )


def print_character_gains(corpora):
    def row(name):
        train, test = ([list(" ".join(sentence)) for sentence in part] for part in corpora[name])
        return name, *discounted_gains(train, test, CHARACTER_ORDERS)

    print_by_order("Characters: gain, %", CHARACTER_ORDERS, map(row, corpora))


def print_variants(train):
    train, development = development_split(train)
    baselines = scores("kneser-ney", train, development, ORDERS[1:])

    def row(name):
        models = (fit_variant(name, order, MIN_COUNT, train) for order in ORDERS[1:])
        found = [model.log_likelihoods(development) for model in models]
        return name, *gains(found, baselines, development)

    print_by_order("Development verses: gain, %", ORDERS[1:], map(row, VARIANTS))


def print_accuracy(train):
    """Compare sparse trigram rows with `MaximumLikelihoodSet.select` on the dense counts."""
    models = {name: NgramModel(3, name, MIN_COUNT).fit(train) for name in SMOOTHINGS}
    plain = models["kneser-ney"]
    column = {word: i for i, word in enumerate(plain.vocabulary)}
    counts = Counter(longest_ngrams(with_unknowns(train, column), 3))
    contexts = list(dict.fromkeys(ngram[:-1] for ngram in counts if ngram[0] != "<s>"))
    step = len(contexts) // CHECKED_CONTEXTS
    rows = {context: np.zeros(len(column)) for context in contexts[::step][:CHECKED_CONTEXTS]}
    for ngram, count in counts.items():
        if ngram[:-1] in rows:
            rows[ngram[:-1]][column[ngram[-1]]] = count

    def selected(smoothing, context, dense):
        lower, reference = models[smoothing].distribution(context[1:]), plain.distribution(context)
        if smoothing == "mls":
            reference = lower
        elif smoothing == "mls-discounted":
            plain_lower, unseen = plain.distribution(context[1:]), dense.argmin()
            reference += reference[unseen] / plain_lower[unseen] * (lower - plain_lower)
            dense = np.maximum(dense - 1, 0)
        return MaximumLikelihoodSet(dense).select(reference)

    def row(smoothing):
        sum_error = gap = 0
        for context, dense in rows.items():
            p = models[smoothing].distribution(context)
            sum_error = max(sum_error, abs(math.fsum(p) - 1))
            gap = max(gap, abs(p / selected(smoothing, context, dense) - 1).max())
        return f'`"{smoothing}"`', f"{sum_error:.0e}", f"{gap:.0e}"

    print_table(
        [f"{len(rows):,} trigram contexts", "Largest error of a sum", "Largest relative gap"],
        map(row, SMOOTHINGS[1:]),
    )


def main():
    if not (shutil.which("bible") and shutil.which("Rscript")):
        print("Skipped: the texts come from Debian's packages bible-kjv and r-cran-janeaustenr.")
        return
    corpora = {"Bible": bible(), "Austen": austen()}
    for name, (train, test) in corpora.items():
        print_perplexities(name, train, test)
    print_character_gains(corpora)
    print_variants(corpora["Bible"][0])
    print_accuracy(corpora["Bible"][0])


if __name__ == "__main__":
    main()
