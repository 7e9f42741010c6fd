"""The columns that compare an experiment's arms, for all its segments at once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from confest import _core
from confest._families.family import Prior
from confest._inputs.numbers import Floats
from confest.decisions._arms import best, log_ratio
from confest.decisions._paired import log_rates

_MOST_PAIRED = 1000
_MOST_PAIRED_ALPHA = 0.999  # which leaves 20 draws beyond each end of an interval


class Clusters(NamedTuple):
    residuals: Any  # sparse, with a row for each arm and a column for each cluster
    sharing: NDArray[np.intp]  # the arms that have a cluster in common with another

    @classmethod
    def of(
        cls, arms: NDArray[np.intp], clusters: NDArray[np.intp], n: Floats, x: Floats
    ) -> "Clusters":
        """From the counts of each arm in each cluster."""
        trials = np.bincount(arms, n)
        rates = np.bincount(arms, x) / np.where(trials > 0, trials, 1)
        shape = trials.size, clusters.max(initial=-1) + 1
        residuals = csr_array((x - n * rates[arms], (arms, clusters)), shape)
        return cls(residuals, arms[(n > 0) & (np.bincount(clusters, n > 0)[clusters] > 1)])


def compared(
    n: Floats,
    x: Floats,
    prior: Prior,
    segments: NDArray[np.intp],
    is_control: NDArray[np.bool_] | None,
    clusters: Clusters | None,
    alpha: float,
    key: int,
) -> dict[str, Floats]:
    """`segments` numbers each arm's segment, and never falls."""
    prior_a, prior_b = (np.broadcast_to(shape, n.shape) for shape in prior)
    a, b, tail = x + prior_a, n - x + prior_b, (1 - alpha) / 2
    p_best, loss, p_better, lift, low, high = np.full((6, n.size), np.nan)
    sizes = np.bincount(segments)
    starts = np.cumsum(sizes) - sizes
    paired, controls = np.zeros(sizes.size, bool), np.full(sizes.size, -1)
    if clusters:
        paired[segments[clusters.sharing]] = True
    if is_control is not None:
        controls[segments[is_control]] = np.flatnonzero(is_control)
    control = controls[segments]
    rivals = (control >= 0) & (control != np.arange(n.size))

    if alpha > _MOST_PAIRED_ALPHA and rivals[paired[segments]].any():
        raise ValueError(
            f"alpha is {alpha}, but where arms share clusters the lift's interval comes from "
            f"draws; give at most {_MOST_PAIRED_ALPHA}"
        )
    if (most := sizes[paired].max(initial=0)) > _MOST_PAIRED:
        raise ValueError(
            f"a segment has {most:,} arms that share clusters, and the limit is "
            f"{_MOST_PAIRED:,}; compare fewer, or use rank with cluster="
        )

    for size in np.unique(sizes[~paired]):
        arms = starts[~paired & (sizes == size), None] + np.arange(size)
        p_best[arms], loss[arms] = best(a[arms], b[arms]) if size > 1 else (1, 0)
    new = np.flatnonzero(rivals & ~paired[segments])
    old = control[new]
    p_better[new] = _core.probability_of_gain(
        n[old], x[old], n[new], x[new], prior_a[new], prior_b[new]
    )
    low[new] = log_ratio(np.array([a[new], b[new], a[old], b[old]]), tail)
    high[new] = -log_ratio(np.array([a[old], b[old], a[new], b[new]]), tail)

    for start, size in zip(starts[paired], sizes[paired], strict=True):
        assert clusters
        own = slice(start, start + size)
        strength = prior_a[own] + prior_b[own]
        logs = log_rates(clusters.residuals[own], a[own], b[own], strength, key)
        p_best[own] = np.bincount(logs.argmax(axis=0), minlength=size) / logs.shape[1]
        highest = np.exp(logs.max(axis=0))
        loss[own] = [np.mean(highest - np.exp(row)) for row in logs]
        for arm in start + np.flatnonzero(rivals[own]):
            gains = logs[arm - start] - logs[control[arm] - start]
            p_better[arm] = np.mean(gains > 0)
            low[arm], high[arm] = np.quantile(gains, [tail, 1 - tail])

    columns = {"p_best": p_best, "expected_loss": loss}
    if is_control is not None:
        means = a / (a + b)
        lift[rivals] = means[rivals] / means[control[rivals]] - 1
        with np.errstate(over="ignore"):  # a control that may be as good as 0
            low, high = np.expm1(low), np.expm1(high)
        columns |= {"p_better": p_better, "lift": lift, "lift_low": low, "lift_high": high}
    return columns
