"""Everything that takes a table, an estimator or a top reads it in the same way."""

import csv
import io
from datetime import datetime
from decimal import Decimal
from itertools import pairwise

import narwhals
import narwhals.stable.v1
import narwhals.stable.v2
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

from confest import MLE, lower_bound, plot, rank
from confest._frames import arrow
from confest.cli._commands.rank import rank as rank_command
from confest.rules import Rules, Transactions, mine, pairs

BASKETS = [["tea", "jam"], ["tea", "jam"], ["tea"]]
N, X = [15, 1, 1], [15, 0, 1]
POOLS = []  # a memory pool must outlive whatever was allocated from it


def decimals(values):
    return pa.array(map(Decimal, values), pa.decimal128(38, 9))


def in_two_dictionaries(values):
    return pa.chunked_array(pa.array(part).dictionary_encode() for part in (values[:1], values[1:]))


TABLES = {
    "arrow decimal": lambda: pa.table({"n": N, "x": decimals(X)}),
    "arrow decimals": lambda: pa.table({"n": decimals(N), "x": decimals(X)}),
    "polars decimal": lambda: pl.from_arrow(pa.table({"n": N, "x": decimals(X)})),
    "pandas decimal": lambda: pd.DataFrame({"n": N, "x": map(Decimal, X)}),
    "pandas arrow decimal": lambda: pa.table({"n": N, "x": decimals(X)}).to_pandas(
        types_mapper=pd.ArrowDtype
    ),
    "pandas categorical": lambda: pd.DataFrame({"n": N, "x": pd.Categorical(X)}),
    "pandas ordered": lambda: pd.DataFrame({"n": N, "x": pd.Categorical(X, ordered=True)}),
    "arrow dictionary": lambda: pa.table({"n": N, "x": in_two_dictionaries(X)}),
}


@pytest.mark.parametrize("kind", TABLES)
def test_counts_are_read_as_the_bounds_read_them(kind):
    table = TABLES[kind]()
    expected = sorted(lower_bound(N, X), reverse=True)
    assert np.asarray(rank(table, "n", "x")["score"]).tolist() == expected
    ax = plot.ranking(table, "n", "x", ax=Figure().subplots())
    assert ax.get_yticklabels()[0].get_text().endswith("(15 of 15)")


@pytest.mark.parametrize("make", [pd.DataFrame, lambda data: pa.table(pd.DataFrame(data))])
def test_categories_of_integers_sum_to_integers(make):
    table = make({"k": ["a", "a", "b"], "n": [1, 1, 1], "x": pd.Categorical([1, 1, 0])})
    sums = np.asarray(rank(table, "n", "x", by="k")["x"])
    assert (sums.tolist(), sums.dtype) == ([2, 0], np.int64)


def test_categories_of_text_are_not_counts():
    with pytest.raises(TypeError, match="column 'x' holds '1'"):
        rank(pd.DataFrame({"n": [1], "x": pd.Categorical(["1"])}), "n", "x")


@pytest.mark.parametrize("kind", ["arrow decimal", "arrow decimals"])
def test_decimals_from_parquet(kind, tmp_path):
    pq.write_table(TABLES[kind](), path := tmp_path / "counts.parquet")
    output = tmp_path / "ranked.csv"
    arguments = [str(path), "--trials", "n", "--successes", "x", "-o", str(output)]
    CliRunner().invoke(rank_command, arguments, catch_exceptions=False)
    assert output.read_text().splitlines()[1].startswith("15,15,")


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_group_sums_to_the_largest_count_and_no_further(make):
    def summed(*trials):
        table = make({"k": ["a"] * len(trials), "n": list(trials), "x": [0] * len(trials)})
        return np.asarray(rank(table, "n", "x", by="k")["n"]).tolist()

    assert summed(2**53 - 1, 1) == [2**53]
    for trials in (2**53, 1), (2.0**53, 1.0), (2**52 + 1, 2**52):
        with pytest.raises(ValueError, match="sums to 9,007,199,254,740,993"):
            summed(*trials)
    with pytest.raises(ValueError, match=r"limit is 2\*\*53"):
        summed(*[2**53] * 2048)  # 0 in 64 bits


