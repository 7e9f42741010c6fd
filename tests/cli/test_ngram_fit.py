import bz2
import codecs
import gzip
from pathlib import Path

import pytest

from confest.cli._reading import sentences
from confest.ngram import NgramModel

TEXT = "the red fox runs\nthe café hen runs\nthe fox sleeps\n"
SENTENCES = [line.split() for line in TEXT.splitlines()]


@pytest.fixture(params=[5, 1 << 18], ids=["small blocks", "one block"], autouse=True)
def _block_size(request, monkeypatch):
    monkeypatch.setattr(sentences, "_BLOCK_BYTES", request.param)


def assert_fitted_to(run, expected, **settings):
    assert run.status == 0, run.err
    NgramModel(3, **settings).fit(expected).save("expected")
    assert Path("m").read_bytes() == Path("expected").read_bytes()


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.rstrip().encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.replace("\n", " \n\n \t\n").replace(" ", "\t ").encode(),
        b"".join(line.encode("utf-8-sig") for line in TEXT.splitlines(keepends=True)),
        "".join(f"<s> {line} </s>\n" for line in TEXT.splitlines()).encode(),
        gzip.compress(TEXT.encode()),
        bz2.compress(TEXT.encode()),
    ],
    ids=range(10),
)
@pytest.mark.parametrize("source", ["t", "-", ""])
def test_every_form_of_a_text_gives_the_librarys_model(confest, content, source):
    Path("t").write_bytes(content)
    assert_fitted_to(confest(f"ngram fit {source} --order 3 -o m", content), SENTENCES)


def test_files_are_joined_at_a_line_end_and_settings_are_passed_on(confest):
    Path("a").write_bytes(TEXT.rstrip().encode("utf-16"))
    run = confest("ngram fit a a --order 3 -o m --encoding utf-16 --min-count 3 --smoothing mls-kn")
    assert_fitted_to(run, SENTENCES * 2, min_count=3, smoothing="mls-kn")
    assert "6 sentence(s), with a vocabulary of 3 word(s)" in run.err


def test_characters(confest):
    run = confest("ngram fit --order 3 -o m --characters", " a \t <s>\r\n\n")
    assert_fitted_to(run, [["a", "<space>", "<", "s", ">"]])


@pytest.mark.parametrize(
    ("content", "encoding", "phrases"),
    [
        (b"a\r\n\r\nb </s> c\n", "utf-8", ["'t', line 3", "'</s>' inside"]),
        (b"a\nb <s>", "utf-8", ["'t', line 2", "'<s>' inside"]),
        (TEXT.encode("cp1252"), "utf-8", ["'t', line 2", "--encoding"]),
        (b"a\r\r\xff", "utf-8", ["'t', line 3", "--encoding"]),
        (gzip.compress(TEXT.encode() * 50 + b"\xc3"), "utf-8", ["'t', line 151"]),
        (codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be") + b"\xdc\0\0a", "utf-16", ["line 4"]),
        (b"a\nb\0c", "utf-8", ["'t', line 2 holds a NUL"]),
        (gzip.compress(TEXT.encode())[:-5], "utf-8", ["'t': the file is damaged"]),
        (b"PK\x03\x04\x14\0", "utf-8", ["'t', line 1", "archive, unpack it"]),
        (b"\n \n", "utf-8", ["empty or blank"]),
        (b"a", "klingon", ["not a known text encoding"]),
    ],
    ids=range(11),
)
def test_bad_text_is_placed_and_the_old_model_stays(confest, content, encoding, phrases):
    Path("t").write_bytes(content)
    Path("m").write_text("old")
    confest(f"ngram fit t --order 2 -o m --force --encoding {encoding}").assert_refused(*phrases)
    assert Path("m").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["m", "t"]


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ("-o missing/m", "no folder"),
        ("-o .", "directory"),
        ("-o ./t", "is the input"),
        ("-o -", "goes to a file"),
        ("-o m.arpa.xz", ".arpa.gz"),
        ("-o m --order 11", "--order"),
        ("-o m --smoothing katz", "kneser-ney"),
    ],
)
def test_bad_options_are_refused_before_the_text_is_read(confest, options, phrase):
    Path("t").write_bytes(b"\xff")
    confest(f"ngram fit t --order 2 {options}").assert_refused(phrase)
