"""A table is the same however it is stored, and wherever its batches are cut."""

import bz2
import csv
import gzip
import io
import lzma
import os
import random
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from confest.cli._reading import blocks
from confest.cli._reading.names import clean_labels, mentions_total
from confest.cli._reading.reader import open_table, read_table
from confest.cli._reading.source import FileOptions

CLEAN = "k,n,x\na,10,3\nb,20,4\n"


@pytest.fixture(autouse=True)
def small_batches(monkeypatch, tmp_path):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 64)
    monkeypatch.chdir(tmp_path)


def saved(*contents):
    names = [f"file{i}" for i in range(len(contents))]
    for name, content in zip(names, contents, strict=True):
        if isinstance(content, dict):
            pq.write_table(pa.table(content), name)
        else:
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return names


def read(*contents, wanted=("n", "x"), keep_others=True, **options):
    return read_table(saved(*contents), wanted, FileOptions(**options), keep_others=keep_others)


def rows(batch):
    return [list(row.values()) for row in batch.table.to_pylist()]


@pytest.mark.parametrize("seed", range(30))
def test_any_cut_gives_the_rows_that_were_written(monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", rng.randint(5, 90))
    table = [
        ["a" + "".join(rng.choices('é語 ,;"\n', k=rng.randint(0, 9))) + "b", str(i), "1"]
        for i in range(40)
    ]
    text = io.StringIO()
    dialect = {"delimiter": rng.choice(",;\t"), "lineterminator": "\n"}
    csv.writer(text, **dialect).writerows([["A\ntitle"], [], ["k", "n", "x"], *table])
    encoding = rng.choice(["utf-8", "utf-16", "gb18030"])
    content = text.getvalue().replace("\n", rng.choice(["\n", "\r\n", "\r"])).encode(encoding)
    batch = read(rng.choice([bytes, gzip.compress])(content), encoding=encoding)
    assert rows(batch) == table
    assert list(batch.row_numbers) == list(range(4, 44))


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ('1,1,"open', "row 52 has a quote"),
        ('"open,1,1', "row 52 has a quote"),
        ("1,1", "row 52 has 2 cells"),
        ("1,1,\0", "row 52 holds a NUL"),
    ],
)
@pytest.mark.parametrize("after", ["", "1,1,b\n" * 50, '1,1,"b"\n' * 50])
def test_a_late_fault_names_its_row(bad, message, after):
    with pytest.raises(ValueError, match=message):
        read("n,x,k\n" + "1,1,a\n" * 50 + bad + "\n" + after)


def test_a_row_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1 << 20)
    with pytest.raises(ValueError, match="row 3 is over 16 MB"):
        read("n,x,k\n1,1,a\n1,1," + "a" * (20 << 20))


def test_an_inch_mark_opens_no_quote():
    assert rows(read("k,n,x\n" + '12" pizza,2,1\n' * 21)) == [['12" pizza', "2", "1"]] * 21


def zstd(content):
    return pa.compress(content, "zstd", asbytes=True)


def pzstd(content):
    frame = zstd(content)
    return b"P*M\x18\4\0\0\0" + len(frame).to_bytes(4, "little") + frame


def test_a_name_does_not_say_how_a_file_is_packed(confest):
    Path("plain.gz").write_text(CLEAN)
    Path("gzip.zst").write_bytes(gzip.compress(CLEAN.encode()))
    assert len(confest("rank plain.gz gzip.zst --trials n --successes x").rows) == 4


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zstd, pzstd])
def test_compressed_text(rank, rules, pack):
    assert rank(pack(CLEAN.encode())).rows == rank(CLEAN).rows
    assert rank(pack(CLEAN[:9].encode()) + pack(CLEAN[9:].encode())).rows == rank(CLEAN).rows
    assert rules(pack(b"a,b\na,b\n"), "--pairs").rows == rules("a,b\na,b\n", "--pairs").rows
    rank(pack(CLEAN.encode())[:-5]).assert_refused("damaged or cut short")
    rank(pack(pack(CLEAN.encode()))).assert_refused("unpack it first")


@pytest.mark.parametrize("form", ["text", "gzip", "parquet"])
def test_batches_are_small_and_can_be_read_again(form):
    text = "n,x\n" + "".join(f"{i},1\n" for i in range(1000))
    content = {
        "text": text,
        "gzip": gzip.compress(text.encode()),
        "parquet": {"n": range(1000), "x": [1] * 1000},
    }[form]
    reader = open_table(saved(content), ["n", "x"], FileOptions(), keep_others=True, counts=["n"])
    for _ in range(2):
        batches = list(reader)
        assert max(len(batch.table) for batch in batches) < 40
        assert [n for batch in batches for n in batch.table["n"].to_pylist()] == list(range(1000))
        assert [batch.first for batch in batches] == [True] + [False] * (len(batches) - 1)
        assert [batch.last for batch in batches] == [False] * (len(batches) - 1) + [True]
        assert reader.done == reader.total