def test_every_estimator_gets_floats():
    def ratio(n, x):
        assert n.dtype == x.dtype == np.float64
        return x * n**-1

    assert pairs(BASKETS, ratio)["score"].tolist() == [1, 2 / 3]
    assert rank(pd.DataFrame({"n": [3], "x": [2]}), "n", "x", estimator=ratio).score[0] == 2 / 3


def test_a_masked_score_is_no_score():
    assert pairs(BASKETS, lambda n, x: np.ma.masked_where(n < 3, x / n))["n"].tolist() == [3]


TOPS = {
    "rank": lambda top: len(rank(pd.DataFrame({"n": N, "x": X}), "n", "x", top=top)),
    "pairs": lambda top: len(pairs(BASKETS, top=top)),
    "mine": lambda top: len(mine(BASKETS, top=top, keep_redundant=True)),
    "plot.ranking": lambda top: len(
        plot.ranking(
            pd.DataFrame({"n": N, "x": X}), "n", "x", top=top, ax=Figure().subplots()
        ).get_yticks()
    ),
    "plot.rules": lambda top: len(
        plot.rules(pairs(BASKETS), top=top, ax=Figure().subplots()).get_yticks()
    ),
}


@pytest.mark.parametrize("function", TOPS)
def test_top(function):
    assert TOPS[function](np.int8(1)) == 1
    with pytest.raises(ValueError, match="top is -1"):
        TOPS[function](-1)
    for top in 2.0, "2", False:
        with pytest.raises(TypeError, match="top must be a whole number"):
            TOPS[function](top)


@pytest.mark.parametrize("library", [narwhals, narwhals.stable.v1, narwhals.stable.v2])
@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame])
def test_frames_of_every_narwhals(library, make):
    frame = library.from_native(make({"k": ["a", "b", "b"], "n": N, "x": X}))
    ranked = rank(frame, "n", "x", by="k")
    assert type(ranked) is (type(frame) if library is narwhals else make)
    assert narwhals.from_native(ranked).lazy().collect()["x"].to_list() == [15, 1]
    assert Transactions.from_order_lines(frame, "n", "k").counts.tolist() == [1, 1]


@pytest.mark.parametrize("top", [None, 3])
@pytest.mark.parametrize("by", [None, "k"])
def test_dictionaries_that_outgrow_their_indices(by, top):
    def part(start):
        x = np.arange(start, start + 100)
        return pa.table(pd.DataFrame({"k": pd.Categorical(map(str, x)), "n": 200, "x": x}))

    table = pa.concat_tables([part(0), part(100)])
    assert table["k"].type.index_type == pa.int8()
    ranked = rank(table, "n", "x", by=by, top=top)
    assert ranked["k"].to_pylist() == [str(x) for x in range(199, -1, -1)][:top]
    assert pa.types.is_dictionary(ranked["k"].type)
    assert len(Transactions.from_order_lines(table, "n", "k").items) == 200
    in_pandas = rank(table.to_pandas(types_mapper=pd.ArrowDtype), "n", "x", by=by, top=top)
    assert in_pandas["k"].tolist() == ranked["k"].to_pylist()


def test_dictionaries_that_hold_a_null():
    parts = (pa.array(p).dictionary_encode("encode") for p in (["a", None], [None, "b"]))
    table = pa.table({"k": pa.chunked_array(parts), "n": [9] * 4, "x": [1, 4, 5, 9]})
    assert rank(table, "n", "x")["k"].to_pylist() == ["b", None, None, "a"]
    groups = rank(table, "n", "x", by="k").to_pydict()
    assert (groups["k"], groups["x"]) == (["b", None, "a"], [9, 9, 1])


@pytest.fixture(scope="module")
def over_2_gib():
    """One chunk of 32 MiB, 65 times. A text's first letters are its place in the chunk."""
    chunk = pa.array([f"{place:02}".ljust(2**20, "x") for place in range(32)])
    x = np.random.default_rng(0).permutation(32 * 65)
    return pa.table({"k": pa.chunked_array([chunk] * 65), "n": np.full(x.size, x.size), "x": x})


def places(texts):
    return [int(text) for text in pc.utf8_slice_codeunits(texts, 0, 2).to_pylist()]


