"""High orders, long texts, memory and limits."""

import itertools
import math
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from confest.ngram import NgramModel, _vocabulary
from tests.ngram.texts import histories, random_text


def peak_bytes(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.fixture(scope="module")
def unrepeated_text():
    """100,000 tokens in which nearly every bigram is new: the most that a text can cost."""
    codes = np.random.default_rng(0).integers(1000, size=(100, 1000))
    return np.array([f"w{i}" for i in range(1000)], object)[codes].tolist()


@pytest.mark.parametrize("smoothing", ["kneser-ney", "mls"])
@pytest.mark.parametrize("order", range(1, 11))
def test_sentences_score_as_their_words_do_across_blocks(order, smoothing):
    text = random_text(order)
    long = list(itertools.chain(*text[100:200]))
    model = NgramModel(order, smoothing).fit([*text[50:], long])
    test = [*text[:100], long, ["owl"], long[::-1]]
    expected = [0.0] * len(test)
    for i, sentence in enumerate(test):
        for context, word in zip(histories([sentence]), [*sentence, "</s>"], strict=True):
            expected[i] += math.log(model.prob(word, context))
    assert len(long) > 256
    assert_array_equal(model.log_likelihoods(test), expected)


def test_fitting_takes_under_100_bytes_a_token(unrepeated_text):
    if peak_bytes(lambda: np.zeros(10**6, np.uint8).resize(2 * 10**6, refcheck=False)) > 3e6:
        pytest.skip("tracemalloc counts a resized array at both its sizes, as with NumPy 2.5")
    assert peak_bytes(lambda: NgramModel(5).fit(unrepeated_text)) < 100 * 100_000


def test_loading_holds_the_file_once(unrepeated_text, tmp_path):
    path = tmp_path / "model.ngram"
    NgramModel(5).fit(unrepeated_text).save(path)
    assert peak_bytes(lambda: NgramModel.load(path)) < 1.1 * path.stat().st_size


@pytest.mark.parametrize("order", range(1, 11))
def test_no_text_within_the_limit_overflows_the_node_numbers(order):
    limit = _vocabulary.token_limit(order)
    assert limit >= (400_000_000 if order <= 5 else 200_000_000)
    assert 4 + order * limit < 2**31 - 1


def test_the_limit_falls_with_the_order(monkeypatch):
    monkeypatch.setattr(_vocabulary, "MAX_NODES", 5000)
    text = [["a"] * 600]
    assert "a" in NgramModel(5).fit(text).vocabulary
    with pytest.raises(ValueError, match="more than 500 tokens"):
        NgramModel(10).fit(text)


def test_kneser_ney_loads_no_heavy_library():
    program = (
        "import sys; from confest.ngram import NgramModel; NgramModel(3).fit([['a']]); "
        "assert not {'scipy', 'pyarrow', 'confest.pmf'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_long_text_tells_similar_words_apart():
    stems = ["", "a", "abcdefg", "abcdefgh", "abcdefghij", "abcdefghijk", "é", "東"]
    # Some endings share their low byte. The numbers outnumber the slots that remember words.
    words = [stem + end for stem in stems for end in ["", "\0", "\1", "\u0100", "\u0101", "\udc01"]]
    words += map(str, range(40_000))
    text = [[word] * (1 + i % 7) for i, word in enumerate(words)]
    model = NgramModel(1).fit(text[::-1] + text[::2])
    assert model.vocabulary[2:] == tuple(sorted(words))
    # NumPy's strings are looked up without being remembered.
    plain = NgramModel(1).fit([list(map(np.str_, s)) for s in text[48:]] * 2)
    assert_array_equal(plain.distribution(), NgramModel(1).fit(text[48:] * 2).distribution())
    probes = [[word] for word in [*words[::-1], "owl", "owl"]]
    expected = [math.log(model.prob(word)) + math.log(model.prob("</s>")) for (word,) in probes]
    for _ in range(2):
        assert_array_equal(model.log_likelihoods(probes), expected)


def test_short_calls_from_threads_share_the_remembered_words():
    text = [[str(i)] * (1 + i % 7) for i in range(20_000)]
    # The same words have other codes in the second model.
    models = [NgramModel(1).fit(text), NgramModel(1).fit(text[5_000:])]

    def score(model, words):
        return [model.log_likelihoods([[str(word)]])[0] for word in words]

    words = range(0, 25_000, 3)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(score, models * 2, [words] * 4))
    for model, result in zip(models * 2, results, strict=True):
        end = math.log(model.prob("</s>"))
        assert result == [math.log(model.prob(str(word))) + end for word in words]


def slot_of(word):
    """As in `_memo.pxd`, for up to eight letters."""
    golden, head = 0x9E3779B97F4A7C15, int.from_bytes(word.encode(), "little")
    return (head * golden + len(word) + 1) * golden % 2**64 >> 49


def test_threads_do_not_mix_up_words_that_share_a_slot():
    """Only Python without a GIL can fail this."""
    words = [str(i) for i in range(60_000)]
    rivals = next([words[0], word] for word in words[1:] if slot_of(word) == slot_of(words[0]))
    model = NgramModel(1).fit([words, [rivals[0]] * 10])
    texts = [[[word] * 100] * 2000 for word in rivals] * 4
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(model.perplexity, texts)) == list(map(model.perplexity, texts))
