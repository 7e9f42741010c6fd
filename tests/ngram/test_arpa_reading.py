"""Reading ARPA files: sound ones in every dress, and damaged ones."""

import bz2
import gzip
import math
import pickle
import random
import re
import tracemalloc

import numpy as np
import pytest

from confest.ngram import NgramModel, _arpa_lines, _arpa_trie
from tests.ngram.arpa import kenlm_log10s, needs_kenlm
from tests.ngram.texts import random_text
from tools.arpa_oracle import plain_log10, plain_log10s, random_model, text_of
from tools.fuzz_arpa import fuzz

SMALL = b"""\\data\\
ngram 1=5
ngram 2=3
ngram 3=1

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-2\t<unk>
-0.5\tred\t-0.25
-0.75\tfox\t0.125

\\2-grams:
-0.125\t<s> red\t-1
-0.25\tred fox
-0.375\tfox </s>

\\3-grams:
-0.0625\t<s> red fox

\\end\\
"""
SENTENCES = [["red", "fox"], ["fox", "red"], ["red", "owl"]]
LOG10S = [-0.125 - 0.0625 - 0.375, -1.25 - 0.375 - 1.25, -0.125 - 3.25 - 1]


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "model.arpa").write_bytes(data)
        return NgramModel.from_arpa(tmp_path / "model.arpa")

    return read


@pytest.fixture(params=[7, 1 << 18], ids=["small blocks", "one block"])
def _any_block_size(request, monkeypatch):
    monkeypatch.setattr(_arpa_lines, "_BLOCK_SIZE", request.param)


def log10s(model, sentences=SENTENCES):
    return model.log_likelihoods(sentences) / math.log(10)


DRESSES = {
    "plain": SMALL,
    "spaces": SMALL.replace(b"\t", b"   ").replace(b"=", b" =  ").replace(b"\n", b" \n "),
    "tabs": SMALL.replace(b" ", b"\t"),
    "CRLF": SMALL.replace(b"\n", b"\r\n"),
    "BOM": b"\xef\xbb\xbf" + SMALL,
    "text before": b"\n# caf\xe9\nThe mark is \\data\\\nngram 1=nr\n\\1-grams:\n" + SMALL,
    "text after": SMALL + b"\nWritten on Monday",
    "no last line feed": SMALL.strip(),
    "no blank lines": SMALL.replace(b"\n\n", b"\n"),
    "more blank lines": SMALL.replace(b"\n", b"\n\n"),
    "bzip2": bz2.compress(SMALL),
    "gzip": gzip.compress(SMALL),
    "gzip in two members": gzip.compress(SMALL[:99]) + gzip.compress(SMALL[99:]),
    "capital unknown": SMALL.replace(b"<unk>", b"<UNK>"),
    "probability for <s>": SMALL.replace(b"-99", b"0"),
    "exponents": SMALL.replace(b"-0.25", b"-2.5E-01").replace(b"\t0.125", b"\t+.125"),
    "many digits": SMALL.replace(b"-0.25", b"-0.25" + b"0" * 30),
    "weight at the top": SMALL.replace(b"<s> red fox", b"<s> red fox\t-3"),
    "<s> predicted": SMALL.replace(b"2=3", b"2=4").replace(b"-0.375", b"-1\t<s> <s>\t-2\n-0.375"),
    "empty level left out": SMALL.replace(b"3=1", b"3=1\nngram 4=0"),
}


@pytest.mark.usefixtures("_any_block_size")
@pytest.mark.parametrize("dress", DRESSES)
def test_every_dress_gives_the_same_model(read, dress):
    model = read(DRESSES[dress])
    assert model.vocabulary == ("</s>", "<unk>", "fox", "red")
    np.testing.assert_allclose(log10s(model), LOG10S, rtol=1e-14)


@pytest.mark.parametrize(
    ("line", "prob"), [(b"-2\towl", 1e-100), (b"-99\t<unk>", 1e-99), (b"-inf\t<unk>", 0)]
)
def test_the_least_probabilities(read, line, prob):
    model = read(SMALL.replace(b"-2\t<unk>", line))
    assert model.prob("hen") == pytest.approx(prob, rel=1e-14, abs=0)
    expected = -1.5 + (math.log10(prob) if prob else -math.inf)
    assert log10s(model, [["hen"]])[0] == pytest.approx(expected, rel=1e-12)
    assert model.perplexity([["hen"]]) == pytest.approx(10 ** (-expected / 2), rel=1e-12)


