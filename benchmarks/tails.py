"""The speed of the tails beside SciPy's, at each workload's pooled rate."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from scipy import special

import confest
from benchmarks.harness import best_seconds, print_table
from benchmarks.workloads import WORKLOADS, row_priors, workload
from confest import exposure


def _cell(module: Any, n: Any, x: Any, prior: Any) -> str:
    rate, (a, b) = x.sum() / n.sum(), prior
    if module is exposure:
        peer = partial(special.gammainc, x + a, (n + b) * rate)
    else:
        peer = partial(special.betainc, x + a, n - x + b, rate)
    sides = module.probability_above, module.probability_below
    ours = max(best_seconds(partial(side, n, x, rate, prior=prior), 3) for side in sides)
    return f"{best_seconds(peer, 2) / ours:.1f} ({ours / n.size * 1e9:.0f} ns)"


def speed() -> Iterator[list[str]]:
    for name in WORKLOADS:
        (n, x), priors = workload(name), row_priors(name)
        jobs = (confest, (1.0, 1.0)), (confest, priors), (exposure, (1.0, 0.0)), (exposure, priors)
        yield [name, *(_cell(module, n, x, prior) for module, prior in jobs)]


if __name__ == "__main__":
    confest.set_num_threads(1)
    columns = ["Trials", "Trials, row priors", "Events", "Events, row priors"]
    print_table(["Workload", *columns], speed())
