"""The bounds in DuckDB, beside Wilson's formula written in SQL: python -m benchmarks.sql"""

from collections.abc import Callable, Iterator
from functools import partial

import duckdb
import numpy as np
import pyarrow as pa

import confest
from benchmarks.harness import best_seconds, print_table
from benchmarks.workloads import row_priors, workload

ROWS = 10**7
Z = 2.3263478740408408
# In doubles throughout, which is DuckDB's quickest form of it.
WILSON = (
    f"(x::DOUBLE + {Z * Z / 2}e0 - {Z}e0 * sqrt(x::DOUBLE * (n::DOUBLE - x::DOUBLE) / n::DOUBLE"
    f" + {Z * Z / 4}e0)) / (n::DOUBLE + {Z * Z}e0)"
)
BOUND = "lower_bound(n, x, 0.99)"
SHAPES = {
    "Mean score": "SELECT avg({}) FROM counts",
    "Top 100": "SELECT id, {} AS score FROM counts ORDER BY score DESC LIMIT 100",
    "New table": "CREATE OR REPLACE TABLE scored AS SELECT id, {} AS score FROM counts",
    "Sum by item, top 100": """
        SELECT item, {} AS score FROM (SELECT item, sum(n) n, sum(x) x FROM counts GROUP BY item)
        ORDER BY score DESC LIMIT 100""",
}
ARGUMENTS = {
    "One prior": "lower_bound(n, x, 0.99, 0.5, 2)",
    "A prior a row": "lower_bound(n, x, 0.99, a, b)",
    "Two alphas": "lower_bound(n, x, if(id % 2 = 0, 0.99e0, 0.9e0))",
}


def database(name: str) -> duckdb.DuckDBPyConnection:
    (n, x), (a, b) = workload(name, ROWS), row_priors(name, ROWS)
    item = np.random.default_rng(3).integers(0, ROWS // 100, ROWS)
    connection = duckdb.connect()
    columns = {"id": np.arange(ROWS), "item": item, "n": n, "x": x, "a": a, "b": b}
    connection.from_arrow(pa.table(columns)).create("counts")
    confest.sql.register(connection)
    zeros = pa.array(np.zeros(duckdb.__standard_vector_size__))
    connection.create_function(
        "idle",
        lambda *columns: zeros[: len(columns[0])],
        None,
        "DOUBLE",
        type="arrow",
        null_handling="special",
    )
    return connection


def rows(name: str, every_form: bool) -> Iterator[list[str]]:
    connection = database(name)

    def query(shape: str, score: str) -> None:
        connection.execute(SHAPES[shape].format(score)).fetchall()

    def rank() -> None:
        counts = connection.sql("SELECT id, n, x FROM counts")
        confest.rank(counts, "n", "x", top=100, prior=(1, 1))

    def batches() -> float:
        stream = pa.RecordBatchReader.from_stream(connection.sql("SELECT n, x FROM counts"))
        return sum(np.sum(confest.lower_bound(b["n"], b["x"]).to_numpy()) for b in stream) / ROWS

    jobs: list[tuple[str, str, Callable[[], object]]]
    jobs = [(shape, shape, partial(query, shape, BOUND)) for shape in SHAPES]
    jobs.append(("Mean score, from Arrow batches", "Mean score", batches))
    jobs.append(("Top 100 by `confest.rank`", "Top 100", rank))
    if every_form:
        scores = {**ARGUMENTS, "A function that does nothing": "idle(n, x, 0.99)"}
        jobs += [(k, "Mean score", partial(query, "Mean score", v)) for k, v in scores.items()]
    for label, shape, job in jobs:
        cells = []
        for threads in (1, 2):
            connection.execute(f"SET threads = {threads}")
            confest.set_num_threads(threads)
            peer, own = best_seconds(partial(query, shape, WILSON), 3), best_seconds(job, 2)
            cells += [f"{own:.2f}", f"{peer:.2f}", f"**{own / peer:.1f}**"]
        yield [name, label, *cells]


def main() -> None:
    print(f"DuckDB {duckdb.__version__}, PyArrow {pa.__version__}\n")
    times = [cell for k in ("One thread", "Two threads") for cell in (f"{k}, s", "Wilson", "Ratio")]
    table = (row for name in ("zipf", "clicks") for row in rows(name, name == "zipf"))
    print_table(["Workload", "Query", *times], table)


if __name__ == "__main__":
    main()
