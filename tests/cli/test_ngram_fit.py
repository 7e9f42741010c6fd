import bz2
import codecs
import gzip
import json
from pathlib import Path

import pytest

from confest.cli._reading import streams
from confest.ngram import NgramModel

TEXT = "the red fox runs\nthe café hen runs\nthe fox sleeps\n"
SENTENCES = [line.split() for line in TEXT.splitlines()]


@pytest.fixture(params=[5, 1 << 18], ids=["small blocks", "one block"], autouse=True)
def _block_size(request, monkeypatch):
    monkeypatch.setattr(streams, "_BLOCK_BYTES", request.param)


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
    assert_fitted_to(run, [["a", "<space>", "<", "s", ">"]], characters=True)


def test_only_ascii_white_space_parts_words(confest):
    words = ["10\u00a0000", "a\u3000b", "\u2028", "\x1c\x85"]
    run = confest("ngram fit --order 3 -o m", " ".join(words) + "\n\u00a0\n \v\f\n")
    assert_fitted_to(run, [words, ["\u00a0"]])
    assert "from 2 sentence(s)" in run.err


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ("--prune 0,0,1", {"prune": (0, 0, 1)}),
        ("--prune '0 1'", {"prune": (0, 1)}),
        ("--top-words 3 --vocabulary-pad 99", {"vocabulary": 3, "vocabulary_pad": 99}),
        ("--vocabulary v", {"vocabulary": ["the", "café", "fox", "red\u00a0hen"]}),
    ],
)
def test_pruning_and_vocabularies(confest, options, settings):
    Path("v").write_bytes("\ufeffthe\r\ncafé\tfox \r\n\r\nred\u00a0hen".encode())
    assert_fitted_to(confest(f"ngram fit --order 3 -o m {options}", TEXT), SENTENCES, **settings)


def test_documents(confest):
    first, rest = TEXT.split("\n", 1)
    records = [{"text": first, "id": 1}, {"text": None}, {"text": f"\n{rest}"}]
    text = "\n".join(map(json.dumps, records))
    confest("ngram fit --order 3 -o m", text).assert_refused("looks like JSON", "--field")
    assert_fitted_to(confest("ngram fit --order 3 -o m --field text", text), SENTENCES)
    text += '\n\n{"text": "a\\nb <s> c"}\n{"text": "d"}'
    confest("ngram fit --order 3 -o m --field text", text).assert_refused("input, row 5 has '<s>'")


@pytest.mark.parametrize(
    ("content", "encoding", "phrases"),
    [
        (b"a\r\n\r\nb </s> c\n", "utf-8", ["'t', line 3", "'</s>' in its middle"]),
        (b"a\nb <s>", "utf-8", ["'t', line 2", "'<s>' in its middle"]),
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
        ("-o m --prune 0,x", "such as 0,0,1"),
        ("-o m --prune 1,0", "'--prune'"),
        ("-o m --prune 0,0,1", "too many"),
        ("-o m --smoothing mls --top-words 5", "'--top-words'"),
        ("-o m --vocabulary t --top-words 5", "give one"),
        ("-o m --separator ,", "--field"),
    ],
)
def test_bad_options_are_refused_before_the_text_is_read(confest, options, phrase):
    Path("t").write_bytes(b"\xff")
    confest(f"ngram fit t --order 2 {options}").assert_refused(phrase)
