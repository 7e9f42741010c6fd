"""What a person sees."""

import contextlib
import io
import json
import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq
import pytest

from confest.cli._writing.display import cell_texts
from confest.cli._writing.output import emit
from confest.cli._writing.values import python_values

MOMENT = 1_706_659_200_123_456_789


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([0.000231, 0.000226], ["0.000231", "0.000226"]),
        ([0.5000034, 0.5000012, 0.25], ["0.500003", "0.500001", "0.250000"]),
        ([2.3141e-7, 2.3112e-7], ["2.314e-07", "2.311e-07"]),
        ([0.1 + 0.2, 0.3, 0.3, None, np.nan], ["0.30000"] * 3 + ["", ""]),
        ([1e300, np.inf, 2.0], ["1.00e+300", "inf", "2.0000"]),
    ],
)
def test_digits_tell_neighbours_apart(values, texts):
    assert cell_texts(values) == texts


def test_a_late_name_is_shown_on_one_line(rank):
    ids = [f"id{i}" for i in range(20)]
    rows = [[*ids, "product", "n", "x"]]
    rows += [[*[f"{k}0000"] * 20, f"Extra strong breakfast tea {k}", "9", "3"] for k in range(3)]
    lines = rank("".join(",".join(row) + "\n" for row in rows), "--format table").out.splitlines()
    assert len(lines) == 2 + 3
    assert max(map(len, lines)) <= 80
    assert "Extra strong breakfast tea 2" in lines[-1]


@pytest.mark.parametrize("label", ["id", "text"])
def test_a_huge_cell_is_cut_short(rank, label):
    out = rank(f"id,text,n,x\na,{'word ' * 700_000},2,1\n", f"--format table --label {label}").out
    assert "word word" in out
    assert "..." in out
    assert len(out) < 500


def test_a_list_keeps_every_item_of_a_rule():
    assert cell_texts([["a" * 50, "b"]], 10) == ["aaaaaaa..., b"]
    assert cell_texts([[1] * 10**5]) == ["1, " * 16 + "..."]


@pytest.mark.parametrize("form", ["csv", "json", "table"])
def test_a_few_numbers_are_written_as_a_large_table_is(form, capsys):
    rng = np.random.default_rng(0)
    edges = [0.0, -0.0, 1.0, 1e-6, 1e-7, 1e10, 1e10 - 0.5, 5e-324, np.nan, np.inf]
    values = edges + (rng.normal(size=100) * 10 ** rng.uniform(-12, 17, 100)).tolist()
    columns = {"n": [2**53, *range(len(values) - 1)], "value": values}
    emit([columns], None, form)
    small = capsys.readouterr().out
    emit([pa.table(columns)], None, form)
    large = capsys.readouterr().out
    if form == "csv":  # Python and Arrow turn to exponents at different sizes.
        small, large = (arrow_csv.read_csv(io.BytesIO(text.encode())) for text in (small, large))
    assert small == large


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX terminal")
@pytest.mark.parametrize(
    "line",
    [
        "rank t.csv --trials n --successes x --format csv",
        "rank t.csv --trials n --successes x --format json -o /dev/stdout",
        "rules t.csv --basket n --item id --pairs --format csv",
    ],
)
def test_csv_and_json_send_a_terminal_no_control_code(line, confest):
    Path("t.csv").write_text("id,n,x\na\x1b[31mb\x9b0m\u202ec,2,1\nZoë,2,1\n", "utf-8")
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "confest", *line.split()]
    shown = b""
    with subprocess.Popen(command, stdout=terminal) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # how Linux reports the end
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0
    assert all(map(str.isprintable, shown.decode().splitlines()))
    assert r"a\u001b[31mb\u009b0m\u202ec" in shown.decode()
    assert "Zoë" in shown.decode()
    piped = confest(line.removesuffix("-o /dev/stdout")).out
    assert "\x9b" in piped
    if "json" in line:
        assert json.loads(shown) == json.loads(piped)


@pytest.mark.parametrize(
    ("tick", "kind", "text"),
    [
        (MOMENT, pa.timestamp("ns"), "2024-01-31 00:00:00.123456789"),
        (MOMENT, pa.timestamp("ns", "+09:00"), "2024-01-31 09:00:00.123456789+0900"),
        (-1, pa.timestamp("ns"), "1969-12-31 23:59:59.999999999"),
        (0, pa.timestamp("ns"), datetime(1970, 1, 1)),
        (7, pa.time64("ns"), "00:00:00.000000007"),
        (3 * 10**9 + 7, pa.duration("ns"), "3000000007 ns"),
    ],
)
def test_nanoseconds_at_any_depth(tick, kind, text):
    for nest, outer in [
        (lambda v: v, kind),
        (lambda v: [v, None], pa.list_(kind)),
        (lambda v: [v, v], pa.list_(kind, 2)),
        (lambda v: {"at": [v], "k": 1}, pa.struct({"at": pa.large_list(kind), "k": pa.int8()})),
        (lambda v: [("k", v)], pa.map_(pa.string(), kind)),
    ]:
        column = pa.array([nest(1), None, nest(tick)], outer)
        assert python_values(column[1:]) == [None, nest(text)]


def test_a_year_that_python_lacks():
    assert python_values(pa.array([-719_163], pa.date32())) == ["0000-12-31"]


@pytest.mark.parametrize("form", ["table", "json"])
def test_nanoseconds_without_pandas(form, tmp_path):
    times = pa.array([MOMENT], pa.timestamp("ns"))
    pq.write_table(pa.table({"at": times, "n": [2], "x": [1]}), tmp_path / "t.parquet")
    (tmp_path / "pandas.py").write_text("raise ImportError")  # found first, in the working folder
    line = f"-m confest rank t.parquet --trials n --successes x --format {form}"
    shown = subprocess.check_output([sys.executable, *line.split()], cwd=tmp_path)
    assert b"2024-01-31 00:00:00.123456789" in shown