@pytest.mark.parametrize("in_pandas", [False, True])
def test_the_top_of_a_huge_column_is_taken_without_copying_it(over_2_gib, in_pandas):
    table = over_2_gib.to_pandas(types_mapper=pd.ArrowDtype) if in_pandas else over_2_gib
    usual = pa.default_memory_pool()
    pa.set_memory_pool(watched := pa.proxy_memory_pool(usual))
    try:
        best = places(pa.chunked_array(pa.table(rank(table, "n", "x", top=3))["k"]))
    finally:
        pa.set_memory_pool(usual)
        POOLS.append(watched)
    assert best == (np.argsort(over_2_gib["x"])[:-4:-1] % 32).tolist()
    assert watched.max_memory() < 2**25


def test_a_huge_column_is_ranked_whole(over_2_gib):
    ranked = rank(over_2_gib, "n", "x")["k"]
    assert ranked.type == pa.string()
    heads = [int(text.as_buffer()[:2].to_pybytes()) for text in ranked]
    assert heads == (np.argsort(over_2_gib["x"])[::-1] % 32).tolist()


def test_a_huge_column_is_a_key_and_an_item(over_2_gib):
    sums = over_2_gib["x"].to_numpy().reshape(65, 32).sum(axis=0)
    groups = rank(over_2_gib, "n", "x", by="k")
    assert groups["k"].type == pa.string()
    assert places(groups["k"]) == np.argsort(-sums, kind="stable").tolist()
    assert Transactions.from_order_lines(over_2_gib, "x", "k").counts.tolist() == [65] * 32


@pytest.mark.parametrize("seed", range(10))
def test_taking_from_chunks_is_taking_from_a_list(seed, monkeypatch):
    monkeypatch.setattr(arrow, "_MOST_BYTES_JOINED", 200)
    rng = np.random.default_rng(seed)
    texts = [None if k == 1 else f"{k}." * k for k in rng.geometric(0.1, 60).tolist()]
    rows = rng.permutation(60)[: rng.choice([0, 2, 60])]
    for values in texts, [[text] for text in texts], [{"a": text} for text in texts]:
        whole, cuts = pa.array(values), [0, *sorted(rng.integers(0, 60, 8)), 60]
        column = pa.chunked_array(whole[a:b] for a, b in pairwise(cuts))
        assert arrow.take(column, rows).to_pylist() == [values[row] for row in rows]


@pytest.mark.parametrize(
    "kind", [pl.Datetime("ns"), pl.Datetime("ns", "Asia/Tokyo"), pl.Duration("ns"), pl.Time]
)
def test_times_a_nanosecond_apart_differ(kind):
    times = pl.Series([0, 1, 2, 1, None]).cast(kind)
    lines = pl.DataFrame({"time": times, "one": 1})
    assert sorted(Transactions.from_order_lines(lines, "one", "time").counts) == [1, 1, 1]
    assert len(Transactions.from_order_lines(lines, "time", "one")) == 3
    for baskets in times.implode(), [times, times[:1]]:
        assert len(Transactions.from_baskets(baskets).items) == 3
    assert len(mine([times], max_antecedent=1, keep_redundant=True, consequents=times[1:2])) == 2


def test_times_keep_their_order_and_whole_microseconds_their_type():
    times = pl.Series([1000, 1, 0]).cast(pl.Datetime("ns"))
    assert Transactions.from_baskets([times]).items == (
        datetime(1970, 1, 1),
        np.datetime64(1, "ns"),
        datetime(1970, 1, 1, microsecond=1),
    )
    lines = pa.table({"one": [1, 1], "time": pa.array([1, 2], pa.time64("ns"))})
    assert len(Transactions.from_order_lines(lines, "one", "time").items) == 2


def test_a_long_label_reads_back_and_leaves_the_csv_limit_alone():
    rules = pairs([["tea", "a," * 70_000]], MLE())
    rules.to_csv(file := io.StringIO())
    usual = csv.field_size_limit(1000)
    try:
        assert Rules.read_csv(io.StringIO(file.getvalue())) == rules
        with pytest.raises(ValueError, match="not a rule"):
            Rules.read_csv(io.StringIO(file.getvalue() + "oops\n"))
        assert csv.field_size_limit() == 1000
    finally:
        csv.field_size_limit(usual)
