"""Tables as people save them give the clean table's result, or a message naming the cause."""

import csv
import decimal
import io
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

CLEAN = 'id,name,n,x\n007,Café Zoë,1200,340\n012,"Smith, J",15,4\n3,plain,7,7\n'
HEADER, BODY = CLEAN.split("\n", 1)


def rewritten(**dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


SAME = {
    "semicolons": rewritten(delimiter=";"),
    "tabs": rewritten(delimiter="\t"),
    "bars": rewritten(delimiter="|"),
    "all quoted": rewritten(quoting=csv.QUOTE_ALL),
    "BOM": "\ufeff" + rewritten(quoting=csv.QUOTE_ALL),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no final newline": CLEAN.rstrip(),
    "padded header": " id , name , n , x \n" + BODY,
    "padded cells": CLEAN.replace(',"Smith, J",', ' , "Smith, J" , '),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,\n,\n"),
    "title": "Sales report\n\n" + CLEAN,
    "padded title": "Sales report,,,\n,,,\n" + CLEAN,
    "title with other separators": "Sales, by n, 2024\n" + rewritten(delimiter=";"),
    "title of two lines": '"Sales\nreport"\n' + CLEAN,
    "a total past the last column": f"{HEADER}\n,,1222,351,Grand total\n{BODY}",
    "a second table": f"# Pages\n{CLEAN}\n# ----\n# Days\nday,users\n1,20\n",
    "a second table as wide": f"{CLEAN}\n# Days\nday,month,new,old\n1,2,30,4\n",
    "sep line": "sep=;\n" + rewritten(delimiter=";"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separator in the header": f"{HEADER},\n{BODY}",
    "trailing separator in the rows": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "no-break spaces": CLEAN.replace("é Z", "é\xa0Z").replace("1200", "1\xa0200"),
    "points and exponents": CLEAN.replace("1200", "1.2e3").replace(",15,", ",15.0,"),
    "totals": CLEAN + "Total,,1222,351\n",
}


def test_identifiers_stay_as_typed(rank):
    assert rank(CLEAN).column("id") == ["3", "007", "012"]
    assert rank("id,n,x\nNA,2,2\n1.50,2,1\n", "--by id").column("id") == ["NA", "1.50"]


@pytest.mark.parametrize("options", ["", "--by name"])
@pytest.mark.parametrize("form", SAME)
def test_same_result(rank, form, options):
    assert rank(SAME[form].encode(), options).rows == rank(CLEAN, options).rows


def test_header_case_is_ignored_unless_it_tells_columns_apart(rank):
    assert rank("N,X\n3,2\n").column("X") == ["2"]
    assert rank("N,n,x\n1,3,2\n").column("score") == rank("n,x\n3,2\n").column("score")
    assert rank("Ad Name,n,x\na,3,2\n", "--by AdName").column("Ad Name") == ["a"]
    rank("n,n,x\n3,3,2\n").assert_refused("2 columns are named 'n'")


def test_other_columns_may_be_unnamed_or_repeated(rank):
    assert list(rank(",a,a,n,x\n0,p,q,3,2\n").rows[0]) == [
        "column_1",
        "a",
        "a_3",
        "n",
        "x",
        "score",
    ]


def test_a_row_that_only_happens_to_be_a_sum_is_kept(rank):
    assert len(rank("id,n,x\na,1,1\nb,1,0\nc,2,1\n").rows) == 3
    assert len(rank("id,n,x\na,1,1\nb,1,0\nSummer,2,1\n").rows) == 3


def test_totals_with_no_successes_are_left_out(rank):
    assert rank("id,n,x\na,4,0\nb,5,0\nTotal,9,0\n").column("id") == ["a", "b"]


@pytest.mark.parametrize("sure", ["46.5169", "0.5"])
def test_a_sure_fraction_settles_the_point_in_its_column(rank, sure):
    assert 51.222 in rank(f"n;x\n51.222;1\n{sure};0\n").column("n", float)


@pytest.mark.parametrize("other", ["1.2", "1.25", "0.0", "500.0"])
def test_misread_thousands_settle_nothing(rank, other):
    rank(f"n;x\n51.222;1\n{other};0\n").assert_refused("thousands or a fraction")


def test_a_sign_does_not_hide_a_mark_between_thousands(rank, rules):
    rank("n;x\n+1.200;1\n").assert_refused("thousands or a fraction")
    assert rank("n;x\n+1.200;1\n", "--decimal ,").column("n") == ["1200"]
    lines = "o;p;q\n1;a;1\n1;b;1\n1;c;-1,200\n"
    run = rules(lines, "--basket o --item p --quantity q --decimal . --pairs")
    assert sorted(run.column("consequent")) == ["a", "b"]


@pytest.mark.parametrize(
    ("cell", "mark", "value"),
    [
        ("1,200", ".", 1200),
        ("1,200", ",", 1.2),
        ("1.200", ".", 1.2),
        ("1.200", ",", 1200),
    ],
)
def test_marks_in_numbers_need_the_option(rank, cell, mark, value):
    table = f"n;x\n5;1\n{cell};1\n"
    rank(table).assert_refused("row 3, column 'n'", cell, "--decimal")
    assert value in rank(table, f"--decimal {mark}").column("n", float)


@pytest.mark.parametrize(("cell", "mark"), [("12,5", "."), ("12.5", ","), ("0.125", ",")])
def test_a_mark_that_does_not_group_thousands_is_never_dropped(rank, cell, mark):
    rank(f"n;x\n{cell};0\n", f"--decimal {mark}").assert_refused("row 2", cell)


@pytest.mark.parametrize(
    ("cell", "phrase"),
    [
        ("about 3", "not a number"),
        ("0x2", "not a number"),
        ("inf", "not a number"),
        ("5%", "not a number"),
        ("-1", "negative"),
        ("11", "more than the 10"),
        ("9007199254740993", "2**53"),
        ("1" * 30, "2**53"),
        ("1e999", "2**53"),
    ],
)
def test_a_bad_cell_is_reported_with_its_row_and_column(rank, cell, phrase):
    table = f'Title\n\nid,n,x\n"two\nlines",5,1\n\n  \n,,\nb,10,{cell}\nc,1,1\n'
    rank(table).assert_refused("row 8, column 'x'", cell, phrase)


def test_missing_counts_come_last_with_a_note(rank):
    run = rank("id,n,x\na,5,\nb,NA,1\nc,5,0\n")
    assert run.column("id") == ["c", "a", "b"]
    assert run.column("score")[1:] == ["", ""]
    assert "2 row(s), first in row 2" in run.err


@pytest.mark.parametrize(
    ("table", "phrase"),
    [
        ("", "empty"),
        ("\n \n", "empty"),
        ("n,x\n1,200,3\n", "row 2 has 3 cells, not 2"),
        ("n,x,id\n5,3,a\n\n5,3\n", "row 4 has 2 cells, not 3"),
        ('n,x,id\n5,3,a\n5,3,"b\n5,3,c\n', "row 3 has a quote"),
        ('n,x,id\n5,3,"a\n5,3,"b\n', "row 2 has a quote"),
        ("Title\nid;n;xs\na;5;3\n", "no column 'x' (did you mean 'xs'?); the columns are 'id'"),
        ("n,x\n3,10\n4,5\n", "swapped"),
        (b"PAR1\x15\x00 cut short", "damaged"),
    ],
)
def test_refusals(rank, table, phrase):
    rank(table).assert_refused(phrase)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-be", "utf-16-le"])
def test_another_encoding_is_an_option(rank, encoding):
    rank(CLEAN.encode(encoding)).assert_refused("--encoding")
    assert rank(CLEAN.encode(encoding), f"--encoding {encoding}").rows == rank(CLEAN).rows


@pytest.mark.parametrize("options", ["", "--encoding cp1252", "--encoding utf-16"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-be", "utf-16-le"])
def test_a_byte_order_mark_settles_the_encoding(rank, encoding, options):
    assert rank(f"\ufeff{CLEAN}".encode(encoding), options).rows == rank(CLEAN).rows


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_unknown_encoding(rank, encoding):
    rank(CLEAN, f"--encoding {encoding}").assert_refused("not a known text encoding")


def test_rows_below_a_comment_are_never_dropped(rank):
    rank(f"{CLEAN}\n# More\n{BODY}").assert_refused("row 6 has 1 cells")
    rank(f"{CLEAN}\n# Last year\n{CLEAN}").assert_refused("a second table", "same columns")


def test_quotes_around_rows_of_tabs_need_the_option(rank):
    table = 'k\tn\tx\n{}\t9\t9\nb\t9\t5\n8"\t9\t1\n'.format
    assert rank(table('12"')).column("k") == ['12"', "b", '8"']
    rank(table('"12')).assert_refused("row 2", "--quoting csv", "--quoting none")
    assert rank(table('"12'), "--quoting none").column("k") == ['"12', "b", '8"']
    assert rank(table('"12'), "--quoting csv").column("x") == ["1"]
    assert rank('k\tn\tx\n"two\nlines"\t9\t1\n').column("k") == ["two\nlines"]


def test_an_open_quote_may_be_text(rank):
    table = 'k,n,x\n"a,9,9\nb,9,1\n'
    rank(table).assert_refused("row 2", "--quoting none")
    assert rank(table, "--quoting none").column("k") == ['"a', "b"]


def test_quotes_around_baskets_need_the_option(rules):
    baskets = 'a\tb\n"c\ta\nb\td"\na\tb\n'
    rules(baskets).assert_refused("row 2", "--quoting none")
    assert "read 4 basket(s)" in rules(baskets, "--quoting none --layout baskets").err
    assert "read 3 basket(s)" in rules(baskets, "--quoting csv --layout baskets").err


def test_a_table_whose_columns_are_not_named(rules):
    def items(table, options=""):
        return set(rules(table, f"--layout table --pairs {options}").column("consequent"))

    assert items("Survey\na;b\n" + "p,q;r,s\n" * 3) == {"a=p,q", "b=r,s"}
    table = "a;b,c\n" + "p;q,r\n" * 3
    rules(table, "--layout table").assert_refused("--separator")
    assert items(table, "--separator ,") == {"a;b=p;q", "c=r"}
    table = "From,May,,,\na,b,c,d,e\n" + "p,q,r,s,t\n" * 3
    rules(table, "--layout table").assert_refused("row 1 or row 2", "--item")
    assert items(table, "--item a --item b") == {"a=p", "b=q"}
    assert len(items(table.replace("\n", "\n\n", 1))) == 5


def test_a_markdown_fence_is_neither_a_row_nor_a_basket(rank, rules):
    rank(f"```csv\n{CLEAN}```\n").assert_refused("row 6", "```")
    rules("```\na,b\n```\n").assert_refused("Markdown")


def test_header_only(rank):
    assert rank("id,n,x\n").out == "id,n,x,score\n"
    assert rank("id,n,x", "--by id").out == "id,n,x,score\n"


def test_a_file_name_is_not_a_pattern(confest):
    Path("a[12].csv").write_text("n,x\n9,9\n")
    Path("a1.csv").write_text("n,x\n1,1\n")
    assert confest("rank a[12].csv --trials n --successes x").column("n") == ["9"]
    confest("rank a*.csv --trials n --successes x").assert_refused("does not exist")


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    return file.getvalue()


@pytest.mark.parametrize(
    "x",
    [
        pa.array([0, 1], pa.uint8()),
        pa.array([0, 1], pa.uint64()),
        pa.array([0, 1], pa.float32()),
        pa.array([False, True]),
        pa.array([decimal.Decimal(0), decimal.Decimal(1)]),
        pa.array(["0", " 1"]),
        pa.array(["0", "1"]).dictionary_encode(),
    ],
    ids=lambda x: str(x.type),
)
def test_parquet_counts_of_any_type(rank, x):
    assert rank(parquet(N=[3, 3], x=x)).out == rank("N,x\n3,0\n3,1\n").out


def test_parquet_refusals(rank):
    rank(parquet(n=[3, 3], x=[1, -1])).assert_refused("row 2, column 'x'")
    rank(parquet(n=[3], x=[float("inf")])).assert_refused("row 1, column 'x'")
    rank(parquet(n=[3], x=[[1]])).assert_refused("'x' holds list")
    rank(parquet(n=[3], x=[1], k=[[1]]), "--by k").assert_refused("'k' holds lists")


@settings(
    max_examples=150,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    labels=st.lists(
        st.text("ab ,;\t|\"'=-\n", min_size=1).filter(str.strip), min_size=1, max_size=4
    ),
    separator=st.sampled_from(",;\t|"),
)
def test_any_label_survives_any_separator_and_our_own_output(rank, labels, separator):
    labels = ["a" + label + "b" for label in labels] + ["=" + labels[0].strip()]
    text = io.StringIO()
    rows = [("n", "x", "id"), *((1, 1, label) for label in labels)]
    csv.writer(text, delimiter=separator).writerows(rows)
    again = rank(rank(text.getvalue(), "--quoting csv").out, "--format json")
    assert [row["id"] for row in json.loads(again.out)] == labels
