import datetime
import errno
import json
import os
from pathlib import Path
from types import SimpleNamespace

import click
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from confest._support.files import draft_of
from confest.cli._writing import formats, terminal, view

TABLE = "id,n,x\n007,10,3\nZoë,7,7\nnone,5,\n"


def test_every_format_holds_the_same_values(rank):
    for name in ("r.csv", "r.JSON", "r.parquet"):
        assert rank(TABLE, f"--output {name}").out == ""
    records = pq.read_table("r.parquet").to_pylist()
    assert [record["id"] for record in records] == ["Zoë", "007", "none"]
    assert json.loads(Path("r.JSON").read_bytes()) == records
    piped = rank(TABLE)
    assert Path("r.csv").read_text("utf-8") == piped.out
    assert [float(s) if s else None for s in piped.column("score")] == [r["score"] for r in records]


def test_an_empty_result_is_valid_json(rank):
    assert json.loads(rank("n,x\n", "--format json").out) == []


def test_a_failure_leaves_the_old_file(rank):
    Path("r.csv").write_text("old")
    rank("n,x\n1,2\n", "-o r.csv").assert_refused()

    def interrupted_write():
        with draft_of(Path("r.csv")) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted_write()
    assert Path("r.csv").read_text() == "old"
    assert os.listdir() == ["r.csv"]


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_a_private_file_stays_private(rank):
    Path("r.csv").touch(0o600)
    assert rank(TABLE, "-o r.csv").status == 0
    assert Path("r.csv").stat().st_mode & 0o777 == 0o600


def test_bad_destinations(rank, confest):
    rank(TABLE, "-o r.xls").assert_refused(".csv, .json, .jsonl, .parquet")
    rank(TABLE, "-o r.csv --format json").assert_refused("leave out --format")
    rank(TABLE, "-o nowhere/r.csv").assert_refused("'nowhere' does not exist")
    Path("t.csv").write_text(TABLE, "utf-8")
    confest("rank t.csv --trials n --successes x -o ./t.csv").assert_refused("is the input")


def test_text_is_never_a_formula(rank):
    run = rank("=id,n,x\n=1+1,1,1\n@SUM(A1),1,1\n-2+3,1,1\n+a,1,1\n-2.5,1,1\n'tis,1,1\n")
    assert run.column("'=id") == ["'=1+1", "'@SUM(A1)", "'-2+3", "'+a", "-2.5", "'tis"]


def test_text_is_never_markup_or_a_control_code(rank):
    table = "[red]id,n,x\n[bold]a[/] :cat:,1,1\n\x1b[31mb\u202e,1,1\n"
    out = rank(table, "--format table").out
    for text in ("[red]id", "[bold]a[/] :cat:", r"\x1b[31mb\u202e"):
        assert text in out
    assert "\x1b" not in out + rank("n,x\n\x1b[2J,1\n").err


def test_a_wide_long_table_keeps_what_matters(rank):
    others = [f"column{i}" for i in range(30)]
    row = ",".join(["name", *others, "123456789012", "123456789012"]) + "\n"
    run = rank(",".join(["id", *others, "n", "x"]) + "\n" + row * 40, "--format table")
    lines = run.out.splitlines()
    assert len(lines) == 2 + 25
    assert max(map(len, lines)) <= 80
    assert lines[2].startswith("name")
    assert lines[2].split()[-3:-1] == ["123456789012"] * 2
    assert "first 25 rows" in run.err
    assert "column(s) do not fit" in run.err


@pytest.mark.parametrize("stream_format", ["csv", "json", "table"])
def test_parquet_columns_of_any_type_pass_through(confest, stream_format):
    columns = {
        "list": [[1.5, float("nan")], None],
        "record": [{"a": [1]}, {"a": None}],
        "day": [datetime.date(2024, 1, 31), None],
        "wait": [datetime.timedelta(seconds=3), None],
        "raw": [b"\xff", None],
        "flag": [True, None],
        "nothing": [None, None],
        "category": pa.array(["=a", "b"]).dictionary_encode(),
        "huge": [float("inf"), 1.0],
    }
    pq.write_table(pa.table({"n": [1, 2], "x": [1, 1], **columns}), "t.parquet")
    run = confest(f"rank t.parquet --trials n --successes x --format {stream_format}")
    assert run.status == 0, run.err
    if stream_format == "csv":
        assert run.column("list") == ["[1.5, null]", ""]
        assert run.column("category") == ["'=a", "b"]
        assert run.column("day") == ["2024-01-31", ""]
    elif stream_format == "json":
        first = json.loads(run.out)[0]
        assert (first["record"], first["huge"], first["day"]) == ({"a": [1]}, None, "2024-01-31")


@pytest.mark.parametrize("stream_format", ["csv", "table"])
@pytest.mark.parametrize("line", ["bound 10 3", "table --max-n 70"])
def test_a_closed_pipe_on_windows_is_quiet(confest, monkeypatch, line, stream_format):
    def fail(*arguments):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setitem(formats.WRITERS, "csv", fail)
    monkeypatch.setattr(view, "click", SimpleNamespace(echo=fail, style=click.style))
    monkeypatch.setattr(terminal, "_CLOSED_PIPE", errno.EPIPE)
    confest(f"{line} --format {stream_format}").assert_refused("Invalid argument")
    monkeypatch.setattr(terminal, "_CLOSED_PIPE", errno.EINVAL)
    run = confest(f"{line} --format {stream_format}")
    assert (run.status, run.err) == (1, "")


@pytest.mark.skipif(os.name != "posix", reason="POSIX devices")
def test_a_device_needs_no_extension(confest):
    assert confest(f"bound 10 3 -o {os.devnull}").status == 0
    confest(f"bound 10 3 -o {os.devnull} --format table").assert_refused("only standard output")
