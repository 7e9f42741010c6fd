import csv
import io
import json
from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from confest.rules import Rule, Rules, _csv, mine, pairs
from tests.rules.brute_force import shop

HERE = Path(__file__).parent
FORMATS = ["csv", "parquet"]
AWKWARD = ["007", "1e5", "NA", "true", "a,b", 'say "hi"', "two\nlines", "a\rb", "[1]", "née", "a;b"]
FORMULAS = ["=1+1", "+44", "-x", "@home"]

# What the files named format-1 hold. They stand for users' files: never write them again.
TEXT_RULES = [
    Rule(("007", 'tea, "green"'), "=crème", 4, 4, 0.25, 1.0, 4.0, 0.9452942553485855),
    Rule(("=crème",), "007", 4, 4, 0.25, 1.0, 2.0, 0.7962143411069946),
]
MIXED_RULES = [
    Rule((7,), 2.5, 1, 1, 1.0, 1.0, 1.0, 0.5),
    Rule((7,), "7", 1, 1, 1.0, 1.0, 1.0, 0.5),
    Rule(("7",), 7, 1, 1, 1.0, 1.0, 1.0, 0.5),
    Rule((("size", 9),), "7", 1, 1, 1.0, 1.0, 1.0, 0.5),
]


def write(rules, path):
    getattr(rules, f"to_{path.suffix[1:]}")(path)


def read(path):
    return getattr(Rules, f"read_{path.suffix[1:]}")(path)


def as_text(rules):
    file = io.StringIO(newline="")
    rules.to_csv(file)
    return file.getvalue()


def from_text(text):
    return Rules.read_csv(io.StringIO(text, newline=""))


@pytest.fixture(scope="module")
def rules():
    return mine(shop(), by="lift", alpha=0.9)


@pytest.fixture(params=FORMATS)
def path(request, tmp_path):
    return tmp_path / f"rules.{request.param}"


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(("name", "expected"), [("text", TEXT_RULES), ("mixed", MIXED_RULES)])
def test_files_of_the_first_format_still_open(name, expected, suffix):
    assert repr(list(read(HERE / f"format-1-{name}.{suffix}"))) == repr(expected)


def test_parquet_keeps_the_kind_of_score():
    stored = read(HERE / "format-1-text.parquet")
    assert (stored.by, stored.alpha) == ("lift", 0.99)


def test_rules_read_back_the_same(rules, path, monkeypatch):
    monkeypatch.setattr(_csv, "_ROWS_AT_ONCE", 7)
    for selection in (rules, rules[40:41], rules[:0], pairs([])):
        write(selection, path)
        assert read(path) == selection
        assert repr(read(path)) == repr(selection)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "labels",
    [AWKWARD + FORMULAS, [-1, 7, 2**70], [0.5, -2.5], [1, "1", 1.5, ("a", (1, True)), "=x", "[y"]],
)
def test_labels_keep_their_type_and_spelling(labels, path):
    rules = mine([labels], top=10_000, max_antecedent=2, keep_redundant=True)
    write(rules, path)
    assert repr(list(read(path))) == repr(list(rules))


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(st.text() | st.integers() | st.floats() | st.tuples(st.text()), max_size=4))
def test_any_labels_survive_csv(labels):
    rules = pairs([labels])
    assert repr(list(from_text(as_text(rules)))) == repr(list(rules))


def test_no_cell_is_a_formula():
    cells = csv.reader(io.StringIO(as_text(pairs([FORMULAS]))))
    assert not any(cell.startswith(tuple("=+-@")) for row in cells for cell in row)


def test_other_programs_can_read_the_files(rules, tmp_path):
    table = pd.read_csv(io.StringIO(as_text(rules)))
    table["antecedent"] = [tuple(json.loads(cell)) for cell in table["antecedent"]]
    pd.testing.assert_frame_equal(table, rules.to_pandas(), rtol=1e-13, atol=0)
    rules.to_parquet(tmp_path / "rules.parquet")
    assert pq.read_table(tmp_path / "rules.parquet").to_pylist() == rules.to_arrow().to_pylist()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_csv_saved_again_by_a_spreadsheet(rules, tmp_path, separator, quoting):
    header, *body = csv.reader(io.StringIO(as_text(rules)))
    rows = [["Our rules"], [], [f" {name.title()}" for name in header], *body, [""] * 8]
    with open(tmp_path / "rules.csv", "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows(rows)
    assert read(tmp_path / "rules.csv") == rules


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("antecedent", "left", "not a table of rules"),
        (",lift", "", "lacks the columns lift"),
        (",4,4,", ",4,four,", "line 2 .*'four'"),
        (",4,4,", ",4,", "line 2 .*7 cells"),
        ("0.796", "0,796", "line 3 .*9 cells"),
        (",007,", ",,", "line 3 .*empty"),
        ('"[""=crème""]",007', "crème,007", "line 3 .*not a JSON list"),
        (",4,4,", ",5,4,", "confidence of rule 1 disagrees"),
        (",4,4,", ",0,0,", "disagrees"),
    ],
)
def test_an_edited_csv_is_refused(old, new, message):
    text = (HERE / "format-1-text.csv").read_text(encoding="utf-8")
    with pytest.raises(ValueError, match=message):
        from_text(text.replace(old, new, 1))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda t: t.drop_columns("x"), "lacks the columns x"),
        (lambda t: t.set_column(0, "antecedent", pa.array(["a", "b"])), "must hold lists"),
        (lambda t: t.set_column(0, "antecedent", pa.array([["a"], []])), "empty cells"),
        (lambda t: t.set_column(2, "n", pa.array([4, None])), "empty cells"),
        (lambda t: t.set_column(2, "n", pa.array([4, 5])), "rule 2 disagrees"),
        (lambda t: t.replace_schema_metadata({"confest.rules": '{"version": 2}'}), "upgrade"),
    ],
)
def test_an_edited_parquet_file_is_refused(tmp_path, edit, message):
    pq.write_table(edit(pq.read_table(HERE / "format-1-text.parquet")), tmp_path / "x.parquet")
    with pytest.raises(ValueError, match=message):
        read(tmp_path / "x.parquet")


def test_a_file_of_another_kind_is_refused(path):
    path.write_text("tea,milk\n")
    with pytest.raises(ValueError, match=r"not a table of rules|not a parquet file"):
        read(path)


def test_a_failed_write_leaves_the_old_file(path):
    path.write_text("old")
    with pytest.raises(TypeError, match="can't be stored"):
        write(pairs([["tea", date(2020, 1, 1)]]), path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_a_missing_folder_is_named(rules, path):
    with pytest.raises(FileNotFoundError, match="there is no folder"):
        write(rules, path.parent / "absent" / path.name)
