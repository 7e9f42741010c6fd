"""N-gram models on the King James Bible: cost beside Counter and nltk."""

import argparse
import multiprocessing
import re
import shutil
import subprocess
import sys
import time
from collections import Counter

from confest.ngram import NgramModel

from .harness import best_seconds, peak_megabytes, print_table

SMOOTHINGS = ["kneser-ney", "mls", "mls-kn", "mls-discounted"]
MIN_COUNT = 2
TOKEN = re.compile(r"[a-z']+|[^\sa-z']")
NLTK_SAMPLE = 200  # trigrams; nltk would take hours to score them all


def bible():
    """The training verses, and every tenth verse to test on."""
    text = subprocess.check_output(["bible", "-f", "gen1:1-rev22:21"], text=True)
    verses = [TOKEN.findall(line.partition(" ")[2].lower()) for line in text.splitlines()]
    return [verse for i, verse in enumerate(verses) if i % 10 != 9], verses[9::10]


def resized(verses, tenths):
    """Every tenth verse, or copies that share no word, so that n-grams grow with the text."""
    if tenths == 1:
        return verses[::10]
    renamed = (
        [sys.intern(f"{word}{copy}") for word in verse]
        for copy in range(1, tenths // 10)
        for verse in verses
    )
    return [*verses, *renamed]


def padded(verse, order):
    return [*["<s>"] * (order - 1), *verse, "</s>"]


def trigrams(verse):
    tokens = padded(verse, 3)
    return zip(tokens, tokens[1:], tokens[2:], strict=False)


def count_trigrams(verses):
    counts = Counter()
    for verse in verses:
        counts.update(trigrams(verse))
    return counts


def nltk_seconds(train, test):
    """The time to fit, and to score the test verses at the pace of a sample."""
    from nltk.lm import KneserNeyInterpolated, Vocabulary
    from nltk.lm.preprocessing import padded_everygram_pipeline

    start = time.perf_counter()
    ngrams, words = padded_everygram_pipeline(3, train)
    model = KneserNeyInterpolated(3, vocabulary=Vocabulary(words, unk_cutoff=MIN_COUNT))
    model.fit(ngrams)
    fit = time.perf_counter() - start
    scored = [trigram for verse in test for trigram in trigrams(verse)]
    sample = scored[:: len(scored) // NLTK_SAMPLE]
    return fit, best_seconds(lambda: model.perplexity(sample), 1) * len(scored) / len(sample)


def measure(job, tenths=10):
    """Training tokens, seconds to fit and to score, and peak memory without and with the job."""
    train, test = (resized(part, tenths) for part in bible())
    before = peak_megabytes()
    repeats = 5 if tenths <= 10 else 2
    if job == "Counter":
        fit, score = best_seconds(lambda: count_trigrams(train), repeats), 0
    elif job == "nltk":
        fit, score = nltk_seconds(train, test)
    else:
        fit = best_seconds(lambda: NgramModel(3, job, MIN_COUNT).fit(train), repeats)
        model = NgramModel(3, job, MIN_COUNT).fit(train)
        score = best_seconds(lambda: model.perplexity(test), repeats)
    return sum(map(len, train)), fit, score, before, peak_megabytes()


def in_new_process(function, *arguments):
    """Peak memory never falls, and a child inherits its parent's, so the parent does no work."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def cost_rows(jobs):
    labels = {"Counter": "`Counter`, counting only", "nltk": "nltk `KneserNeyInterpolated`"}
    for job in ["Counter", *jobs]:
        _, fit, score, _, peak = in_new_process(measure, job)
        if job == "Counter":
            counting = fit
        yield (
            labels.get(job, f'`"{job}"`'),
            f"{fit:.3f}",
            f"about {score:,.0f}" if job == "nltk" else f"{score:.3f}" if score else "",
            f"{(fit + score) / counting:,.{0 if job == 'nltk' else 2}f}",
            f"{peak:,.0f}",
        )


def growth_rows():
    for name, tenths in [("A tenth", 1), ("The whole", 10), ("Ten times", 100)]:
        tokens, fit, score, _, peak = in_new_process(measure, "mls-kn", tenths)
        _, counting, _, text, counter_peak = in_new_process(measure, "Counter", tenths)
        seconds = (f"{value:.3f}" for value in (fit + score, counting))
        yield name, f"{tokens:,}", *seconds, *(f"{mb:,.0f}" for mb in (peak, counter_peak, text))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nltk", action="store_true", help="also time nltk, which is slow")
    options = parser.parse_args()
    if not shutil.which("bible"):
        print("Skipped: the text comes from the `bible` command, in Debian's package bible-kjv.")
        return
    print_table(
        ["Trigrams", "Fit, s", "Score, s", "Both, over `Counter`", "Peak, MB"],
        cost_rows([*SMOOTHINGS, "nltk"] if options.nltk else SMOOTHINGS),
    )
    print_table(
        [
            "Text",
            "Tokens",
            '`"mls-kn"`, s',
            "`Counter`, s",
            '`"mls-kn"` peak, MB',
            "`Counter` peak, MB",
            "Peak with the text alone, MB",
        ],
        growth_rows(),
    )


if __name__ == "__main__":
    main()
