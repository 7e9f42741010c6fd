"""JSON, Feather and Parquet give what the same cells give as CSV."""

import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

from confest.cli._reading import blocks
from confest.cli._reading.reader import open_table
from confest.cli._reading.source import FileOptions

RECORDS = [{"k": "007", "n": 10, "x": 3}, {"k": "2024-03-01", "x": 4, "n": 20}]
CLEAN = "k,n,x\n007,10,3\n2024-03-01,20,4\n"


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def as_feather(records):
    file = io.BytesIO()
    feather.write_feather(pa.Table.from_pylist(records), file, chunksize=1)
    return file.getvalue()


FORMS = {
    "lines": lambda records: lines(records).encode(),
    "lines from Windows": lambda records: lines(records).replace("\n", "\r\n").encode("utf-8-sig"),
    "lines ending in CR": lambda records: lines(records).replace("\n", "\r").encode("utf-16"),
    "packed lines": lambda records: gzip.compress(lines(records).rstrip().encode()),
    "array": lambda records: json.dumps(records, indent=2).encode(),
    "feather": as_feather,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_ranked_and_mined(rank, confest, tmp_path, form):
    assert rank(FORMS[form](RECORDS)).rows == rank(CLEAN).rows
    assert rank(FORMS[form](RECORDS), "--by k").rows == rank(CLEAN, "--by k").rows
    (tmp_path / "a").write_bytes(FORMS[form]([{"items": ["tea", "jam"]}] * 9 + [{"items": ["x"]}]))
    (tmp_path / "b").write_text("tea,jam\n" * 9 + "x\n")
    mined = confest("rules a --layout baskets --item items").rows
    assert mined
    assert mined == confest("rules b").rows


def test_outcomes(confest, tmp_path):
    (tmp_path / "log").write_text(lines([{"k": "a", "ok": True}, {"k": "a", "ok": False}]))
    run = confest("rank log --successes ok --by k")
    assert (run.column("ok"), run.column("trials")) == (["1"], ["2"])


@pytest.mark.parametrize("block", [64, 1 << 20])
@pytest.mark.parametrize(
    ("early", "late", "read"),
    [
        (None, "a", [None, "a"]),
        (1, 2.5, [1.0, 2.5]),
        (1, "a", ["1", "a"]),
        (0.5, True, ["0.5", "true"]),
        (2**60 + 1, 0.5, [str(2**60 + 1), "0.5"]),
        (1, 10**20 + 1, ["1", str(10**20 + 1)]),
        ([], ["a"], [[], ["a"]]),
        ({"a": 1}, {"b": "c"}, [{"a": 1, "b": None}, {"a": None, "b": "c"}]),
        (["a"], "b", ['["a"]', "b"]),
        ("a", "\ud83d", ["a", r"\ud83d"]),
    ],
)
def test_a_field_that_changes_late(tmp_path, monkeypatch, block, early, late, read):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block)
    first = {"n": 1} if early is None else {"n": 1, "f": early}
    (tmp_path / "a").write_text(lines([first] * 5 + [{"n": 1, "f": late}]))
    reader = open_table([str(tmp_path / "a")], ["n"], FileOptions(), keep_others=True)
    cells = [cell for batch in reader for cell in batch.table["f"].to_pylist()]
    assert cells == [read[0]] * 5 + [read[1]]


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (lines(RECORDS) + '\n{"k":"c","n":1,"x":2}', "row 4, column 'x'"),
        (lines(RECORDS) + '{"k":"c","n":1', "line 3, character 15 is not valid JSON"),
        (lines([*RECORDS, [1]]), "row 3 is not a record"),
        (as_feather(RECORDS)[:-20], "Feather file is damaged"),
    ],
    ids=["impossible", "cut short", "list", "feather"],
)
def test_refusals(rank, content, phrase):
    rank(content).assert_refused(phrase)


@pytest.mark.parametrize("nested", [False, True])
def test_parquet_batches_are_sized_as_decoded(tmp_path, nested):
    codes = pa.array([0] * 1000 + [1] * 1000)
    texts = pa.DictionaryArray.from_arrays(codes, ["a", "b" * 20_000])
    texts = pa.ListArray.from_arrays(range(2001), texts) if nested else texts
    pq.write_table(pa.table({"t": texts, "n": range(2000)}), tmp_path / "a", store_schema=False)
    batches = list(open_table([str(tmp_path / "a")], ["n"], FileOptions(), keep_others=True))
    assert max(batch.table.nbytes for batch in batches) < 3 * blocks.BLOCK_BYTES
    assert [n for batch in batches for n in batch.table["n"].to_pylist()] == list(range(2000))
