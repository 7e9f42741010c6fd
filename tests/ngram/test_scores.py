"""The scores of tokens, sentences and runs of sentences."""

import math
from itertools import pairwise, product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from confest.ngram import NgramModel
from tests.ngram.arpa import kenlm_model, needs_kenlm
from tests.ngram.texts import SMOOTHINGS, random_text

TRAIN = random_text(0)
TEST = [*random_text(1, 60, words=200), ["never", "w0", "<unk>", "w1"], []]
MODEL = NgramModel(3).fit(TRAIN)


@needs_kenlm
@pytest.mark.parametrize("order", [1, 2, 3, 5])
@pytest.mark.parametrize("options", [{}, {"prune": [1]}, {"vocabulary": 30}, {"min_count": 3}])
def test_tokens_score_as_in_kenlm(tmp_path, order, options):
    model = NgramModel(order, **options).fit(TRAIN)
    model.to_arpa(tmp_path / "model.arpa")
    peer, read = kenlm_model(tmp_path / "model.arpa"), NgramModel.from_arpa(tmp_path / "model.arpa")
    lines = [*map(" ".join, TEST), "w0\vw1\fw2\tw0\rw1 w0\xa0w1 w0\x1cw1 w0\u3000w1"]
    for ours, start, end in product([model, read], [True, False], [True, False]):
        expected = [score for line in lines for score in peer.full_scores(line, start, end)]
        found = [s for line in lines for s in ours.token_scores(line, start, end, split=True)]
        assert [(s.length, s.unknown) for s in found] == [score[1:] for score in expected]
        log10s = [s.log_probability / math.log(10) for s in found]
        assert_allclose(log10s, [score[0] for score in expected], rtol=5e-7, atol=2e-7)


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
def test_sentences_add_up_their_tokens(smoothing):
    model = NgramModel(3, smoothing).fit(TRAIN)
    scores = model.sentence_scores(iter(TEST))
    assert_array_equal(scores.log_likelihood, model.log_likelihoods(TEST))
    known = []
    for words, row in zip(TEST, zip(*scores, strict=True), strict=True):
        tokens = [*words, "</s>"]
        logs = np.log([model.prob(word, ["<s>", *words[:i]]) for i, word in enumerate(tokens)])
        unknown = np.array([word == "<unk>" or word not in model.vocabulary for word in tokens])
        found = model.token_scores(words)
        assert [(s.token, s.unknown) for s in found] == list(zip(tokens, unknown, strict=True))
        assert_allclose([s.log_probability for s in found], logs, rtol=1e-14)
        assert_allclose(row, [logs.sum(), len(logs), unknown.sum(), logs[~unknown].sum()], 1e-13)
        known += logs[~unknown].tolist()
    expected = pytest.approx(math.exp(-np.mean(known)), rel=1e-13)
    assert model.perplexity(TEST, unknown=False) == expected
    assert scores.sum().perplexity(unknown=False).item() == expected


def test_markers_that_a_sentence_has_count():
    expected = MODEL.token_scores(["w0", "w1"])
    for flags in product([True, False], repeat=2):
        assert MODEL.token_scores(iter(["<s>", "w0", "w1", "</s>"]), *flags) == expected
    assert MODEL.token_scores([], end=False) == []


@pytest.mark.parametrize(
    ("sentence", "options", "error", "message"),
    [
        ("w0 w1", {}, TypeError, "pass split=True"),
        (["w0"], {"split": True}, TypeError, "leave out split=True"),
        ({"w0"}, {}, TypeError, "in order"),
        (["w0", 1], {}, TypeError, "must be strings"),
        (["w0", "<s>", "w1"], {}, ValueError, "in its middle"),
        (["w0"], {"start": "<s>"}, TypeError, "start is '<s>'"),
    ],
)
def test_bad_sentences(sentence, options, error, message):
    with pytest.raises(error, match=message):
        MODEL.token_scores(sentence, **options)


@pytest.mark.parametrize("seed", range(10))
def test_blank_and_invalid_lines_keep_their_places_and_leave_runs_alone(seed):
    rng = np.random.default_rng(seed)
    good, bad = ["w0 w1", "owl w2", "<s> w3 </s>"], ["w0 <s> w1", "w0 </s> w1"]
    lines = rng.choice([*good, *bad, "", " \n"], 4 * seed).tolist()
    scores = MODEL.sentence_scores(lines, split=True, invalid="nan")
    edges = [0, *np.sort(rng.integers(0, len(lines) + 1, 12)), len(lines)]
    for found, bounds in [(scores, range(len(lines) + 1)), (scores.sum(np.diff(edges)), edges)]:
        for row, (begin, end) in zip(zip(*found, strict=True), pairwise(bounds), strict=True):
            run = lines[begin:end]
            alone = MODEL.sentence_scores([line.split() for line in run if line in good])
            if len(alone.tokens) or not set(run) & set(bad):
                assert_allclose(row, [field.sum() for field in alone], rtol=1e-14)
            else:
                assert_array_equal(row, [np.nan, 0, 0, np.nan])
        assert_array_equal(np.isnan(found.perplexity()), found.tokens == 0)


def test_a_marker_in_the_middle_is_an_error_unless_asked():
    sentences = [["w0"], ["w0", "<s>", "w1"]]
    assert MODEL.sentence_scores(sentences, invalid="nan").tokens.tolist() == [2, 0]
    with pytest.raises(ValueError, match="sentence 1 has '<s>' in its middle"):
        MODEL.sentence_scores(sentences)
    with pytest.raises(ValueError, match="'raise' or 'nan'"):
        MODEL.sentence_scores(sentences, invalid="skip")


@pytest.mark.parametrize("lengths", [[1], [3, -1], [1.0, 1.0], [[2]], 2, []])
def test_bad_lengths(lengths):
    with pytest.raises((TypeError, ValueError), match="lengths must"):
        MODEL.sentence_scores(TEST[:2]).sum(lengths)


def test_an_impossible_unknown_word_can_be_left_out(tmp_path):
    path = tmp_path / "closed.arpa"
    grams = "-99\t<s>\n-inf\t<unk>\n-1\t</s>\n-1\tfox\n"
    path.write_text(f"\\data\\\nngram 1=4\n\n\\1-grams:\n{grams}\n\\end\\\n")
    model = NgramModel.from_arpa(path)
    assert model.perplexity([["fox", "owl"]]) == math.inf
    assert model.perplexity([["fox", "owl"]], unknown=False) == pytest.approx(10, rel=1e-14)