def test_capital_unknown_is_a_word_beside_the_usual_one(read):
    model = read(SMALL.replace(b"fox", b"<UNK>"))
    assert (model.prob("<UNK>"), model.prob("owl")) == pytest.approx((10**-0.75, 0.01), rel=1e-12)


@pytest.mark.parametrize("unknown", ["<unk>", "<UNK>", None])
@pytest.mark.parametrize("pruned", [0, 0.3, 0.9, 1])
@pytest.mark.parametrize("order", [1, 2, 3, 5, 10])
def test_pruned_models_follow_the_definition(read, tmp_path, order, pruned, unknown):
    rng = random.Random(f"{order} {pruned} {unknown}")
    table, sentences = random_model(rng, order, pruned, unknown, size=40)
    model = read(text_of(table, order, rng).encode())
    assert (model.order, model.smoothing) == (order, "arpa")
    expected = plain_log10s(table, order, sentences)
    np.testing.assert_allclose(log10s(model, sentences), expected, rtol=1e-13)
    if unknown == "<unk>":
        for context in (tuple(words[: order - 1]) for words in sentences[:40]):
            row = [10 ** plain_log10(table, (*context, word)) for word in model.vocabulary]
            np.testing.assert_allclose(model.distribution(context), row, rtol=1e-13)

    model.save(tmp_path / "saved")
    for copy in (NgramModel.load(tmp_path / "saved"), pickle.loads(pickle.dumps(model))):
        assert log10s(copy, sentences).tolist() == log10s(model, sentences).tolist()
    model.to_arpa(tmp_path / "again")
    again = NgramModel.from_arpa(tmp_path / "again")
    np.testing.assert_allclose(log10s(again, sentences), expected, rtol=1e-12)


@needs_kenlm
@pytest.mark.parametrize("unknown", ["<unk>", "<UNK>", None])
@pytest.mark.parametrize("order", [2, 3, 4, 6])
def test_pruned_models_score_as_in_kenlm(read, tmp_path, order, unknown):
    rng = random.Random(f"{order} {unknown}")
    table, sentences = random_model(rng, order, 0.05, unknown, size=60)
    # KenLM takes missing suffixes, but not missing prefixes.
    for ngram in sorted(table, key=len):
        if len(ngram) > 1 and (ngram[:-1] not in table or ngram[0] == "a"):
            del table[ngram]
    assert order < 3 or any(ngram[1:] not in table for ngram in table if len(ngram) > 2)
    table["<s>",] = -99, table["<s>",][1]
    model = read(text_of(table, order, rng).encode())
    expected = kenlm_log10s(tmp_path / "model.arpa", sentences)
    np.testing.assert_allclose(log10s(model, sentences), expected, rtol=5e-7)


@needs_kenlm
def test_kenlm_takes_a_heavily_pruned_model_once_it_is_written_again(read, tmp_path):
    rng = random.Random(0)
    table, sentences = random_model(rng, 5, 0.8, size=60)
    read(text_of(table, 5, rng).encode()).to_arpa(tmp_path / "again")
    np.testing.assert_allclose(
        kenlm_log10s(tmp_path / "again", sentences), plain_log10s(table, 5, sentences), rtol=5e-7
    )


@needs_kenlm
def test_only_ascii_white_space_ends_a_word(read, tmp_path):
    words = ["10\xa0000", "東\u3000京"]
    model = read(SMALL.replace(b"red", words[0].encode()).replace(b"fox", words[1].encode()))
    assert model.vocabulary[2:] == tuple(words)
    sentences = [words, words[::-1], [words[0], "10"]]
    ours = model.log_likelihoods(map(" ".join, sentences), split=True) / math.log(10)
    np.testing.assert_allclose(ours, kenlm_log10s(tmp_path / "model.arpa", sentences), rtol=5e-7)
    np.testing.assert_allclose(ours, LOG10S, rtol=1e-14)


