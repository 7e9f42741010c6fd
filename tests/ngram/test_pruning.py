"""Pruning, a limited vocabulary and padding, beside a twin written from their definitions."""

import pickle
import shutil
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from confest.ngram import NgramModel
from tests.ngram.arpa import kenlm_log10s, listed_ngrams, needs_kenlm
from tests.ngram.dense import PrunedModel
from tests.ngram.texts import SMOOTHINGS, histories, random_text

TRAIN = random_text(0)
TEST = [*random_text(1, 15), ["never", "w0", "<unk>", "w1"]]
SOME_WORDS = ["absent", "<s>", "<unk>", *(f"w{i}" for i in range(0, 60, 2))]
CASES = [
    (1, {"prune": [2]}),
    (1, {"vocabulary": 5, "vocabulary_pad": 50}),
    (2, {"prune": [0, 1]}),
    (3, {"prune": [0, 0, 1]}),
    (3, {"prune": [3]}),
    (3, {"prune": [0, 1], "min_count": 3}),
    (3, {"vocabulary": 40}),
    (3, {"vocabulary": SOME_WORDS}),
    (3, {"vocabulary_pad": 1000}),
    (4, {"prune": [0, 10**6]}),
    (5, {"prune": [0, 1, 1, 2]}),
    (5, {"prune": [1, 1, 2], "vocabulary": SOME_WORDS, "vocabulary_pad": 40}),
]
cases = pytest.mark.parametrize(("order", "options"), CASES, ids=lambda case: str(case)[:40])


def check_against_the_twin(train, order, options, path):
    model, twin = NgramModel(order, **options).fit(train), PrunedModel(train, order, **options)
    assert model.vocabulary == twin.kept_words
    for context in histories(TEST + train[:10]):
        assert_allclose(model.distribution(context), twin.distribution(context), rtol=1e-12)
    model.to_arpa(path)
    assert listed_ngrams(path.read_text()).keys() == twin.kept | {("<s>",)}


@cases
def test_the_definition(tmp_path, order, options):
    check_against_the_twin(TRAIN, order, options, tmp_path / "model.arpa")


@pytest.mark.parametrize("seed", range(12))
def test_random_options(tmp_path, seed):
    rng = np.random.default_rng(seed)
    order = int(rng.integers(1, 8))
    options = {"prune": np.sort(rng.integers(0, 4, rng.integers(1, order + 1)))}
    if seed % 2:
        options["vocabulary"] = int(rng.integers(1, 30))
    check_against_the_twin(random_text(seed, 40, 30), order, options, tmp_path / "model.arpa")


@cases
def test_only_padding_takes_from_the_sum(order, options):
    model = NgramModel(order, **options).fit(TRAIN)
    padding = max(options.get("vocabulary_pad", 0) - len(model.vocabulary), 0)
    for context in histories(TEST):
        total = model.distribution(context).sum() + padding * model.prob("<unk>", context)
        assert total == pytest.approx(1, abs=1e-13)


@cases
def test_files_keep_the_model_and_its_options(tmp_path, order, options):
    model = NgramModel(order, **options).fit(TRAIN)
    expected = model.log_likelihoods(TEST)
    model.save(tmp_path / "model.ngram")
    for copy in NgramModel.load(tmp_path / "model.ngram"), pickle.loads(pickle.dumps(model)):
        assert repr(copy) == repr(model)
        assert_array_equal(copy.log_likelihoods(TEST), expected)
        assert_array_equal(copy.fit(TRAIN).log_likelihoods(TEST), expected)
    model.to_arpa(tmp_path / "model.arpa")
    read = NgramModel.from_arpa(tmp_path / "model.arpa")
    assert_allclose(read.log_likelihoods(TEST), expected, rtol=1e-6)


@needs_kenlm
@cases
def test_kenlm_scores_as_the_model_does(tmp_path, order, options):
    model = NgramModel(order, **options).fit(TRAIN)
    model.to_arpa(tmp_path / "model.arpa")
    expected = model.log_likelihoods(TEST) / np.log(10)
    assert_allclose(kenlm_log10s(tmp_path / "model.arpa", TEST), expected, rtol=5e-7)


@pytest.mark.parametrize(("order", "options"), [(1, {}), (3, {"prune": [0, 5]})])
def test_every_unigram_has_the_three_fields_that_pyctcdecode_needs(tmp_path, order, options):
    model = NgramModel(order, **options).fit(TRAIN)
    model.to_arpa(tmp_path / "model.arpa")
    lines = (tmp_path / "model.arpa").read_text().split("\n\n")[1].splitlines()[1:]
    assert [line.count("\t") for line in lines] == [2] * (len(model.vocabulary) + 1)


