import gzip
import json
import math
import os
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from confest.cli._reading import streams
from confest.ngram import NgramModel

TRAINING = [["the", "red", "fox"], ["the", "café", "hen"], ["the", "fox"]]
TEXT = "the fox\n\n<s> the owl <unk> </s>\n \t\ncafé\n"
SENTENCES = [["the", "fox"], ["the", "owl", "<unk>"], ["café"]]
ARPA = """\\data\\
ngram 1=5

\\1-grams:
-99 <s>
-0.5 </s>
-2 <unk>
-1 often
-inf never

\\end\\
"""


@pytest.fixture(params=[5, 1 << 18], ids=["small blocks", "one block"], autouse=True)
def model(request, monkeypatch, confest):
    monkeypatch.setattr(streams, "_BLOCK_BYTES", request.param)
    Path("t").write_bytes(TEXT.encode())
    Path("by-hand").write_bytes(ARPA.encode())
    fitted = NgramModel(3).fit(TRAINING)
    fitted.save("m")
    return fitted


@pytest.mark.parametrize("name", ["m", "m.arpa", "m.arpa.gz"])
def test_every_line_has_a_row_with_the_librarys_score(confest, model, name):
    if name != "m":
        model.to_arpa(name)
    os.replace(name, "renamed")
    run = confest("ngram score renamed t -", gzip.compress(TEXT.encode()))
    assert run.column("file") == ["t"] * 5 + ["<stdin>"] * 5
    assert run.column("line", int) == [1, 2, 3, 4, 5] * 2
    assert run.column("tokens", int) == [3, 0, 4, 0, 2] * 2
    assert run.column("unknown", int) == [0, 0, 2, 0, 0] * 2
    logs = run.column("log10_prob")
    assert logs[1] == logs[3] == run.rows[1]["perplexity"] == ""
    expected = model.log_likelihoods(SENTENCES * 2) / math.log(10)
    assert [float(log) for log in logs if log] == pytest.approx(expected, rel=1e-6)
    assert "6 sentence(s) and 18 token(s), 4 of them unknown" in run.err


def test_scores_are_the_sums_of_an_arpa_files_numbers(confest):
    run = confest("ngram score by-hand", "often owl often\n<s> </s>")
    assert run.column("log10_prob", float) == pytest.approx([-4.5, -0.5], rel=1e-12)
    assert run.column("perplexity", float) == pytest.approx([10 ** (4.5 / 4), 10**0.5], rel=1e-12)
    assert "the perplexity is 10, " in run.err


def test_a_table_is_cut_short_and_its_perplexity_is_not(confest, model):
    run = confest("ngram score m --format table", "fox\n" * 60 + TEXT)
    assert "first 25 rows" in run.err
    assert f"is {model.perplexity([['fox']] * 60 + SENTENCES):.7g}," in run.err


def test_summary(confest, model):
    (row,) = json.loads(confest("ngram score m t --summary --format json").out)
    assert row == {
        "sentences": 3,
        "log10_prob": pytest.approx(
            model.log_likelihoods(SENTENCES).sum() / math.log(10), rel=1e-12
        ),
        "tokens": 9,
        "unknown": 2,
        "perplexity": pytest.approx(model.perplexity(SENTENCES), rel=1e-12),
        "perplexity_without_unknown": pytest.approx(
            model.perplexity(SENTENCES, unknown=False), rel=1e-12
        ),
    }


@pytest.mark.parametrize("summary", ["", "--summary"])
def test_a_probability_of_zero(confest, summary):
    run = confest(f"ngram score by-hand --format json {summary}", "never")
    (row,) = json.loads(run.out, parse_constant=pytest.fail)
    assert (row["log10_prob"], row["tokens"], row["perplexity"]) == (None, 2, None)
    assert "1 sentence(s) a probability of 0" in run.err
    assert confest(f"ngram score by-hand {summary}", "never").column("log10_prob") == ["-inf"]


@pytest.mark.parametrize("form", ["table", "csv", "json", "jsonl"])
@pytest.mark.parametrize("summary", ["", "--summary"])
@pytest.mark.parametrize("text", ["", "\n\n"])
def test_no_sentences(confest, form, summary, text):
    run = confest(f"ngram score m --format {form} {summary}", text)
    assert run.status == 0
    assert run.err == "Note: the text is empty or blank, so it has no perplexity.\n"


def test_text_stays_text(confest):
    text = '=1+1, "a"\n\x1b[2J [bold]\n007'
    assert confest("ngram score m", text).column("text")[0] == '\'=1+1, "a"'
    assert r"\x1b[2J [bold]" in confest("ngram score m --format table", text).out
    assert confest("ngram score m -o rows.parquet", text).status == 0
    assert pq.read_table("rows.parquet")["text"].to_pylist() == text.split("\n")


@pytest.mark.parametrize("name", ["c", "c.arpa"])
@pytest.mark.parametrize("flag", ["", "--characters"])
def test_a_model_of_characters_knows_it(confest, name, flag):
    confest(f"ngram fit --order 2 -o {name} --characters", "ab ba")
    run = confest(f"ngram score {name} {flag}", "ab  z")
    model = NgramModel(2).fit([["a", "b", "<space>", "b", "a"]])
    expected = model.log_likelihoods([["a", "b", "<space>", "z"]]) / math.log(10)
    assert run.column("log10_prob", float) == pytest.approx(expected, rel=1e-6)
    assert (run.column("tokens", int), run.column("unknown", int)) == ([5], [1])


