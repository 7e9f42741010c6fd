import gc
import pickle
import sys
from collections import Counter
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from confest.rules import Transactions, mine, pairs

BASKETS = [["milk", "tea"], ["tea"], ["jam", "milk", "tea"]]
QUANTITIES = {"tea": [1, 7, 2], "milk": [0.5, -1, 3], "jam": [None, 0, 1], "unsold": [0, 0, 0]}
MATRIX = np.array([[0, 1, 2], [0, -1, 1], [4, 1, 1]])
TABLES = [
    pd.DataFrame,
    lambda data: pd.DataFrame(data).convert_dtypes(),
    lambda data: pd.DataFrame(data).convert_dtypes(dtype_backend="pyarrow"),
    lambda data: pd.DataFrame(data, dtype=object),
    lambda data: pd.DataFrame(data).astype("category"),
    lambda data: pl.DataFrame(data, strict=False),
    lambda data: pl.LazyFrame(data, strict=False),
    pa.table,
]


def contents(data):
    return [[data.items[k] for k in np.flatnonzero(row)] for row in data.to_sparse().toarray()]


@pytest.mark.parametrize(
    "form",
    [
        list,
        lambda baskets: (iter(basket) for basket in baskets),
        lambda baskets: map(set, baskets),
        lambda baskets: [np.array(basket) for basket in baskets],
        lambda baskets: [Counter(basket) | Counter(none=0) for basket in baskets],
        lambda baskets: [dict.fromkeys(basket, 2) | {"returned": -1} for basket in baskets],
        lambda baskets: [[f" {item}" for item in basket] + basket for basket in baskets],
        lambda baskets: [[*b, None, np.nan, float("nan"), pd.NA, pd.NaT, " "] for b in baskets],
        lambda baskets: dict(enumerate(baskets)),
        lambda baskets: np.array([(basket + [None] * 2)[:3] for basket in baskets]),
        pd.Series,
        pl.Series,
        pa.array,
        lambda baskets: pa.chunked_array([baskets]),
    ],
)
def test_baskets_in_any_form(form):
    data = Transactions.from_baskets(form(BASKETS))
    assert contents(data) == BASKETS
    assert (len(data), data.counts.tolist()) == (3, [1, 2, 3])
    assert pairs(form(BASKETS)) == pairs(data)


def test_repeats_count_once():
    assert pairs([["a", "a", "b"], ["a"]])[1][:4] == (("a",), "b", 2, 1)
    assert pairs([["a"] * 256 + ["b"], ["a"]])[1][:4] == (("a",), "b", 2, 1)


def test_empty_and_missing_baskets_count():
    assert len(Transactions.from_baskets([[], None, ["a"], np.nan])) == 4


def test_labels_of_mixed_types_have_an_order():
    assert pairs([[1, "x"], [1, "x"]])[0][:4] == ((1,), "x", 2, 2)
    labels = (-1, 2, 2.5, 10, "10", "2", ("a", 1), ("a", "b"), b"raw", date(2020, 1, 1))
    assert Transactions.from_baskets([labels[::-1]]).items == labels


def test_equal_numbers_are_one_item_however_they_come():
    baskets = [[2.0, 1], [np.int8(2), np.float32(1)]]
    for order in (baskets, baskets[::-1]):
        assert repr(Transactions.from_baskets(order).items) == "(1, 2)"


@pytest.mark.parametrize("table", TABLES)
def test_order_lines(table):
    lines = {
        "order": ["A", "B", "C", "A ", "C", "C", "C", None, "D", "B", "E"],
        "product": ["tea", "tea", "jam", "milk", "tea ", "milk", "jam", "tea", None, "jam", "jam"],
        "count": [1, 1, 2, 1, 1, 1, 1, 1, 1, -1, None],
    }
    data = Transactions.from_order_lines(table(lines), "order", "product", quantity="count")
    assert contents(data) == BASKETS
    with_returns = Transactions.from_order_lines(table(lines), "order", "product")
    assert contents(with_returns) == [BASKETS[0], ["jam", "tea"], BASKETS[2], ["jam"]]


@pytest.mark.parametrize("table", TABLES)
def test_order_lines_of_numbers(table):
    lines = {"order": [2**60, 2**60 + 1, 2**60], "product": [5, 7, None]}
    assert contents(Transactions.from_order_lines(table(lines), "order", "product")) == [[5], [7]]


@pytest.mark.parametrize("table", TABLES)
def test_no_order_lines(table):
    assert len(Transactions.from_order_lines(table({"a": [], "b": []}), "a", "b")) == 0


@pytest.mark.parametrize("table", TABLES)
def test_a_positive_quantity_means_present(table):
    assert contents(Transactions.from_one_hot(table(QUANTITIES))) == BASKETS


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_a_table_of_booleans_needs_no_constructor(table):
    held = {item: [item in basket for basket in BASKETS] for item in QUANTITIES}
    assert pairs(table(held)) == pairs(BASKETS)


@pytest.mark.parametrize("fill", [0, 1, np.nan])
def test_a_sparse_frame_with_integer_labels(fill):
    dense = pd.DataFrame(MATRIX, columns=[30, 10, 20])
    data = Transactions.from_one_hot(dense.astype(pd.SparseDtype(float, fill)))
    assert contents(data) == contents(Transactions.from_one_hot(dense))
    assert contents(data) == [[10, 20], [20], [10, 20, 30]]


