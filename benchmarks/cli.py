"""`confest rank` on a large Parquet file, beside reading that file and sorting it.

Every job is a whole process, start-up included, with as many threads as its library takes. The
peers sort by successes / trials and compute no bound.
"""

import argparse
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import best_seconds, print_table

# For each library: code that reads and sorts, and code that then writes the result.
PEERS = {
    "pyarrow": (
        "import pyarrow.compute as pc, pyarrow.parquet as pq\n"
        "t = pq.ParquetFile('in.parquet').read()\n"
        "t = t.append_column('score', pc.divide(t['x'].cast('double'), t['n']))\n"
        "t = t.sort_by([('score', 'descending')])\n",
        "pq.write_table(t, 'out.parquet')",
    ),
    "polars": (
        "import polars as pl\n"
        "t = pl.read_parquet('in.parquet').with_columns(score=pl.col('x') / pl.col('n'))\n"
        "t = t.sort('score', descending=True, maintain_order=True)\n",
        "t.write_parquet('out.parquet', compression='snappy')",
    ),
}
# Clicks are rare, so the default would fit a prior, which the peers do not.
OPTIONS = ["--trials", "n", "--successes", "x", "--prior", "1,1"]
RANK = ["-m", "confest", "rank", "in.parquet", *OPTIONS]


def write_clicks(path: Path, rows: int, text_ids: bool) -> None:
    """From a hundred to ten million views an item, and about one click in two hundred."""
    rng = np.random.default_rng(0)
    n = (10 ** rng.uniform(2, 7, rows)).astype(np.int64)
    ids = pa.array(np.arange(rows))
    columns = {"id": ids.cast(pa.string()) if text_ids else ids, "n": n}
    pq.write_table(pa.table(columns | {"x": rng.binomial(n, rng.beta(1, 200, rows))}), path)


def compare(folder: Path, rows: int, repeats: int, peers: list[str]):
    def seconds(*arguments: str) -> float:
        command = [sys.executable, *arguments]
        return best_seconds(
            lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True), repeats
        )

    for ids in ("integer", "text"):
        write_clicks(folder / "in.parquet", rows, text_ids=ids == "text")
        for job, options, steps in [
            ("read, sort all", ["--format", "table"], 1),
            ("read, sort all, write", ["--output", "out.parquet"], 2),
        ]:
            ours = seconds(*RANK, *options)
            theirs = [seconds("-c", "".join(PEERS[peer][:steps])) for peer in peers]
            yield job, ids, f"{ours:.2f} s", *(f"{t:.2f} s ({ours / t:.2f})" for t in theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10**7)
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    peers = [peer for peer in PEERS if find_spec(peer)]
    print(f"{arguments.rows:,} rows. In brackets, confest's time over the peer's.\n")
    with tempfile.TemporaryDirectory() as folder:
        rows = compare(Path(folder), arguments.rows, arguments.repeats, peers)
        print_table(["Job", "Identifiers", "confest rank", *peers], rows)


if __name__ == "__main__":
    main()
