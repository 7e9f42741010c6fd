"""The top 100 of a pandas table of a million rows, beside `x / n`, on one thread."""

from functools import partial

import numpy as np
import pandas as pd

import confest
from benchmarks.harness import best_seconds, print_table
from benchmarks.workloads import WORKLOADS, workload

PRIORS = {"`prior=(1, 1)`": (1, 1), "`prior=(2, 50)`": (2, 50), "The default prior": None}


def column(name: str) -> list[str]:
    n, x = workload(name)
    table = pd.DataFrame({"item": np.arange(n.size), "n": n, "x": x})
    ratio = best_seconds(lambda: x / n, 25)
    calls = (partial(confest.rank, table, "n", "x", top=100, prior=p) for p in PRIORS.values())
    return [f"{ratio * 1e3:.1f}", *(f"{best_seconds(call, 15) / ratio:.1f}" for call in calls)]


def main() -> None:
    confest.set_num_threads(1)
    rows = zip(["`x / n`, ms", *PRIORS], *map(column, WORKLOADS), strict=True)
    print_table(["Times `x / n`", *WORKLOADS], rows)


if __name__ == "__main__":
    main()