def test_words_that_differ_in_one_byte_or_in_length_are_told_apart(read):
    words = sorted(
        {
            "x" * before + odd + "x" * after
            for odd in ["", "!", "\0", "\x0b", "\x1f", "\x7f", "\x80", "é"]
            for before in range(11)
            for after in range(11)
        }
        - {""}
    )
    table = {(word,): (-1, None) for word in ["<s>", "</s>", *words]}
    table |= {("<s>", word): (-i / 1000, None) for i, word in enumerate(words)}
    model = read(text_of(table, 2, random.Random(0)).encode())
    actual = log10s(model, [[word] for word in words])
    np.testing.assert_allclose(actual, -1 - np.arange(len(words)) / 1000, rtol=1e-13)


@pytest.mark.usefixtures("_any_block_size")
def test_a_repeat_is_named_past_blank_and_ignored_lines(read):
    extra = b"\n\n-1\t<s> <s>\n-1\tred red\n\n-1\tfox fox\n-1\tred fox\n-1\tred red\n-0.375"
    for count in (b"2=8", b"2=7"):  # a repeat is also why there can be too many
        with pytest.raises(ValueError, match="line 22: the n-gram is listed twice"):
            read(SMALL.replace(b"2=3", count).replace(b"-0.375", extra))


def test_a_model_far_larger_than_its_file_is_read(read):
    rng = random.Random(0)
    table, sentences = random_model(rng, 10, 0.97, size=300)
    model = read(bz2.compress(text_of(table, 10, rng).encode()))
    expected = plain_log10s(table, 10, sentences)
    np.testing.assert_allclose(log10s(model, sentences), expected, rtol=1e-13)


def test_a_file_of_many_blocks_is_written_again_byte_for_byte(tmp_path):
    NgramModel(5).fit(random_text(0, 20_000, 2000)).to_arpa(tmp_path / "first")
    NgramModel.from_arpa(tmp_path / "first").to_arpa(tmp_path / "second")
    assert (tmp_path / "first").stat().st_size > 1 << 20
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_every_prefix_is_written_with_a_weight(read, tmp_path):
    read(SMALL.replace(b"red\t-1", b"red")).to_arpa(tmp_path / "again")
    assert b"<s> red\t0.0000000\n" in (tmp_path / "again").read_bytes()


def test_a_model_that_was_read_cannot_be_fitted(read):
    model = read(SMALL)
    with pytest.raises(ValueError, match=r"NgramModel\(order=3\)"):
        model.fit(SENTENCES)
    np.testing.assert_allclose(log10s(model), LOG10S, rtol=1e-13)


def test_a_probability_above_one_is_not_written(read, tmp_path):
    data = SMALL.replace(b"red\t-0.25", b"red\t2").replace(b"red fox\n-", b"red red\n-")
    with pytest.raises(ValueError, match="above 1"):
        read(data).to_arpa(tmp_path / "again")


FAULTS = [
    (b"2=3", b"2=2", 16, "too many 2-grams: line 3 declares 2"),
    (b"2=3", b"2=4", 18, "2-grams end after 3, but line 3 declares 4"),
    (b"2=3", b"2=1999999000", 18, "declares 1,999,999,000"),
    (b"2=3", b"2=" + b"9" * 30, 3, "more than 2,000,000,000"),
    (b"2=3", b"2=-3", 3, "is not 'ngram 2=COUNT'"),
    (b"ngram 2=3\n", b"", 3, "is not 'ngram 2=COUNT'"),
    (b"3=1", b"3=1" + b"".join(b"\nngram %d=0" % n for n in range(4, 12)), 12, "above 10"),
    (b"\tfox\t", b"\tred\t", 11, "'red' is listed twice"),
    (b"fox </s>", b"<s> red", 16, "listed twice"),
    (b"-0.375", b"nan", 16, "NaN"),
    (b"\t0.125", b"\t-NaN", 11, "NaN"),
    (b"-0.375", b"1e-9", 16, "positive"),
    (b"\t0.125", b"\tinf", 11, "too large"),
    (b"-0.375", b"-0,375", 16, "'-0,375' stands where a number belongs"),
    (b"fox </s>", b"fox red </s>", 16, "'</s>' stands where a number belongs"),
    (b"fox </s>", b"fox", 16, "is not a log-probability, 2 words"),
    (b"fox </s>", b"hen </s>", 16, "'hen' is not among the unigrams"),
    (b"fox </s>", b"\x1b[2J </s>", 16, r"'\x1b[2J' is not among"),
    (b"\t<s>\t", b"\then\t", 14, "'<s>' is not among the unigrams"),
    (b"\t</s>", b"\then", 13, "without '</s>'"),
    (b"\tfox\t", b"\tf\xf6x\t", 11, "not UTF-8"),
    (b"fox </s>", b"f\xf6x </s>", 16, "not UTF-8"),
    (b"\\2-grams:", b"\\3-grams:", 13, "where \\2-grams: belongs"),
    (b"\\end\\\n", b"", 20, "cut short"),
    (b"\\end\\\n", b"\\end\\\n" + SMALL, 22, "a second model"),
]


