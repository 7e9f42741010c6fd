"""Arrow streams, which are folded a few batches at a time."""

import tracemalloc

import duckdb
import numpy as np
import pyarrow as pa
import pytest

from confest import PriorModel, rank
from confest.ranking import _stages, _streams


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(_stages, "ROWS_PER_STEP", 60)


@pytest.fixture(scope="module")
def log():
    rng = np.random.default_rng(3)
    n = rng.integers(0, 4, 400)
    return pa.table(
        {
            "id": rng.integers(0, 70, n.size),
            "shop": rng.choice(np.array(["z", "a", None, "m"]), n.size).tolist(),
            "n": pa.array(n, mask=rng.random(n.size) < 0.1),
            "x": rng.integers(0, n + 1) + 9 * (np.arange(n.size) % 150 == 149),
        }
    )


@pytest.mark.parametrize("by", [None, "id"])
@pytest.mark.parametrize(
    "settings",
    [
        {"top": 9},
        {"top": 0, "within": "shop"},
        {"top": 3, "within": ["shop"], "ascending": True, "details": True},
        {"top": 390, "within": "shop", "prior": (2, 3)},
        {"top": 5, "prior": "fit"},
    ],
)
def test_a_stream_is_ranked_as_its_table_is(log, by, settings):
    with pytest.warns(UserWarning, match="skipped") as caught:
        whole, folded = (
            rank(frame, "n", "x", by, invalid="skip", **settings)
            for frame in (log, log.to_reader(max_chunksize=25))
        )
    assert folded.equals(whole)
    assert str(caught[0].message) == str(caught[1].message)


def test_a_model_is_fitted_to_the_running_sums(log):
    events = log.append_column("won", pa.array(log["x"].to_numpy() > 0))
    whole, folded = (
        rank(frame, successes="won", by=["id", "shop"], prior=PriorModel(["shop"]))
        for frame in (events, events.to_reader(max_chunksize=25))
    )
    assert folded.equals(whole)


@pytest.mark.parametrize("by", [None, "k"])
def test_labels_that_outgrow_their_dictionaries(by):
    indices = pa.array(range(100), pa.int8())
    labels = [[f"{part % 3} {k}" for k in range(100)] for part in range(5)]
    keys = pa.chunked_array([pa.DictionaryArray.from_arrays(indices, part) for part in labels])
    table = pa.table({"k": keys, "n": [600] * 500, "x": range(500)})
    folded = rank(table.to_reader(), "n", "x", by, top=250)
    assert folded.to_pydict() == rank(table, "n", "x", by, top=250).to_pydict()


def test_an_error_says_where_in_the_stream():
    table = pa.table({"n": [1] * 100, "x": [0] * 70 + [2] * 30})
    with pytest.raises(ValueError, match=r"from position 60, .* at position 10: n = 1"):
        rank(table.to_reader(max_chunksize=20), "n", "x", top=1)


@pytest.mark.parametrize("by", [None, "id"])
def test_a_stream_without_batches(log, by):
    reader = pa.RecordBatchReader.from_batches(log.schema, [])
    assert rank(reader, "n", "x", by, top=1).equals(rank(log[:0], "n", "x", by, top=1))


@pytest.mark.parametrize("by", [None, "k"])
def test_batches_are_let_go(by):
    held = []

    def made():
        for _ in range(20):
            held.append(pa.total_allocated_bytes())
            yield pa.record_batch({"k": [1, 2] * 2500, "x": [1, 0] * 2500})

    schema = pa.schema({"k": pa.int64(), "x": pa.int64()})
    rank(pa.RecordBatchReader.from_batches(schema, made()), successes="x", by=by, top=1)
    assert max(held) - held[0] < 6 * 80_000


def test_fractions_are_summed_in_the_order_of_the_rows():
    rng = np.random.default_rng(0)
    table = pa.table({"k": rng.integers(0, 3, 500), "n": rng.uniform(1, 9, 500), "x": [1] * 500})
    expected = np.zeros(3)
    for row in table.to_pylist():
        expected[row["k"]] += row["n"]
    for frame in table, table.to_reader(max_chunksize=7):
        assert rank(frame, "n", "x", "k").sort_by("k")["n"].to_pylist() == expected.tolist()


@pytest.mark.parametrize("prior", [None, "fit"])
def test_a_stream_that_is_read_twice_is_not_held(prior, monkeypatch):
    monkeypatch.setattr(_streams, "_MOST_BYTES_HELD", 1000)
    monkeypatch.setattr(_stages, "ROWS_PER_STEP", 5000)
    batch = pa.record_batch({"n": [1000] * 5000, "x": np.arange(5000) % 7})
    stream = pa.RecordBatchReader.from_batches(batch.schema, [batch] * 100)
    rank(pa.table(batch), "n", "x", top=1, prior=prior)  # so that nothing is left to import
    tracemalloc.start()
    ranked = rank(stream, "n", "x", top=1, prior=prior)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ranked["x"].to_pylist() == [6]
    assert peak < 25 * batch.nbytes


def test_a_relation_can_be_ranked_after_an_error():
    connection = duckdb.connect()
    relation = connection.sql("SELECT range % 9 AS n, 5 AS x FROM range(3000000)")
    with pytest.raises(ValueError, match="more successes") as kept:
        rank(relation, "n", "x", top=1)
    with pytest.warns(UserWarning, match="skipped"):
        ranked = rank(relation.limit(99), "n", "x", top=1, invalid="skip")
    assert (ranked["n"].to_pylist(), kept.type.__name__) == ([5], "InvalidCountsError")