def test_parquet_beyond_memory_is_not_called_damaged(rank, monkeypatch):
    def exhausted(*arguments, **options):
        raise pa.ArrowMemoryError

    monkeypatch.setattr(pq.ParquetFile, "iter_batches", exhausted)
    rank(Path(*saved({"n": [1], "x": [1]})).read_bytes()).assert_refused("out of memory")


def test_an_unnamed_column_is_kept_if_any_cell_is_filled():
    text = "n,x,,\n" + "1,1,,\n" * 99 + "1,1,late,\n"
    assert read(text).table.column_names == ["n", "x", "column_3"]


def test_files_may_differ_in_order_case_and_form():
    batch = read(CLEAN, "Title\nX;K;N\n1;c;2\n", {"n": [5], "k": [7], "x": [0]})
    assert batch.table.column_names == ["k", "n", "x"]
    assert rows(batch)[1:] == [["b", "20", "4"], ["c", "2", "1"], ["7", "5", "0"]]
    assert batch.place(2) == "row 3 of 'file1'"


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("n,x\n1,1\n", "'file0' has the column.* 'k', which 'file1' lacks"),
        ("k,j,n,x\n", "'file1' has the column.* 'j', which 'file0' lacks"),
        ("k,n\n", "in 'file1', there is no column 'x'"),
        ("k,n,x\na,1,1\nb,1\n", "in 'file1', row 3 has 2 cells"),
        ({"k": [0.5], "n": [1], "x": [1]}, "'k' holds string in 'file0' and double in 'file1'"),
    ],
)
def test_files_that_differ_are_named(other, message):
    with pytest.raises(ValueError, match=message):
        read(CLEAN, other)


def test_columns_that_are_not_read_may_differ():
    assert len(read(CLEAN, "x,j,n\n1,p,2\n", keep_others=False).table) == 3


def test_the_same_file_twice_is_refused():
    os.link(*saved(CLEAN), "alias")
    for files in ["file0", "file0"], ["file0", "alias"], ["-", "-"]:
        with pytest.raises(ValueError, match="given twice"):
            open_table(files, ["n"], FileOptions(), keep_others=True)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("tea,jam\n1,0\n", ["tea", "jam"]),
        (",tea\n0,1\n1,0\n", ["column_1", "tea"]),
        ("Sales, 2024\n\na;b;c\n1;0;1\n", ["a", "b", "c"]),
        ("Sales,,\n,,\na,b,c\n1,0,1\n", ["a", "b", "c"]),
        ("Sales\na,b\n1,\n,1\n", ["a", "b"]),
        ('items\n"tea,jam"\n"tea,jam"\n', ["items"]),
        ("a;b\n1,5;2,5\n1,5;2,5\n", ["a", "b"]),
        ("a;b\n" + "1,5;2,5\n" * 200, ["a", "b"]),
        ("sep=;\na;b\n1;0\n", ["a", "b"]),
    ],
)
def test_a_header_is_found_without_names(text, columns):
    assert read(text, wanted=()).table.column_names == columns


def test_the_shortcut_for_clean_labels_changes_nothing():
    rng = random.Random(0)
    cells = ["a", "a b", " a", "a\t", "", None, "'=a", "'a", "o'b", " ", "é", "e\u0301", "\x1fa"]
    right = {"": None, " ": None, " a": "a", "a\t": "a", "'=a": "=a", "e\u0301": "é", "\x1fa": "a"}
    for _ in range(500):
        some = rng.choices(cells, k=rng.randint(1, 4))
        column = pa.array(some, rng.choice([pa.string(), pa.large_string()]))[1:]
        assert clean_labels(column).to_pylist() == [right.get(cell, cell) for cell in some[1:]]


@pytest.mark.parametrize("word", ["Total", "TOTAL", "tonal", "tota", ""])
def test_a_total_is_seen_wherever_the_search_is_cut(word):
    for before in [*range(20), *range(245, 260), 600]:
        for after in range(6):
            text = ("t" * before + word + "," * after).encode()
            assert mentions_total(np.frombuffer(text, np.uint8)) == (b"total" in text.lower())
