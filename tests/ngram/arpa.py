"""Two independent readings of an ARPA file: the definition, and KenLM's."""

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


def plain_log10(table, ngram):
    if ngram in table:
        return table[ngram][0]
    if len(ngram) == 1:
        return -100.0  # <unk>, in a file without it
    return table.get(ngram[:-1], (0, 0))[1] + plain_log10(table, ngram[1:])


def plain_log10s(table, order, sentences):
    totals = []
    for words in sentences:
        tokens = ("<s>", *(word if (word,) in table else "<unk>" for word in words), "</s>")
        ngrams = [tokens[max(end - order, 0) : end] for end in range(2, len(tokens) + 1)]
        totals.append(math.fsum(plain_log10(table, ngram) for ngram in ngrams))
    return np.array(totals)


def kenlm_log10s(path, sentences):
    import kenlm

    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    model = kenlm.Model(str(path), config)
    # Its `score` would add up in single precision.
    by_word = [model.full_scores(" ".join(words)) for words in sentences]
    return np.array([math.fsum(log10 for log10, _, _ in scores) for scores in by_word])
