"""The bounds beside `x / n`, on each wide SIMD path: python -m benchmarks.division."""

import os
import subprocess
import sys
from functools import partial

import numpy as np

import confest
from benchmarks.bounds import unused_alphas
from benchmarks.harness import best_seconds, print_table
from benchmarks.workloads import WORKLOADS, row_priors, workload
from confest import _core, exposure

ROUNDS = 12
KINDS = {"bound": "One prior", "rows": "A prior for each row", "exposure": "Exposures"}


def seconds(name: str) -> dict[str, float]:
    n, x = workload(name)
    jobs = {"division": partial(np.divide, x, n)}
    for kind, bound in {
        "bound": partial(confest.lower_bound, n, x),
        "rows": partial(confest.lower_bound, n, x, prior=row_priors(name)),
        "exposure": partial(exposure.lower_bound, n, x),
    }.items():
        jobs[kind] = bound
        jobs[f"first {kind}"] = lambda bound=bound: bound(next(unused_alphas))
    # In turns, so that a slow spell of the machine falls on all alike.
    rounds = [[best_seconds(job, 1) for job in jobs.values()] for _ in range(ROUNDS)]
    return dict(zip(jobs, np.min(rounds, axis=0), strict=True))


def print_this_path() -> None:
    confest.set_num_threads(1)
    results = [seconds(name) for name in WORKLOADS]
    rows = [["`x / n`, ns a pair", *(f"{r['division'] * 1e3:.1f}" for r in results)]]
    for kind, title in KINDS.items():
        rows.append([title, *(f"{r[kind] / r['division']:.1f}" for r in results)])
        rows.append(["... first call", *(f"{r[f'first {kind}'] / r[kind]:.1f}" for r in results)])
    print_table([_core.SIMD_PATH, *WORKLOADS], rows)


if __name__ == "__main__":
    code = "from benchmarks.division import print_this_path; print_this_path()"
    for path in reversed(_core.SIMD_PATHS[1:] or _core.SIMD_PATHS):
        subprocess.run(
            [sys.executable, "-c", code], env=os.environ | {"CONFEST_SIMD": path}, check=True
        )