def test_a_flag_that_contradicts_the_model(confest):
    confest("ngram fit --order 2 -o c --characters", "ab ba")
    confest("ngram score c t --words").assert_refused("of characters; leave out --words")
    for name in "m", "by-hand":
        run = confest(f"ngram score {name} t --characters")
        run.assert_refused("of words; leave out --characters\n")


def test_an_arpa_file_whose_words_are_single_letters(confest):
    for _ in range(2):  # It may replace its own result.
        assert "wrote" in confest("ngram fit --order 2 -o w.arpa", "a b a").err
    confest("ngram fit --order 2 -o c.arpa --characters", "aba")
    run = confest("ngram score c.arpa", "ab a")
    assert (run.column("tokens", int), "--words" in run.err) == ([5], False)

    confest("ngram score w.arpa", "ab a").assert_refused("give --characters to score each")
    assert confest("ngram score w.arpa", "<s> a zebra b").column("unknown", int) == [1]
    assert confest("ngram score w.arpa --characters", "ab").column("unknown", int) == [0]
    run = confest("ngram score w.arpa --words", "ab a")
    assert (run.column("tokens", int), run.column("unknown", int)) == ([3], [1])
    assert "--words" not in run.err


def test_only_ascii_white_space_parts_words(confest):
    run = confest("ngram score by-hand", "often\u00a0often often\u3000\n\u00a0\n\v")
    assert run.column("tokens", int) == [3, 2, 0]
    assert run.column("unknown", int) == [2, 1, 0]


def test_a_marker_in_the_middle_costs_only_its_line(confest):
    run = confest("ngram score by-hand", "often\noften <s> often\n</s> often\noften")
    assert [log and round(float(log), 12) for log in run.column("log10_prob")] == [
        -1.5,
        "",
        "",
        -1.5,
    ]
    assert "over 2 sentence(s) and 4 token(s)" in run.err
    assert "2 line(s) have <s> or </s> in their middle, and so no score" in run.err
    assert "the first is in standard input, line 2" in run.err


def test_tokens(confest):
    run = confest("ngram score by-hand --tokens", "often owl\n\na <s> b\n<s> often </s>")
    assert run.column("line", int) == [1, 1, 1, 4, 4]
    assert run.column("token") == ["often", "owl", "</s>", "often", "</s>"]
    assert run.column("log10_prob", float) == pytest.approx([-1, -2, -0.5, -1, -0.5], rel=1e-12)
    assert run.column("unknown") == ["false", "true", "false", "false", "false"]
    assert f"without those it is {10 ** (3 / 4):.7g}." in run.err
    assert confest("ngram score m --tokens", "the red hen").column("length", int) == [2, 3, 1, 2]
    for _ in range(2):
        assert confest("ngram score m t --tokens -o tokens.jsonl").status == 0


@pytest.mark.parametrize(
    ("limits", "kept"),
    [
        ("--max-perplexity 10", [1]),
        ("--min-perplexity 10", [3, 4]),
        ("--min-perplexity 10 --max-perplexity 1e9", [3]),
        ("--max-perplexity 1", []),
    ],
)
def test_limits_on_perplexity(confest, limits, kept):
    run = confest(f"ngram score by-hand {limits}", "often\n\nowl\nnever")
    assert run.column("line", int) == kept
    assert f"kept {len(kept)} of 4 line(s)" in run.err


@pytest.mark.parametrize(
    "options",
    [
        "--max-perplexity nan",
        "--max-perplexity -3",
        "--min-perplexity 9 --max-perplexity 2",
        "--tokens --summary",
        "--tokens --field text",
        "--summary --max-perplexity 9",
        "--prefix lm_",
    ],
)
def test_bad_options(confest, options):
    confest(f"ngram score m t {options}").assert_refused(options.split()[0])


@pytest.mark.parametrize("arguments", ["x.csv t", "m t x.csv"])
def test_no_input_is_overwritten(confest, arguments):
    Path("x.csv").write_bytes(ARPA.encode())
    confest(f"ngram score {arguments} -o x.csv").assert_refused("is the input file")
    assert Path("x.csv").read_bytes() == ARPA.encode()


def test_rows_are_not_appended_to_the_text():
    with open("t", "ab") as text:
        command = [sys.executable, "-m", "confest", "ngram", "score", "m", "t"]
        run = subprocess.run(command, stdout=text, stderr=subprocess.PIPE, timeout=60, check=False)
    assert b"standard output is an input file" in run.stderr
    assert Path("t").read_bytes() == TEXT.encode()


def test_bad_input_leaves_the_output_as_it_was(confest):
    Path("rows.csv").write_text("old")
    Path("cut").write_bytes(Path("m").read_bytes()[:-9])
    confest("ngram score t m -o rows.csv --force").assert_refused("'t'", "not an ARPA file")
    confest("ngram score cut t -o rows.csv --force").assert_refused("'cut' is damaged")
    confest("ngram score m t - -o rows.csv --force", "a\nb \0 c").assert_refused(
        "standard input, line 2"
    )
    assert Path("rows.csv").read_text() == "old"


def test_a_gzipped_model_in_our_format_gets_a_remedy_for_the_shell(confest):
    Path("m.gz").write_bytes(gzip.compress(Path("m").read_bytes()))
    confest("ngram score m.gz t").assert_refused("own format; give it as a plain file")
