"""No command replaces its input, nor, without --force, a file that it did not write."""

import gzip
import os
import sys
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from confest.cli._app import app

DATA = "k,n,x\na,10,1\nb,20,5\n"
RANK = "rank t.csv --trials n --successes x"
FIT = "ngram fit t.csv --field k --order 2"
SCORE = "ngram score model t.csv --field k"
TABLES = [
    "bound 10 3",
    "compare 10 3 10 4",
    "table",
    RANK,
    f"{RANK} --details --above 0.1",
    "rank t.csv --exposure n --events x --by k --details",
    "rank t.csv --rating x --values 1,2,3,4,5 --by k --details",
    "rules baskets",
    SCORE,
    f"{SCORE} --summary",
]


@pytest.fixture(autouse=True)
def files(confest):
    Path("t.csv").write_text(DATA)
    Path("baskets").write_text("tea,jam\n" * 9 + "oil,rice\n" * 9)
    assert confest(f"{FIT} -o model").status == 0


@pytest.mark.parametrize(
    ("line", "name"),
    [
        *(
            (f"{line} -o", f"out.{form}")
            for line in TABLES
            for form in ("csv", "json", "parquet", "xlsx")
        ),
        *((f"{FIT} -o", name) for name in ("out.txt", "out.arpa", "out.arpa.gz")),
        *((f"{RANK} --plot", f"out.{form}") for form in ("png", "svg", "pdf")),
        ("rules baskets --plot", "out.svg"),
    ],
)
def test_only_a_result_is_replaced(confest, line, name):
    if "--plot" in line:
        pytest.importorskip("matplotlib")
    path = Path(name)
    if name.endswith(".parquet"):
        pq.write_table(pyarrow.csv.read_csv("t.csv"), name)
    else:
        path.write_text('[\n{"k": "a"}\n]\n' if name.endswith(".json") else DATA)
    before = path.read_bytes()
    confest(f"{line} {name}").assert_refused(name, "--force")
    assert path.read_bytes() == before
    assert confest(f"{line} {name} --force").status == 0
    assert path.read_bytes() != before
    assert confest(f"{line} {name}").status == 0


@pytest.mark.parametrize("empty", ["", "[]\n"])
def test_a_file_with_nothing_to_lose_is_replaced(confest, empty):
    Path("out.json").write_text(empty)
    assert confest(f"{RANK} -o out.json").status == 0


def test_the_result_of_another_command_is_kept(confest):
    assert confest("bound 10 3 -o out.csv").status == 0
    confest(f"{RANK} -o out.csv").assert_refused("--force")


@pytest.mark.parametrize("by", ["", "--by k"])
@pytest.mark.parametrize("other", ["tue.csv", "tue.csv.gz", "tue.tsv", "-"])
def test_data_with_a_score_of_its_own_is_no_ranking(confest, by, other):
    data = "k,n,x,score\na,10,1,0.9\nb,20,5,0.3\n"
    for name in "mon.csv", "tue.csv":
        Path(name).write_text(data)
    Path("tue.tsv").write_text(data.replace(",", "\t"))
    Path("tue.csv.gz").write_bytes(gzip.compress(data.encode()))
    line = f"rank --trials n --successes x {by} -o mon.csv {other}"
    confest(line, data).assert_refused("--force")
    assert Path("mon.csv").read_text() == data
    assert confest(f"{line} --force", data).status == 0
    assert confest(line, DATA).status == (2 if by and other != "-" else 0)


@pytest.mark.skipif(os.name == "nt", reason="a symbolic link needs a privilege")
@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize("line", [RANK, "rules t.csv", FIT, SCORE])
def test_a_link_to_the_input_is_the_input(confest, line, link):
    link("t.csv", "link.csv")
    confest(f"{line} -o link.csv --force").assert_refused("--output is the input")
    assert Path("t.csv").read_text() == DATA


def test_a_plot_does_not_replace_the_input(confest):
    pytest.importorskip("matplotlib")
    os.link("t.csv", "link.png")
    confest(f"{RANK} --plot link.png --force").assert_refused("--plot is the input")


@pytest.mark.parametrize("line", [RANK, "rules t.csv", FIT, SCORE])
def test_a_file_redirected_to_standard_input_is_the_input(line, monkeypatch, capsys):
    with open("t.csv") as file:
        monkeypatch.setattr(sys, "stdin", file)
        with pytest.raises(SystemExit):
            app.main([*line.replace("t.csv", "-").split(), "-o", "t.csv", "--force"])
    assert "--output is the input" in capsys.readouterr().err
    assert Path("t.csv").read_text() == DATA
