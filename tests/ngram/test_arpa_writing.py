"""ARPA files as the definition and KenLM read them."""

import gzip
import math

import numpy as np
import pytest

from confest.ngram import NgramModel
from tests.ngram.arpa import kenlm_log10s, listed_ngrams, needs_kenlm
from tests.ngram.texts import SMOOTHINGS, random_text
from tools.arpa_oracle import plain_log10s

HELD_OUT = [*random_text(1, 60), ["never", "w0", "seen", "w1"], []]
TEXTS = {
    "random": random_text(0),
    "one empty sentence": [[]],
    "one word": [["w0"]],
    "odd words": [["w0", "naïve", "no\xa0break", "全\u3000角", "-1.5", "\\end\\", "x" * 300_000]],
}


def written(model, tmp_path, name="model.arpa"):
    model.to_arpa(tmp_path / name)
    return tmp_path / name


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("order", [1, 2, 3, 5, 10])
def test_the_file_scores_as_the_model_does(tmp_path, text, order):
    model = NgramModel(order).fit(TEXTS[text])
    table = listed_ngrams(written(model, tmp_path).read_text("utf-8"))
    for ngram, (log10, _) in table.items():
        expected = -99 if ngram == ("<s>",) else math.log10(model.prob(ngram[-1], ngram[:-1]))
        assert abs(log10 - expected) <= 5.0001e-8
    sentences = HELD_OUT + TEXTS[text][:20]
    errors = plain_log10s(table, order, sentences) - model.log_likelihoods(sentences) / math.log(10)
    assert (abs(errors) <= [5e-8 * order * (len(words) + 1) for words in sentences]).all()


@needs_kenlm
@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("min_count", [1, 2])
@pytest.mark.parametrize("order", [1, 2, 3, 4, 5, 6])
def test_kenlm_scores_as_the_model_does(tmp_path, text, order, min_count):
    model = NgramModel(order, min_count=min_count).fit(TEXTS[text])
    sentences = HELD_OUT + TEXTS[text][:20]
    np.testing.assert_allclose(
        kenlm_log10s(written(model, tmp_path), sentences),
        model.log_likelihoods(sentences) / math.log(10),
        rtol=5e-7,
        atol=2e-7,
    )


def test_a_large_file_lists_each_ngram_once(tmp_path):
    text = np.random.default_rng(0).integers(0, 60, (2000, 15)).astype(str).tolist()
    table = listed_ngrams(written(NgramModel(4).fit(text), tmp_path).read_text())
    padded = [("<s>", *words, "</s>") for words in text]
    seen = {s[i : i + n] for s in padded for n in (1, 2, 3, 4) for i in range(len(s))}
    assert table.keys() == seen | {("<unk>",)}


@pytest.mark.parametrize("name", ["model.arpa.gz", "MODEL.GZ"])
def test_gzip_goes_by_the_extension_and_is_reproducible(tmp_path, name):
    model = NgramModel(3).fit(TEXTS["random"])
    packed = written(model, tmp_path, name).read_bytes()
    assert gzip.decompress(packed) == written(model, tmp_path).read_bytes()
    assert packed == written(model, tmp_path, "other.gz").read_bytes()


@pytest.mark.parametrize("word", ["", " ", "a b", "a\tb", "a\n", "\r", "a\0", "\udc80", "<UNK>"])
def test_a_word_that_arpa_cannot_hold_is_refused(tmp_path, word):
    (tmp_path / "model.arpa").write_text("earlier")
    with pytest.raises(ValueError, match="fit again") as error:
        written(NgramModel().fit([["fine", word]]), tmp_path)
    assert repr(word) in str(error.value)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("smoothing", [name for name in SMOOTHINGS if name != "kneser-ney"])
def test_a_capped_model_names_the_smoothing_that_exports(tmp_path, smoothing):
    with pytest.raises(ValueError, match="smoothing='kneser-ney'"):
        written(NgramModel(2, smoothing).fit(TEXTS["random"]), tmp_path)
    assert not list(tmp_path.iterdir())


def test_an_unfitted_model_is_refused(tmp_path):
    with pytest.raises(ValueError, match="not fitted"):
        written(NgramModel(), tmp_path)
