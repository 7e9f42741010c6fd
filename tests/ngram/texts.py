"""Texts for the tests."""

import numpy as np

SMOOTHINGS = ["kneser-ney", "mls", "mls-kn", "mls-discounted"]
ORDERS = [1, 2, 3, 4, 5]


def random_text(seed, sentences=300, words=150):
    """Skewed word frequencies, with set phrases so that long n-grams repeat."""
    rng = np.random.default_rng(seed)
    weights = 1 / np.arange(1, words + 1) ** 1.2
    phrases = [
        [f"w{i}" for i in rng.choice(words, rng.integers(1, 6), p=weights / weights.sum())]
        for _ in range(words)
    ]
    return [
        [word for i in rng.zipf(1.3, rng.integers(0, 5)) for word in phrases[i % words]]
        for _ in range(sentences)
    ]


def histories(sentences):
    """Every beginning of every sentence."""
    return [["<s>", *sentence[:i]] for sentence in sentences for i in range(len(sentence) + 1)]
