"""Two independent readings of an ARPA file: a strict one, and KenLM's."""

import importlib.util
import math
import re

import numpy as np
import pytest

needs_kenlm = pytest.mark.skipif(
    importlib.util.find_spec("kenlm") is None, reason="kenlm is not installed"
)


def listed_ngrams(text):
    """The log probability and log weight of each n-gram, from a file in its strictest form."""
    header, *sections, end = text.split("\n\n")
    assert header.startswith("\\data\\\n")
    assert end == "\\end\\\n"
    table = {}
    counts = re.findall(r"ngram (\d+)=(\d+)", header)
    for (length, count), section in zip(counts, sections, strict=True):
        title, *lines = section.split("\n")
        assert (title, len(lines)) == (f"\\{length}-grams:", int(count))
        for line in lines:
            log10, words, *weight = line.split("\t")
            ngram = tuple(words.split(" "))
            assert len(ngram) == int(length)
            assert ngram not in table
            table[ngram] = float(log10), float(*weight)
    return table


def kenlm_model(path):
    import kenlm

    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    return kenlm.Model(str(path), config)


def kenlm_log10s(path, sentences):
    model = kenlm_model(path)
    # Its `score` would add up in single precision.
    by_word = [model.full_scores(" ".join(words)) for words in sentences]
    return np.array([math.fsum(log10 for log10, _, _ in scores) for scores in by_word])
