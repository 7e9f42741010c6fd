"""Trigram models on half a million Zipf-distributed words."""

import numpy as np

from confest.ngram import NgramModel


class Trigrams:
    params = ("kneser-ney", "mls", "mls-kn")
    param_names = ("smoothing",)

    def setup(self, smoothing):
        ranks = np.random.default_rng(0).zipf(1.3, (25_000, 20)) % 20_000
        words = [f"w{rank}" for rank in range(20_000)]
        sentences = [[words[rank] for rank in row] for row in ranks.tolist()]
        self.train, self.test = sentences[2500:], sentences[:2500]
        self.model = NgramModel(3, smoothing, min_count=2).fit(self.train)

    def time_fit(self, smoothing):
        NgramModel(3, smoothing, min_count=2).fit(self.train)

    def peakmem_fit(self, smoothing):
        NgramModel(3, smoothing, min_count=2).fit(self.train)

    def time_perplexity(self, smoothing):
        self.model.perplexity(self.test)
