"""Parquet's rarer types are shown as they were written."""

import json
import subprocess
import sys
from datetime import timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

RANK = "rank t.parquet --trials n --successes x"


def store(column):
    pq.write_table(pa.table({"k": column, "n": [2], "x": [1]}), "t.parquet")


def assert_shown(confest, text, options=""):
    line = f"{RANK} {options}"
    assert confest(line).column("k") == [text]
    assert json.loads(confest(f"{line} --format json").out)[0]["k"] == text
    assert text in confest(f"{line} --format table").out
    for name in "r.xlsx", "r.parquet":
        assert confest(f"{line} -o {name}").status == 0
        assert confest(RANK.replace("t.parquet", name)).column("k") == [text]


@pytest.mark.filterwarnings("ignore::FutureWarning")  # for business days
@pytest.mark.parametrize("freq", "Y Y-JUN Q Q-MAR M 2M W W-WED B D h min s ms us ns".split())  # noqa: SIM905
def test_periods_are_spelled_as_pandas_does(confest, freq):
    pd = pytest.importorskip("pandas")
    periods = pd.PeriodIndex(["1969-11-03 04:05:06", "2024-02-29", None], freq=freq)
    pd.DataFrame({"k": periods, "n": 2, "x": 1}).to_parquet("t.parquet")
    assert confest(RANK).column("k") == [*map(str, periods[:2]), ""]


@pytest.mark.parametrize("text", ["2024-02", "[0, 5)"])
def test_pandas_types_with_and_without_pandas(confest, text):
    pd = pytest.importorskip("pandas")
    value = pd.Period(text) if text == "2024-02" else pd.Interval(0, 5, "left")
    pd.DataFrame({"k": [value], "n": 2, "x": 1}).to_parquet("t.parquet")
    assert_shown(confest, text, "--by k")
    assert text.encode() in subprocess.check_output(
        [sys.executable, "-m", "confest", *RANK.split()]
    )


def test_a_parquet_interval(confest):
    pytest.importorskip("duckdb").sql(
        "copy (select [1] l, interval '1 month 2 days 3 seconds' k, 2 n, 1 x) to 't.parquet'"
    )
    assert_shown(confest, "1 month, 2 days, 0:00:03")


def test_a_duration(confest):
    store([timedelta(seconds=3)])
    assert_shown(confest, "0:00:03", "--by k")


def test_narrow_decimals_and_maps_of_views(confest):
    store(pa.array([Decimal("1.50")], pa.decimal32(5, 2)))
    for option in "--by k", "--within k", "--by k --within k --top 1":
        assert confest(f"{RANK} {option}").column("k") == ["1.50"]
    store(pa.array([[("a", "b")]], pa.map_(pa.string_view(), pa.string_view())))
    assert confest(RANK).column("k", json.loads) == [[["a", "b"]]]


def test_a_tensor(confest):
    tensor = np.arange(6).reshape(1, 2, 3).transpose(0, 2, 1)
    store(pa.FixedShapeTensorArray.from_numpy_ndarray(tensor))
    assert confest(RANK).column("k", json.loads) == tensor.tolist()
    confest(f"{RANK} --by k").assert_refused("--by needs plain values")
