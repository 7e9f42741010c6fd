"""The bounds in DuckDB, beside Wilson's formula written in SQL: python -m benchmarks.sql"""

from collections.abc import Iterator
from functools import partial

import duckdb
import numpy as np
import pyarrow as pa

import confest
from benchmarks.harness import best_seconds, print_table
from benchmarks.workloads import WORKLOADS, row_priors, workload

ROWS = 10**7
DETAILED = "zipf"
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
}
OTHERS = {
    "One prior": "lower_bound(n, x, 0.99, 0.5, 2)",
    "A prior a row": "lower_bound(n, x, 0.99, a, b)",
    "Two alphas": "lower_bound(n, x, if(id % 2 = 0, 0.99e0, 0.9e0))",
    "A tail": "probability_above(n, x, 0.05)",
}


def database(name: str) -> duckdb.DuckDBPyConnection:
    (n, x), (a, b) = workload(name, ROWS), row_priors(name, ROWS)
    connection = confest.sql.connect()
    columns = {"id": np.arange(ROWS), "n": n, "x": x, "a": a, "b": b}
    connection.from_arrow(pa.table(columns)).create("counts")
    return connection


def timings(connection: duckdb.DuckDBPyConnection, shape: str, score: str, runs: int) -> list[str]:
    def query(expression: str) -> None:
        connection.execute(SHAPES[shape].format(expression)).fetchall()

    cells = []
    for threads in (1, 2):
        connection.execute(f"SET threads = {threads}")
        peer = best_seconds(partial(query, WILSON), 3)
        own = best_seconds(partial(query, score), runs)
        cells += [f"{own:.3f}", f"{peer:.3f}", f"**{own / peer:.1f}**"]
    return cells


def rows(name: str) -> Iterator[list[str]]:
    with database(name) as native:
        yield [name, "Mean score", *timings(native, "Mean score", BOUND, 3)]
        if name != DETAILED:
            return
        for shape in ("Top 100", "New table"):
            yield [name, shape, *timings(native, shape, BOUND, 3)]
        for label, score in OTHERS.items():
            yield [name, label, *timings(native, "Mean score", score, 2)]
        with duckdb.connect() as plain:
            plain.from_arrow(pa.table(native.sql("SELECT n, x FROM counts"))).create("counts")
            confest.sql.register(plain)
            yield [name, "By `register`", *timings(plain, "Mean score", BOUND, 1)]


def main() -> None:
    print(f"DuckDB {duckdb.__version__}, PyArrow {pa.__version__}\n")
    times = [cell for k in ("One thread", "Two threads") for cell in (f"{k}, s", "Wilson", "Ratio")]
    print_table(["Workload", "Query", *times], (row for name in WORKLOADS for row in rows(name)))


if __name__ == "__main__":
    main()
