"""`split=True` gives what `bytes.split` would, which is how the kenlm module splits."""

import random
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from confest.ngram import NgramModel, _vocabulary

SPACES = [chr(code) for code in range(sys.maxunicode + 1) if chr(code).isspace()]


def words_of(line):
    words = line.encode("utf-8", "surrogatepass").split()
    return [word.decode("utf-8", "surrogatepass") for word in words]


def random_lines(seed, count):
    rng = random.Random(seed)
    alphabets = ["ab", "abcdefgh", "a\0é\xff", "aš\u0100語\U0001f600\ud800"]
    words = [
        "".join(rng.choices(rng.choice(alphabets), k=rng.randint(1, 14))) for _ in range(count * 3)
    ]
    gaps = [" "] * 50 + ["", "  ", "\r\n", *SPACES]
    return [
        rng.choice(["", "", "<s> ", *SPACES[:3]])
        + "".join(word + rng.choice(gaps) for word in rng.choices(words, k=rng.randint(0, 12)))
        + rng.choice(["", "", " </s>"])
        for _ in range(count)
    ]


# The larger texts have words enough for a model to remember them from call to call.
@pytest.mark.parametrize(("seed", "count"), [(0, 5), (1, 100), (2, 4000), (3, 4000)])
def test_lines_give_the_bits_of_their_tokens(seed, count):
    lines = random_lines(seed, count)
    train, test = lines[: count * 3 // 4], lines[count // 2 :]
    model = NgramModel(3).fit(iter(train), split=True)
    twin = NgramModel(3).fit(filter(None, map(words_of, train)))
    assert model.vocabulary == twin.vocabulary
    expected = twin.log_likelihoods(map(words_of, test))
    # Each way of reading meets the words that the other left in the model's memory.
    assert_array_equal(twin.log_likelihoods(test, split=True), expected)
    assert_array_equal(model.log_likelihoods(test, split=True), expected)
    assert_array_equal(model.log_likelihoods(map(words_of, test)), expected)
    assert model.perplexity(test, split=True) == twin.perplexity(filter(None, map(words_of, test)))
    for line in test[:50]:
        assert model.token_scores(line, split=True) == twin.token_scores(words_of(line))


def test_only_ascii_white_space_ends_a_word():
    line = "".join(map(chr, range(sys.maxunicode + 1)))
    lines = [line, "x".join(SPACES)]
    words = NgramModel(1).fit(lines, split=True).vocabulary[2:]
    assert words == tuple(sorted({*words_of(lines[0]), *words_of(lines[1])}))


def test_blank_lines_are_skipped_but_keep_their_places():
    lines, spaced = ["red fox", "<s> </s>"], ["", "red fox", " \t\n", "<s> </s>", "\n"]
    model, twin = NgramModel().fit(spaced, split=True), NgramModel().fit([["red", "fox"], []])
    assert_array_equal(model.distribution(["<s>"]), twin.distribution(["<s>"]))
    assert model.perplexity(spaced, split=True) == twin.perplexity(lines, split=True)
    expected = twin.log_likelihoods([[], ["red", "fox"], [], [], []])
    assert_array_equal(model.log_likelihoods(spaced, split=True), expected)
    for method in (model.fit, model.perplexity):
        with pytest.raises(ValueError, match="every line blank"):
            method(["", " "], split=True)


def labelled(lines):
    return pd.Series(lines, index=["rows", "columns", "cells"])


@pytest.mark.parametrize("container", [tuple, np.array, pd.Series, labelled])
def test_lines_in_any_container(container):
    lines = ["red fox", "", "hen"]
    model = NgramModel().fit(container(lines), split=True)
    assert model.vocabulary == ("</s>", "<unk>", "fox", "hen", "red")
    expected = model.log_likelihoods([["red", "fox"], [], ["hen"]])
    assert_array_equal(model.log_likelihoods(container(lines), split=True), expected)


@pytest.mark.parametrize("method", ["fit", "log_likelihoods", "perplexity"])
@pytest.mark.parametrize(
    ("sentences", "split", "error", "message"),
    [
        ("red fox", True, TypeError, r"sentences is a string.*splitlines\(\)"),
        (["red", ["fox"]], True, TypeError, "sentence 1 is of type list.*leave out split=True"),
        ([b"red fox"], True, TypeError, "sentence 0 is of type bytes.*decode it"),
        (["red", float("nan")], True, TypeError, "sentence 1 is of type float.*drop it"),
        (["red", "fox"], False, TypeError, r"split=True if each.*\[tokens\] if"),
        (Path("fox.txt"), True, TypeError, "Path; give a list of strings"),
        (pd.DataFrame({"text": ["red fox"]}), True, TypeError, "a table.*one column"),
        (["red", "red <s> fox"], True, ValueError, "sentence 1 has '<s>' in its middle"),
        (["red </s> fox"], True, ValueError, "sentence 0 has '</s>' in its middle"),
        (["red,fox"], ",", TypeError, "split is ','.*another separator"),
    ],
)
def test_bad_lines(method, sentences, split, error, message):
    model = NgramModel().fit([["red", "fox"]])
    with pytest.raises(error, match=message):
        getattr(model, method)(sentences, split=split)


def test_a_line_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(_vocabulary, "MAX_TOKENS", 10)
    NgramModel().fit(["a " * 8], split=True)
    with pytest.raises(ValueError, match="more than 10 tokens"):
        NgramModel().fit(["a " * 9], split=True)