def test_columns_with_one_name_are_one_item():
    table = pd.DataFrame([[1, 0, 0], [0, 1, 1]], columns=["tea", "tea", "tea "])
    assert contents(Transactions.from_one_hot(table)) == [["tea"], ["tea"]]


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        np.ndarray.tolist,
        sparse.csr_array,
        sparse.csc_matrix,
        sparse.coo_array,
        sparse.lil_array,
        sparse.dok_array,
    ],
)
def test_matrices(form):
    assert contents(Transactions.from_sparse(form(MATRIX), ["jam", "milk", "tea"])) == BASKETS
    assert contents(Transactions.from_one_hot(form(MATRIX))) == [[1, 2], [2], [0, 1, 2]]


def test_a_matrix_is_summed_but_not_changed():
    matrix = sparse.csr_array(([1, -1, 0, 1], [1, 1, 0, 2], [0, 4]), shape=(1, 3))
    assert contents(Transactions.from_sparse(matrix)) == [[2]]
    assert matrix.data.tolist() == [1, -1, 0, 1]


def test_unused_columns_cost_nothing():
    matrix = sparse.csr_array(([1, 1], [5, 2**40], [0, 2]), shape=(1, 2**41))
    assert pairs(matrix)[0][:2] == ((5,), 2**40)


def test_pickling():
    assert contents(pickle.loads(pickle.dumps(Transactions.from_baskets(BASKETS)))) == BASKETS


@pytest.mark.parametrize("miner", [pairs, mine])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (["tea,milk", "tea"], "Split text into items"),
        ("baskets.csv", "read a file first"),
        ([1, 2, 3], "from_order_lines"),
        (None, "expected baskets"),
        ([[["nested"]]], "basket 0 holds something"),
        ([{"order": 1, "product": "tea"}], "from_order_lines"),
        (pd.DataFrame({"order": [1], "product": ["tea"]}), "from_order_lines"),
        (pl.DataFrame({"tea": [1], "milk": [0]}), "from_one_hot"),
        (MATRIX, "from_one_hot"),
        ([[True, False], [True, True]], "from_one_hot"),
        ([[1, 0, 1], [0, 1, 1]], "from_one_hot"),
    ],
)
def test_doubtful_input_names_the_constructor(miner, data, message):
    with pytest.raises(TypeError, match=message):
        miner(data)


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda table: Transactions(BASKETS), TypeError, "from_baskets"),
        (Transactions.from_baskets, TypeError, "a table is not a list of baskets"),
        (Transactions.from_one_hot, TypeError, "column 'b' must hold quantities"),
        (lambda t: Transactions.from_order_lines(t, "a", "B"), ValueError, "no column 'B'"),
        (lambda t: Transactions.from_order_lines(t, "a", "a"), ValueError, "different columns"),
        (lambda t: Transactions.from_order_lines(t, "a", "c"), TypeError, "more than one value"),
        (lambda t: Transactions.from_order_lines([], "a", "b"), TypeError, "expected a pandas"),
        (lambda t: Transactions.from_sparse(MATRIX, "ab"), ValueError, "3 columns but .* 2 labels"),
        (lambda t: Transactions.from_sparse([1, 2]), TypeError, "two-dimensional"),
        (lambda t: Transactions.from_baskets(MATRIX > 0), TypeError, "from_sparse"),
        (lambda t: Transactions.from_sparse(sparse.coo_array((2**31, 1))), ValueError, "Dask"),
    ],
)
def test_bad_input_is_refused(build, error, message):
    with pytest.raises(error, match=message):
        build(pd.DataFrame({"a": [1], "b": ["tea"], "c": [["tea"]]}))


def test_baskets_named_by_times_a_nanosecond_apart_stay_apart():
    times = pl.Series([1, 1, 2, 2, None]).cast(pl.Datetime("ns"))
    lines = pl.DataFrame({"time": times, "item": list("abcde")})
    assert len(Transactions.from_order_lines(lines, "time", "item")) == 2


@pytest.mark.parametrize("kind", [int, str, lambda k: (k % 7, str(k)), lambda k: k << 61])
def test_many_items_in_long_and_short_baskets_are_read_as_sets(kind):
    rng = np.random.default_rng(0)
    sizes = [*range(20), 127, 128, 129, 255, 256, 257, 5000, 0]
    baskets = [[kind(k) for k in rng.integers(2 * size + 1, size=size).tolist()] for size in sizes]
    data = Transactions.from_baskets([*basket, None, " "] for basket in baskets)
    matrix = data.to_sparse()
    rows = np.split(matrix.indices, matrix.indptr[1:-1])
    assert [[data.items[k] for k in row] for row in rows] == [sorted(set(b)) for b in baskets]


def test_items_with_one_hash_stay_apart():
    assert hash(-1) == hash(-2)
    assert Transactions.from_baskets([[-1, -2], [-2.0]]).counts.tolist() == [2, 1]


def test_reading_keeps_no_reference_even_when_it_fails():
    item = frozenset("ab")
    before = sys.getrefcount(item)
    Transactions.from_baskets([[item] * 300])
    with pytest.raises(TypeError, match="basket 2 holds"):
        Transactions.from_baskets([[item] * 300, [], [item, []]])
    gc.collect()
    assert sys.getrefcount(item) == before


def test_baskets_that_arrive_unaligned_from_another_process_are_counted():
    baskets = [[1, 2], [1, 2, 3], [2, 3]]
    data = Transactions.from_baskets(baskets)
    matrix = data._local().matrix
    message = bytearray(b"." + matrix.indices.tobytes())
    matrix.indices = np.frombuffer(message, matrix.indices.dtype, offset=1)
    assert not matrix.indices.flags.aligned
    assert pairs(data) == pairs(baskets)
