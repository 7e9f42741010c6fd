"""The peak memory of fitting and loading n-gram models, on random text."""

import tempfile
from pathlib import Path

import numpy as np

from confest.ngram import NgramModel

from .harness import peak_megabytes, print_table
from .ngram import SMOOTHINGS, in_new_process

TOKENS = 4_000_000
WORDS = 50_000
SENTENCE = 20
# The exponent of Zipf's law, the length of a sentence, the order and the smoothing.
FITS = [
    *((1, SENTENCE, order, "kneser-ney") for order in (3, 5, 10)),
    *((1, SENTENCE, 5, smoothing) for smoothing in SMOOTHINGS[1:]),
    *((0, 1000, order, "kneser-ney") for order in (5, 10)),
]


def random_text(exponent, length):
    """Independent words, drawn a sentence at a time so that no temporary hides the fit's peak."""
    rng = np.random.default_rng(0)
    words = np.array([f"w{rank}" for rank in range(WORDS)], object)
    cumulative = np.cumsum(np.arange(1.0, WORDS + 1) ** -exponent)
    return [
        words[cumulative.searchsorted(rng.random(length) * cumulative[-1])].tolist()
        for _ in range(TOKENS // length)
    ]


def fit(exponent, length, order, smoothing, path):
    text = random_text(exponent, length)
    before = peak_megabytes()
    model = NgramModel(order, smoothing).fit(text)
    peak = peak_megabytes() - before
    model.save(path)
    return peak


def load(path):
    before = peak_megabytes()
    NgramModel.load(path)
    return peak_megabytes() - before


def rows(path):
    for exponent, length, order, smoothing in FITS:
        peak = in_new_process(fit, exponent, length, order, smoothing, path)
        size = path.stat().st_size / 1e6
        yield (
            "Zipf" if exponent else "Uniform",
            order,
            f'`"{smoothing}"`',
            *(f"{megabytes * 1e6 / TOKENS:.0f}" for megabytes in (peak, size)),
            f"{in_new_process(load, path) / size:.2f}",
        )


def main():
    header = ["Text", "Order", "Smoothing", "Fit's peak, bytes a token"]
    header += ["File, bytes a token", "`load`'s peak over the file"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, rows(Path(folder, "model.ngram")))


if __name__ == "__main__":
    main()
