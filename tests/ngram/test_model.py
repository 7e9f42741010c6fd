import copy
import itertools
import pickle
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from confest.ngram import NgramModel, _vocabulary
from tests.ngram.texts import SMOOTHINGS, random_text

TEXT = [["the", "red", "fox"], ["the", "red", "hen"], ["a", "fox"], []]


@pytest.fixture
def model():
    return NgramModel(3, "mls-kn").fit(TEXT)


def test_vocabulary_has_the_predictable_markers_and_frequent_words():
    assert NgramModel(min_count=2).fit(TEXT).vocabulary == ("</s>", "<unk>", "fox", "red", "the")
    assert NgramModel(min_count=10**30).fit(TEXT).vocabulary == ("</s>", "<unk>")


def test_rare_words_train_as_the_unknown_word():
    replaced = [["the", "red", "fox"], ["the", "red", "<unk>"], ["<unk>", "fox"], []]
    assert_array_equal(
        NgramModel(min_count=2).fit(TEXT).log_likelihoods(TEXT),
        NgramModel().fit(replaced).log_likelihoods(TEXT),
    )


@pytest.mark.parametrize(
    "reshape",
    [
        lambda text: (iter(sentence) for sentence in text),
        lambda text: tuple(map(tuple, text)),
        lambda text: [np.array(sentence, str) for sentence in text],
        pd.Series,
        lambda text: [["<s>", *sentence, "</s>"] for sentence in text],
        lambda text: [["<s>", "<s>", *sentence, "</s>", "</s>"] for sentence in text],
    ],
    ids=["generators", "tuples", "arrays", "series", "marked", "padded"],
)
def test_other_shapes_of_a_text_give_the_same_model(model, reshape):
    other = NgramModel(3, "mls-kn").fit(reshape(TEXT))
    assert other.vocabulary == model.vocabulary
    assert {type(word) for word in other.vocabulary} == {str}
    assert other.perplexity(reshape(TEXT)) == model.perplexity(TEXT)


def test_start_marker_is_a_context_only(model):
    assert model.prob("<s>", ["the"]) == 0
    start = model.prob("the", ["<s>"])
    assert model.prob("the", ["<s>", "<s>"]) == model.prob("the", ["</s>", "<s>"]) == start
    assert model.prob("the") < start


def test_only_the_end_of_a_long_context_matters(model):
    assert model.prob("fox", iter(["a", "hen", "the", "red"])) == model.prob("fox", ("the", "red"))


def test_scoring_leaves_the_model_alone(model):
    before = model.perplexity([["owl"]])
    model.distribution()[:] = 0
    assert model.perplexity([["owl"]]) == before
    assert "owl" not in model.vocabulary


def test_a_new_fit_replaces_the_old_and_a_failed_one_does_not(model):
    before = model.perplexity(TEXT)
    with pytest.raises(TypeError):
        model.fit([["owl"], "oops"])
    assert model.perplexity(TEXT) == before
    assert model.fit([["owl"]]).vocabulary == ("</s>", "<unk>", "owl")


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_can_be_sent_to_another_process(model, clone):
    assert clone(model).perplexity(TEXT) == model.perplexity(TEXT)


def test_a_pickles_buffers_may_be_unaligned_and_read_only(model):
    buffers = []
    data = pickle.dumps(model, protocol=5, buffer_callback=buffers.append)
    shifted = [memoryview(b"\0" + buffer.raw())[1:] for buffer in buffers]
    assert shifted
    assert pickle.loads(data, buffers=shifted).perplexity(TEXT) == model.perplexity(TEXT)


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
def test_threads_can_share_a_model(smoothing):
    text = random_text(0, sentences=2000)
    model = NgramModel(4, smoothing).fit(text)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(model.perplexity, [text] * 8)) == {model.perplexity(text)}


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"order": 0}, ValueError, "order is 0, but order must be 1 to 10"),
        ({"order": 11}, ValueError, "order is 11, but order must be 1 to 10"),
        ({"order": 2.5}, TypeError, "order is 2.5, but order must be a whole number"),
        ({"order": True}, TypeError, "a whole number"),
        ({"min_count": 0}, ValueError, "min_count is 0"),
        ({"min_count": None}, TypeError, "min_count is None"),
        ({"smoothing": "kn"}, ValueError, "'kneser-ney', 'mls', 'mls-kn'"),
        ({"smoothing": ["mls"]}, ValueError, "give one of"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        NgramModel(**options)


@pytest.mark.parametrize("method", ["fit", "perplexity", "log_likelihoods"])
@pytest.mark.parametrize(
    ("sentences", "error", "message"),
    [
        ("red fox", TypeError, "sentences is a string.*split"),
        (["red", "fox"], TypeError, "sentence 0 is a string.*split"),
        ([["red"], b"fox"], TypeError, "sentence 1 is a string"),
        ([{"red", "fox"}], TypeError, "sentence 0 is of type set.*in order"),
        ([["red"], None], TypeError, "sentence 1 is of type NoneType"),
        (None, TypeError, "list of token lists"),
        (Counter([("red", "fox")]), TypeError, "of type Counter"),
        ([["red", np.nan]], TypeError, "sentence 0 is of type float.*must be strings"),
        ([[["red"]]], TypeError, "of type list.*must be strings"),
        ([["red", "<s>", "fox"]], ValueError, "sentence 0 has '<s>' in its middle"),
        ([[], ["red", "</s>", "fox"]], ValueError, "sentence 1 has '</s>' in its middle"),
    ],
)
def test_bad_sentences(model, method, sentences, error, message):
    with pytest.raises(error, match=message):
        getattr(model, method)(sentences)


def test_no_sentences(model):
    for method in (model.fit, model.perplexity):
        with pytest.raises(ValueError, match="no sentences"):
            method(iter([]))
    assert model.log_likelihoods([]).shape == (0,)


@pytest.mark.parametrize(
    ("word", "context", "message"),
    [
        ("fox", "red", "context is a string"),
        ("fox", None, "context is of type NoneType"),
        ("fox", [1], "a token of the context is of type int"),
        (["fox"], ["red"], "word is of type list"),
    ],
)
def test_bad_queries(model, word, context, message):
    with pytest.raises(TypeError, match=message):
        model.prob(word, context)


def test_use_before_fit(tmp_path):
    model = NgramModel()
    for use in (lambda: model.prob("a"), lambda: model.vocabulary, lambda: model.save(tmp_path)):
        with pytest.raises(ValueError, match="call fit"):
            use()


def test_text_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(_vocabulary, "MAX_TOKENS", 1000)
    assert "a" in NgramModel().fit([["a"] * 998]).vocabulary
    with pytest.raises(ValueError, match="more than 1,000 tokens"):
        NgramModel().fit([itertools.repeat("a")])


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a POSIX timer")
def test_ctrl_c_stops_an_endless_text():
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            NgramModel().fit(itertools.repeat(["a", "b"]))
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
