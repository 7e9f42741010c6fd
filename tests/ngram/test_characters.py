"""Models of characters, and how a model from a file knows that it is one."""

import pytest
from numpy.testing import assert_array_equal

from confest.ngram import NgramModel
from tests.ngram.test_storage import FORMAT_2, pack, unpack

LINES = [" a\tb \xa0c\n", "", "\u3000", "<s> 語"]
TOKENS = [["a", "<space>", "b", "<space>", "c"], ["<", "s", ">", "<space>", "語"]]


def files(model, folder):
    """The ways to open the model from files that don't say what its tokens are."""
    old, arpa = folder / "old.ngram", folder / "model.arpa"
    model.save(old)
    header, arrays = unpack(old.read_bytes())
    del header["characters"]
    old.write_bytes(pack(header, arrays, version=2))
    model.to_arpa(arpa)
    arpa.write_bytes(b"".join(arpa.read_bytes().partition(b"\\data")[1:]))
    return [(NgramModel.load, old), (NgramModel.from_arpa, arpa)]


def test_strings_become_characters_and_lists_stay_as_they_are():
    model, twin = NgramModel(3, characters=True).fit(LINES, split=True), NgramModel(3).fit(TOKENS)
    assert (model.characters, twin.characters) == (True, False)
    assert model.vocabulary == twin.vocabulary
    assert (
        model.perplexity(LINES, split=True) == model.perplexity(TOKENS) == twin.perplexity(TOKENS)
    )
    assert model.token_scores(LINES[0], split=True) == twin.token_scores(TOKENS[0])
    assert model.sentence_scores(LINES, split=True).tokens.tolist() == [6, 0, 0, 6]


@pytest.mark.parametrize("characters", [True, False])
def test_a_saved_model_knows(tmp_path, characters):
    path = tmp_path / "model.ngram"
    NgramModel(characters=characters).fit(["a b"], split=True).save(path)
    assert NgramModel.load(path).characters is characters
    assert NgramModel.load(path, characters=characters).characters is characters
    with pytest.raises(ValueError, match=f"is a model of.*leave out characters={not characters}"):
        NgramModel.load(path, characters=not characters)


def test_the_vocabulary_shows_it_unless_the_caller_says(tmp_path):
    model = NgramModel(3, characters=True).fit(LINES, split=True)
    for read, path in files(model, tmp_path):
        assert read(path).characters is True
        assert read(path).perplexity(LINES, split=True) == pytest.approx(model.perplexity(TOKENS))
        read(path, characters=False).save(tmp_path / "said.ngram")
        said = NgramModel.load(tmp_path / "said.ngram")
        assert [s.token for s in said.token_scores("ab c", split=True)] == ["ab", "c", "</s>"]
    assert NgramModel.load(FORMAT_2).characters is None
    assert NgramModel.load(FORMAT_2, characters=True).characters is True


def test_single_characters_with_no_gap_are_words_as_in_kenlm(tmp_path):
    model = NgramModel().fit(["我 们 好", "你 好"], split=True)
    for read, path in files(model, tmp_path):
        assert read(path).characters is None
        found = read(path).log_likelihoods(["我 们", "我们"], split=True)
        assert found == pytest.approx(model.log_likelihoods([["我", "们"], ["<unk>"]]))


@pytest.mark.parametrize(
    ("options", "lines", "first"),
    [
        ({}, ["1 2 3", "2 3 1"], b"\\data\\"),
        ({}, ["1 <space> 3"], b"# Tokens: words"),
        ({"characters": True}, ["123", "231"], b"# Tokens: characters"),
        ({"characters": True, "vocabulary": 2}, ["112 212"], b"# Tokens: characters"),
        ({"characters": True}, ["12 3"], b"\\data\\"),
        ({}, ["12 3"], b"\\data\\"),
    ],
)
def test_an_arpa_file_says_it_where_the_vocabulary_would_mislead(tmp_path, options, lines, first):
    model, path = NgramModel(2, **options).fit(lines, split=True), tmp_path / "model.arpa"
    expected = model.log_likelihoods(["1 23 1"], split=True)
    for _ in range(2):
        model.to_arpa(path)
        assert path.read_bytes().splitlines()[0] == first
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
        model = NgramModel.from_arpa(path)
        assert model.log_likelihoods(["1 23 1"], split=True) == pytest.approx(expected)


def test_a_model_of_lists_may_have_a_plain_space():
    model = NgramModel(characters=True).fit([list("a b")])
    assert_array_equal(
        model.log_likelihoods(["a b"], split=True), model.log_likelihoods([[*"a b"]])
    )
