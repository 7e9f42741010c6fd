"""Tables that live in an engine. Spark's tests run where PySpark and Java are installed."""

import ibis
import numpy as np
import pyarrow as pa
import pytest

from confest import exposure, rank, ratings
from confest.ranking import _engines


def in_sqlite(table):
    connection = ibis.sqlite.connect()
    kinds = {"string": "TEXT", "int64": "INTEGER", "double": "REAL", "bool": "BOOLEAN"}
    fields = ", ".join(f"{field.name} {kinds[str(field.type)]}" for field in table.schema)
    connection.con.execute(f"CREATE TABLE counts ({fields})")
    rows = [tuple(row.values()) for row in table.to_pylist()]
    connection.con.executemany(f"INSERT INTO counts VALUES ({','.join('?' * len(rows[0]))})", rows)
    return connection.table("counts")


@pytest.fixture(scope="module", params=["ibis", "ibis on sqlite", "spark"])
def engine(request):
    if request.param == "ibis":
        yield ibis.memtable
        return
    if request.param == "ibis on sqlite":
        yield in_sqlite
        return
    builder = pytest.importorskip("pyspark.sql").SparkSession.builder
    builder = builder.master("local[1]").config("spark.driver.host", "127.0.0.1")
    builder = builder.config("spark.ui.enabled", False).config("spark.sql.shuffle.partitions", 1)
    with builder.getOrCreate() as session:
        yield session.createDataFrame


@pytest.fixture(scope="module")
def log():
    rng = np.random.default_rng(0)
    n = rng.integers(1, 9000, 500)
    keys = sorted(f"item {number:02}" for number in rng.integers(0, 30, 480))
    return pa.table(
        {
            "k": keys + [None] * 20,
            "n": pa.array(n, mask=rng.random(500) < 0.05),
            "x": rng.binomial(n, rng.beta(2, 200, 500)),
            "won": rng.random(500) < 0.3,
            "stars": pa.array(rng.integers(1, 6, 500), mask=rng.random(500) < 0.05),
            "note": ["long text"] * 500,
        }
    )


CALLS = {
    "sums": lambda table: rank(table, "n", "x", by="k", details=True),
    "votes": lambda table: rank(table, successes="x", failures="n", by="k", top=3),
    "log": lambda table: rank(table, successes="won", by="k", above="average"),
    "exposures": lambda table: exposure.rank(table, "n", "x", by="k"),
    "ratings": lambda table: ratings.rank(table, rating="stars", by="k"),
    "top": lambda table: rank(table, "n", "x", top=5, above=0.01),
    "all": lambda table: rank(table, "n", "x", top=499, prior=(1, 1)),
}


@pytest.mark.parametrize("call", CALLS)
def test_the_result_is_that_of_the_table_in_memory(engine, log, call):
    assert CALLS[call](engine(log)).to_pydict() == CALLS[call](log).to_pydict()


def test_impossible_rows_are_not_hidden_in_a_sum(engine):
    table = pa.table({"k": list("aaaab"), "n": [9, 1, 1, np.nan, 5], "x": [1, 2, 2, 1, 1]})
    with pytest.raises(ValueError, match="more successes than trials"):
        rank(engine(table), "n", "x", by="k")
    with pytest.warns(UserWarning, match="skipped 2 rows"):
        ranked = rank(engine(table), "n", "x", by="k", invalid="skip")
    assert ranked["n"].to_pylist() == [5, 9]
    with pytest.raises(TypeError, match="'k' holds String"):
        rank(engine(table), "k", "x", by="n")


@pytest.mark.parametrize("settings", [{"by": "k"}, {"top": 5}])
def test_few_whole_rows_are_fetched(engine, log, settings, monkeypatch):
    fetched, fetch, steps = [], _engines._fetched, _engines.in_steps
    monkeypatch.setattr(_engines, "_fetched", lambda q: fetched.append(fetch(q)) or fetched[-1])
    monkeypatch.setattr(
        _engines, "in_steps", lambda *a: (fetched.append(t) or t for t in steps(*a))
    )
    rank(engine(log), "n", "x", **settings)
    assert 0 < sum(len(table) for table in fetched if table.shape[1] > 2) < 70
