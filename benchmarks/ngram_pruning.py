"""What pruning saves and costs, and which options keep a model fit to filter text."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from confest.ngram import NgramModel

from .harness import best_seconds, print_table
from .ngram import bible

PRUNINGS = [
    (3, {}),
    (3, {"prune": (0, 0, 1)}),
    (3, {"vocabulary": 5000}),
    (5, {}),
    (5, {"prune": (0, 0, 1)}),
    (5, {"prune": (0, 1, 1, 2)}),
]
FILTERS = [
    {},
    {"prune": (0, 0, 1)},
    {"prune": (1,)},
    {"vocabulary": 5000},
    {"min_count": 2},
    {"min_count": 20},
]
GIBBERISH_LENGTH = 25  # about a verse's


def label(options):
    return ", ".join(f"`{name}={value}`" for name, value in options.items()) or "None"


def pruning_row(order, options, train, test, folder):
    model = NgramModel(order, **options)
    fit = best_seconds(lambda: model.fit(train), 7)
    own, arpa = Path(folder, "model.ngram"), Path(folder, "model.arpa")
    model.save(own)
    model.to_arpa(arpa)
    header = arpa.read_text().splitlines()[1 : order + 1]
    return (
        str(order),
        label(options),
        f"{sum(int(line.partition('=')[2]) for line in header):,}",
        *(f"{path.stat().st_size / 1e6:.1f}" for path in (own, arpa)),
        f"{model.perplexity(test):.3f}",
        f"{fit:.3f}",
    )


def filter_row(options, train, test):
    """No word of the gibberish is known, so its spelling doesn't matter."""
    model = NgramModel(3, **options).fit(train)
    gibberish = model.perplexity([["xqzv"] * GIBBERISH_LENGTH])
    worse = np.mean(model.sentence_scores(test).perplexity() > gibberish)
    return label(options), f"{gibberish:,.0f}", f"{100 * worse:.1f}"


def main():
    if not shutil.which("bible"):
        print("Skipped: the text comes from the `bible` command, in Debian's package bible-kjv.")
        return
    train, test = bible()
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ["Order", "Options", "N-grams", "File, MB", "ARPA, MB", "Perplexity", "Fit, s"],
            (pruning_row(*pruning, train, test, folder) for pruning in PRUNINGS),
        )
    print_table(
        ["Options", "Perplexity of gibberish", "Verses that score worse, %"],
        (filter_row(options, train, test) for options in FILTERS),
    )


if __name__ == "__main__":
    main()