@pytest.mark.usefixtures("_any_block_size")
@pytest.mark.parametrize(("old", "new", "line", "cause"), FAULTS, ids=[f[3] for f in FAULTS])
def test_a_fault_is_named_with_its_line(read, old, new, line, cause):
    with pytest.raises(ValueError, match=f"model.arpa', line {line}: .*{re.escape(cause)}"):
        read(SMALL.replace(old, new))


def test_weights_that_could_overflow_together_are_refused(read):
    with pytest.raises(ValueError, match=r"line 14: .*too large"):
        read(SMALL.replace(b"\t0.125", b"\t200").replace(b"red\t-1", b"red\t200"))


def test_every_cut_is_refused_at_its_line(read):
    for size in range(len("\\data\\"), len(SMALL) - 1):
        line = SMALL.count(b"\n", 0, size - 1) + 1
        with pytest.raises(ValueError, match=f"line {line}: .*cut short"):
            read(SMALL[:size])


def test_every_cut_of_a_gzip_file_is_refused(read):
    packed = gzip.compress(SMALL)
    for size in range(2, len(packed)):
        with pytest.raises(ValueError, match="damaged or cut short"):
            read(packed[:size])


def test_the_checksum_of_a_gzip_file_is_tested(read):
    with pytest.raises(ValueError, match="damaged"):
        read(gzip.compress(SMALL, 0).replace(b"-0.375", b"-0.376"))


@pytest.mark.parametrize(
    ("log10", "expected"), [(b"-300", 1e300), (b"-310", math.inf), (b"-inf", math.inf)]
)
def test_a_perplexity_too_large_for_a_double_is_infinite(read, log10, expected):
    model = read(b"\\data\\\nngram 1=1\n\\1-grams:\n%s </s>\n\\end\\\n" % log10)
    assert model.perplexity([[]]) == pytest.approx(expected, rel=1e-11)


def test_a_false_count_takes_no_memory(read):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="declares"):
            read(SMALL.replace(b"3=1", b"3=1999999000"))
        assert tracemalloc.get_traced_memory()[1] < 2e6
    finally:
        tracemalloc.stop()


def test_limits(read, monkeypatch):
    with pytest.raises(ValueError, match="line 2: the line is longer than 16 MiB"):
        read(b"\\data\\\n" + b"x" * (17 << 20))
    monkeypatch.setattr(_arpa_trie, "MAX_NODES", 9)
    with pytest.raises(ValueError, match="prune it further"):
        read(SMALL)


OTHER_FORMATS = {
    "not an ARPA file": b"the red fox\n",
    "line 1; it is not": b"",
    "unpack it first": b"PK\x03\x04" + SMALL,
    "UTF-16": SMALL.decode().encode("utf-16"),
    "CR alone": SMALL.replace(b"\n", b"\r"),
    "binary model": b"mmap lm http://kheafield.com/code format version 5\n\0",
    "IRSTLM.*compile-lm": b"iARPA\n" + SMALL,
    "give the unquantized": b"qARPA 3 256 256 256\n" + SMALL,
}


@pytest.mark.parametrize("cause", OTHER_FORMATS)
def test_other_formats_are_named(read, cause):
    with pytest.raises(ValueError, match=cause):
        read(OTHER_FORMATS[cause])


@pytest.mark.parametrize("name", ["model.arpa", "model.arpa.gz"])
def test_each_reader_names_the_other(tmp_path, name):
    model = NgramModel().fit(SENTENCES)
    model.to_arpa(tmp_path / name)
    with pytest.raises(ValueError, match=r"NgramModel\.from_arpa"):
        NgramModel.load(tmp_path / name)
    model.save(tmp_path / name)
    with pytest.raises(ValueError, match=r"NgramModel\.load"):
        NgramModel.from_arpa(tmp_path / name)


def test_altered_files_are_read_rightly_or_refused():
    outcomes = fuzz(range(1000))
    assert min(outcomes["read"], outcomes["refused"]) > 100