def test_draws_follow_a_padded_model_within_its_vocabulary():
    model = NgramModel(2, prune=[0, 2], vocabulary=8, vocabulary_pad=500).fit(TRAIN)
    draws = 20_000
    firsts = Counter((words or ["</s>"])[0] for words in model.generate(draws, 0, max_length=1))
    p = model.distribution(["<s>"])
    expected = draws * p / p.sum()
    found = np.array([firsts[word] for word in model.vocabulary])
    assert (abs(found - expected) < 4.5 * np.sqrt(expected)).all()


def test_options_that_drop_nothing_change_no_bit():
    model = NgramModel(3, prune=[0], vocabulary=10**30, vocabulary_pad=3).fit(TRAIN)
    assert_array_equal(model.log_likelihoods(TEST), NgramModel(3).fit(TRAIN).log_likelihoods(TEST))


@pytest.mark.parametrize("container", [set, iter, np.array, dict.fromkeys])
def test_words_in_any_container(container):
    model = NgramModel(vocabulary=container(["w1", "w0", "w1"]))
    assert model.fit(TRAIN).fit(TRAIN).vocabulary == ("</s>", "<unk>", "w0", "w1")


@pytest.mark.skipif(not shutil.which("bible"), reason="needs Debian's bible-kjv")
def test_what_lmplz_gives_on_the_bible(tmp_path):
    from benchmarks.ngram import bible

    train, test = bible()
    twice = [word for word, n in Counter(w for verse in train for w in verse).items() if n > 1]
    for options, perplexity, sizes in [
        ({"prune": [0, 0, 1]}, 49.68274, [12_417, 133_869, 94_481]),
        ({"prune": [0, 1, 1, 2]}, 49.03387, [12_417, 56_341, 94_481, 33_243, 17_789]),
        ({"vocabulary": twice}, 46.18322, [8_396, 125_845, 357_328]),
        ({"vocabulary_pad": 100_000}, 47.02894, [12_417, 133_869, 369_197]),
    ]:
        model = NgramModel(len(sizes), **options).fit(train)
        assert model.perplexity(test) == pytest.approx(perplexity, abs=5e-6)
        model.to_arpa(tmp_path / "model.arpa")
        header = (tmp_path / "model.arpa").read_text().partition("\n\n")[0]
        assert [int(line.partition("=")[2]) for line in header.splitlines()[1:]] == sizes


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"prune": 1}, TypeError, r"each length.*\(0, 1\)"),
        ({"prune": "0 0 1"}, TypeError, "each length"),
        ({"prune": {0, 1}}, TypeError, "each length"),
        ({"prune": np.array(1)}, TypeError, "each length"),
        ({"prune": []}, ValueError, "no thresholds"),
        ({"prune": [0, 0, 1, 1]}, ValueError, "too many thresholds for a model of order 3"),
        ({"prune": [0, 2, 1]}, ValueError, "never fall"),
        ({"prune": [-1]}, ValueError, "threshold of prune is -1"),
        ({"prune": [0, 1e-7]}, ValueError, "whole number"),
        ({"vocabulary": "words.txt"}, TypeError, "list of words"),
        ({"vocabulary": [b"w0"]}, TypeError, "must be strings"),
        ({"vocabulary": []}, ValueError, "is empty"),
        ({"vocabulary": 0}, ValueError, "1 or more"),
        ({"vocabulary": True}, TypeError, "whole number"),
        ({"vocabulary_pad": -1}, ValueError, "vocabulary_pad is -1"),
        ({"vocabulary_pad": 10**400}, ValueError, "vocabulary_pad must be 0 to"),
        ({"characters": "yes"}, TypeError, "True or False"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        NgramModel(3, **options)


@pytest.mark.parametrize("smoothing", [name for name in SMOOTHINGS if name != "kneser-ney"])
@pytest.mark.parametrize("options", [{"prune": [0, 1]}, {"vocabulary": 9}, {"vocabulary_pad": 9}])
def test_other_smoothings_are_refused(smoothing, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} works only with.*kneser-ney"):
        NgramModel(2, smoothing, **options)


@pytest.mark.parametrize("options", [{"prune": [10**6]}, {"vocabulary": ["w0\n", "w1\n"]}])
def test_keeping_no_word_is_refused(options):
    with pytest.raises(ValueError, match="no word of the text would be kept"):
        NgramModel(**options).fit(TRAIN)
