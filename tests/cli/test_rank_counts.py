"""The kinds of count that a file may hold, and impossible rows."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture
def ranked(confest):
    return lambda table, options: confest(f"rank - {options}", table)


def test_votes(ranked, rank):
    run = ranked("k,up,down\nb,1,0\na,9,1\n", "--successes up --failures down")
    assert run.column("k") == ["a", "b"]
    assert run.column("score") == rank("n,x\n10,9\n1,1\n").column("score")


@pytest.mark.parametrize(
    ("yes", "no"),
    [("1", "0"), ("True", "False"), ("TRUE", "fAlse"), ("Yes", "n"), ("t", "f"), ("1.0", "0")],
)
def test_an_event_log(ranked, rank, yes, no):
    run = ranked(f"k,x\na,{yes}\na,{no}\na,\n", "--successes x --by k")
    (score,) = rank("n,x\n2,1\n").column("score")
    assert run.rows == [{"k": "a", "trials": "2", "x": "1", "score": score}]
    assert "missing: 1 row(s), first in row 4" in run.err


def test_a_log_in_parquet_whose_key_is_called_trials(confest):
    pq.write_table(pa.table({"trials": [7, 7, 7], "x": [True, False, None]}), "t.parquet")
    (row,) = confest("rank t.parquet --successes x --by trials").rows
    assert list(row.items())[:3] == [("input_trials", "7"), ("trials", "2"), ("x", "1")]


def test_a_log_holds_only_outcomes(ranked):
    options = "--successes x --by k"
    ranked("k,x\na,1\na,5\n", options).assert_refused("row 3", "not 0 or 1", "--trials")
    ranked("k,x\na,1\na,maybe\n", options).assert_refused("row 3", "true or false")


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("k,x\na,1\na,1\nTotal,2\n", "--successes x --by k"),
        ("k,x,f\na,1,0\na,4,0\nTotal,5,0\n", "--successes x --failures f --by k"),
        ("k,n,r\na,10,10%\na,30,50%\nTotal,40,40%\n", "--trials n --rate r --by k"),
    ],
)
def test_totals_are_left_out(ranked, table, options):
    run = ranked(table, options)
    assert run.column("k") == ["a"]
    assert "left out as totals" in run.err
    assert "1 row(s), first in row 4" in run.err


def test_the_last_event_is_no_total(ranked):
    assert len(ranked("k,x\na,1\na,0\n,1\n", "--successes x --by k").rows) == 2


def test_successes_that_look_like_rates_get_a_note(ranked, rank):
    table = "k,n,rate\nbig,1000,0.9\nsmall,10,0.1\n"
    assert "--rate" in ranked(table, "--trials n --successes rate").err
    run = ranked(table, "--trials n --rate rate")
    assert (run.column("k"), run.column("successes")) == (["big", "small"], ["900", "1"])
    assert not run.err
    rank("n,x\n3,33.3%\n").assert_refused("--rate")
    for counts in "9,1\n9,0\n", "9,0.5\n9,2.5\n", "1,0.5\n":
        assert not rank("n,x\n" + counts).err


@pytest.mark.parametrize(
    ("n", "rate", "x"),
    [
        (3, "33.3%", 1),
        (3, "33,3 %", 1),
        (3, "0,333", 1),
        (3, "33.333%", 1),
        (3, "1.000", 3),
        (3, "100%", 3),
        (1000, "0.5%", 5),
        (3, "0.5", 1.5),  # no whole count rounds to it
        (2.5, "0.5", 1.25),
    ],
)
def test_rates(ranked, n, rate, x):
    run = ranked(f"n;r\n{n};{rate}\n", "--trials n --rate r")
    assert (run.column("r"), run.column("successes", float)) == ([rate], [x])


def test_rounded_rates_give_the_counts_back(ranked, confest):
    rng = np.random.default_rng(0)
    n = rng.integers(1, 900, 300)
    x = rng.binomial(n, 0.3)
    text = "n,x,r\n" + "".join(f"{a},{b},{b / a:.1%}\n" for a, b in zip(n, x, strict=True))
    pq.write_table(pa.table({"n": n, "x": x, "r": np.float32(x / n)}), "t.parquet")
    for run in ranked(text, "--trials n --rate r"), confest("rank t.parquet --trials n --rate r"):
        assert run.column("successes") == run.column("x")


@pytest.mark.parametrize(
    ("rates", "phrase"), [(("0.5", "33.3"), "above 1"), (("5%", "0.5"), "lacks the %")]
)
def test_a_percentage_without_its_sign_is_never_skipped(ranked, rates, phrase):
    table = "n,r\n9,{}\n9,{}\n".format(*rates)
    ranked(table, "--trials n --rate r --invalid skip").assert_refused("row 3", phrase)


@pytest.mark.parametrize(
    ("bad", "options"),
    [
        (("1,2", "1e999,0"), "--trials n --successes x"),
        (("-1,2", "3,-2"), "--failures n --successes x"),
        ((f"{2**53},5", f"1,{2**53}"), "--failures n --successes x"),
        (("1,200%", "-3,5%"), "--trials n --rate x"),
        (("1,2", "1,0.5"), "--successes x"),
    ],
)
def test_impossible_rows_are_counted_or_skipped(ranked, bad, options):
    good = "a,99,100%\n" if "--rate" in options else "a,99,1\n"
    table, options = f"k,n,x\na,{bad[0]}\n{good}a,{bad[1]}\n", f"{options} --by k --prior 1,1"
    ranked(table, options).assert_refused("row 2", "2 row(s)", "--invalid skip")
    run = ranked(table, f"{options} --invalid skip")
    assert run.rows == ranked(f"k,n,x\n{good}", options).rows
    assert run.err == "Note: left out for impossible counts: 2 row(s), first in row 2.\n"


def test_later_notes_keep_the_files_row_numbers(rank):
    assert "missing: 1 row(s), first in row 3" in rank("n,x\n1,2\n5,\n", "--invalid skip").err


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--successes x",
        "--trials n",
        "--rate x --by k",
        "--trials n --failures n --successes x",
        "--trials n --successes x --rate x",
    ],
)
def test_other_mixes_of_options_are_bad_usage(ranked, options):
    run = ranked("k,n,x\na,2,1\n", options)
    assert run.status == 2
    run.assert_refused("give --trials with")


def test_rates_with_different_numbers_of_decimals(ranked):
    run = ranked("n,r\n1200,41.25%\n3,66.7%\n14,10%\n", "--trials n --rate r")
    assert run.column("successes", float) == pytest.approx([495, 2, 1.4], rel=1e-15)


def test_a_percent_sign_in_the_name(ranked):
    run = ranked("n,CTR (%)\n1000,2.5\n1000,0.5\n", "--trials n --rate 'CTR (%)'")
    assert run.column("successes", int) == [25, 5]


def test_a_spreadsheets_division_by_zero_is_missing(ranked):
    run = ranked("n,r\n0,#DIV/0!\n4,50%\n9,#DIV/0!\n", "--trials n --rate r")
    assert run.column("successes") == ["2", "0", ""]
