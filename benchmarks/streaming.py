"""`confest rank --top` and `--by` on a large file: time and peak memory, beside DuckDB.

Every job is a whole process, start-up included, on all cores. DuckDB ranks by Laplace's score,
(x + 1) / (n + 2), and computes no bound. Not on Windows.
"""

import argparse
import compileall
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq

import confest
from benchmarks.harness import print_table

ROWS_PER_WRITE = 2**20
SHOPS = 100_000
SITES = 50
COUNTS = "--trials n --successes x"
BEST = "order by score desc limit 100"
LAPLACE = "(x + 1) / (n + 2) as score"
SUMS = "select *, {score} from (select shop, {sums} from {{file}} group by shop) " + BEST
# Each job's options, and DuckDB's query.
JOBS = {
    "top": (COUNTS, f"select *, {LAPLACE} from {{file}} {BEST}"),
    "by": (f"{COUNTS} --by shop", SUMS.format(score=LAPLACE, sums="sum(n) as n, sum(x) as x")),
    "within": (
        f"{COUNTS} --within site",
        f"select *, {LAPLACE} from {{file}} "
        "qualify row_number() over (partition by site order by score desc) <= 100",
    ),
    "fit": (f"{COUNTS} --prior fit", f"select *, {LAPLACE} from {{file}} {BEST}"),
    "rate": (
        "--trials n --rate rate",
        f"select *, (n * rate + 1) / (n + 2) as score from {{file}} {BEST}",
    ),
    "outcomes": (
        "--successes won --by shop",
        SUMS.format(score=LAPLACE, sums="count(*) as n, sum(won) as x"),
    ),
    "ratings": (
        "--rating stars --by shop --prior 1",
        SUMS.format(score="(x + 15) / (n + 5) as score", sums="count(*) as n, sum(stars) as x"),
    ),
    "exposure": (
        "--exposure hours --events x --prior 1,0",
        f"select *, (x + 1) / hours as score from {{file}} {BEST}",
    ),
}
# A child's peak starts at its parent's size, so a small process stands between.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
unit = 1 if sys.platform == "darwin" else 1024
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit)
"""


def made_up(rng, first: int, rows: int) -> pa.Table:
    """The zipf workload, with a column for every kind of count."""

    def named(prefix, numbers):
        return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")

    n = np.minimum(rng.zipf(1.5, rows), 10**7)
    x = rng.binomial(n, rng.beta(0.5, 2, rows))
    return pa.table(
        {
            "item": named("item", first + np.arange(rows)),
            "shop": named("shop", rng.integers(SHOPS, size=rows)),
            "site": named("site", rng.integers(SITES, size=rows)),
            "n": n,
            "x": x,
            "rate": (x / n).round(4),
            "hours": (n * rng.uniform(0.5, 2, rows)).round(2),
            "won": rng.integers(2, size=rows),
            "stars": rng.integers(1, 6, rows),
        }
    )


def write(path: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    schema = made_up(rng, 0, 1).schema
    with path.open("wb") as file:
        if path.suffix == ".csv":
            file.write(",".join(schema.names).encode() + b"\n")
            plain = arrow_csv.WriteOptions(include_header=False, quoting_style="none")
            writer = arrow_csv.CSVWriter(file, schema, write_options=plain)
        else:
            writer = pq.ParquetWriter(file, schema)
        with writer:
            for first in range(0, rows, ROWS_PER_WRITE):
                writer.write_table(made_up(rng, first, min(ROWS_PER_WRITE, rows - first)))


def measure(path: Path, *arguments: str) -> tuple[float, float]:
    """Seconds, and megabytes at the peak."""
    command = [sys.executable, "-S", "-c", MEASURE, sys.executable, *arguments]
    done = subprocess.run(command, cwd=path.parent, check=True, stdout=subprocess.PIPE, text=True)
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak / 1e6


def compare(path: Path, job: str, repeats: int):
    options, query = JOBS[job]
    ours = ["-m", "confest", "rank", path.name, *options.split(), "--top", "100"]
    query = query.format(file=repr(path.name))
    theirs = ["-c", f"import duckdb; print(duckdb.sql({query!r}).fetchall())"]
    runs = np.array([[measure(path, *ours), measure(path, *theirs)] for _ in range(repeats)])
    (seconds, peer_seconds), peaks = runs[..., 0].min(axis=0), runs[..., 1].max(axis=0)
    times = f"{seconds:.2f}", f"{peer_seconds:.2f}", f"**{seconds / peer_seconds:.2f}**"
    return path.suffix[1:], f"`{options}`", *times, *(f"{peak:.0f}" for peak in peaks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10**7)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--jobs", nargs="*", choices=JOBS, default=list(JOBS))
    parser.add_argument("--formats", nargs="+", default=["csv", "parquet"])
    parser.add_argument("--folder", type=Path, help="keep the files here, for the next run")
    arguments = parser.parse_args()

    # As installing does, which a checkout with PYTHONDONTWRITEBYTECODE would otherwise lack.
    compileall.compile_dir(Path(confest.__file__).parent, quiet=1)

    def rows(folder: Path):
        for suffix in arguments.formats:
            path = folder / f"{arguments.rows}.{suffix}"
            if not path.exists():
                write(path, arguments.rows)
            yield from (compare(path, job, arguments.repeats) for job in arguments.jobs)

    header = ["File", "Options", "confest, s", "DuckDB, s", "Ratio", "confest, MB", "DuckDB, MB"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, rows(arguments.folder or Path(folder)))


if __name__ == "__main__":
    main()
