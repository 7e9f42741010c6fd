"""N-gram models on half a million Zipf-distributed words."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from confest.ngram import NgramModel


def zipf_text():
    """Sentences to train on, and sentences to score."""
    ranks = np.random.default_rng(0).zipf(1.3, (25_000, 20)) % 20_000
    words = [f"w{rank}" for rank in range(20_000)]
    sentences = [[words[rank] for rank in row] for row in ranks.tolist()]
    return sentences[2500:], sentences[:2500]


class Trigrams:
    params = ("kneser-ney", "mls", "mls-kn", "mls-discounted")
    param_names = ("smoothing",)

    def setup(self, smoothing):
        self.train, self.test = zipf_text()
        self.model = NgramModel(3, smoothing, min_count=2).fit(self.train)
        self.lines = list(map(" ".join, self.test))

    def time_fit(self, smoothing):
        NgramModel(3, smoothing, min_count=2).fit(self.train)

    def peakmem_fit(self, smoothing):
        NgramModel(3, smoothing, min_count=2).fit(self.train)

    def time_perplexity(self, smoothing):
        self.model.perplexity(self.test)

    def time_perplexity_of_lines(self, smoothing):
        self.model.perplexity(self.lines, split=True)

    def time_generate(self, smoothing):
        self.model.generate(1000, seed=0)


class OrderTen:
    """The same text, a character at a time."""

    def setup(self):
        self.train, self.test = ([list("_".join(words)) for words in part] for part in zipf_text())
        self.model = NgramModel(10).fit(self.train)

    def time_fit(self):
        NgramModel(10).fit(self.train)

    def time_perplexity(self):
        self.model.perplexity(self.test)


class Arpa:
    params = ("model.arpa", "model.arpa.gz")
    param_names = ("name",)

    def setup(self, name):
        self.folder = TemporaryDirectory()
        self.path = Path(self.folder.name, name)
        self.model = NgramModel(5).fit(zipf_text()[0])
        self.model.to_arpa(self.path)

    def teardown(self, name):
        self.folder.cleanup()

    def time_write(self, name):
        self.model.to_arpa(self.path)

    def time_read(self, name):
        NgramModel.from_arpa(self.path)


class Load:
    """Another process fits the model, so that the peak is that of loading."""

    def setup_cache(self):
        path = Path("model.ngram").resolve()
        NgramModel(10).fit(zipf_text()[0]).save(path)
        return path

    def time_load(self, path):
        NgramModel.load(path)

    def peakmem_load(self, path):
        NgramModel.load(path)
