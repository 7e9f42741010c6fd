"""What every comparison needs: a timer, real data and a table to print."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path


def best_seconds(job: Callable[[], object], repeats: int = 5) -> float:
    """The shortest wall-clock time of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes() -> float:
    """The most memory that this process has held. Not on Windows."""
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def data_file(name: str) -> Path | None:
    """A file in the folder CONFEST_DATA names, or None when the benchmark should be skipped."""
    folder = os.environ.get("CONFEST_DATA")
    return Path(folder, name) if folder and Path(folder, name).is_file() else None


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, a row as soon as it is measured."""
    print("|", " | ".join(header), "|")
    print("|" + "---|" * len(header))
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
