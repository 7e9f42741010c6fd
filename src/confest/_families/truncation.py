"""Fitting a prior to a table that lists a row only if its count is above zero.

A plain fit takes every 1 in a tiny exposure for a high rate, since it never sees the rows like it
that had none. Here each row's likelihood is divided by its probability of being listed.
"""

import math
from collections.abc import Callable

import numpy as np

from confest._families.evidence import log_rise
from confest._families.histogram import Histogram
from confest._families.strength import Profile, averaged
from confest._inputs.numbers import Floats
from confest._support.forks import fork_waits

_PLAINLY = 20  # chance leaves out this many expected zeros about once in 5e8 tables
STRAY_ZEROS = 0.02  # of the rows that show the zeros to be missing
_LOG_MULTIPLES = math.log(1e-4), math.log(1e6)
_NUDGE, _LONGEST_STEP, _SETTLED, _MOST_STEPS = 1e-2, 2.0, 1e-3, 40


def lacks_zeros(sizes: Histogram, counts: Histogram, log_zeros: Callable[[], Floats]) -> bool:
    """Whether zeros are plainly missing, by a plain fit's log probability of one at each size.

    Without counts of 1, the prior's shape is the likelier fault. With nothing but counts of 1, each
    row may have been watched until its first event, which a plain fit gets right.
    """
    single = counts.values < 1.5
    ones, more = counts.weights[single].sum(), counts.weights[~single].sum()
    needed = max(_PLAINLY, (sizes.weights.sum() - ones - more) / STRAY_ZEROS)
    if min(ones, more) < needed or counts.values[0] < 1:
        return False
    return bool(sizes.sum(np.exp(log_zeros())) >= needed)


def truncated_fit(
    sizes: Histogram, logs: Callable[[Floats, Floats], tuple[Floats, Floats]], start: float
) -> tuple[float, float]:
    """The multiple of the weak strength, and the centre: a log rate or log-odds, near `start`.

    For multiples and centres, `logs` gives the plain log-likelihoods, and for each size the log
    of the probability of a zero.
    """

    def height(log_multiples: Floats, centres: Floats) -> Floats:
        plain, zero = logs(np.exp(log_multiples)[:, None], centres[:, None])
        return plain - sizes.sum(np.log(np.maximum(-np.expm1(zero), np.finfo(float).tiny)))

    def best_centres(log_multiples: Floats) -> Floats:
        centres, moving = np.full(log_multiples.size, start), np.arange(log_multiples.size)
        for _ in range(_MOST_STEPS):
            low, middle, high = (
                height(log_multiples[moving], centres[moving] + by) for by in (-_NUDGE, 0, _NUDGE)
            )
            slope, bend = (high - low) / (2 * _NUDGE), (2 * middle - low - high) / _NUDGE**2
            step = slope / np.maximum(bend, np.abs(slope) / _LONGEST_STEP + _SETTLED)
            centres[moving] += step
            moving = moving[np.abs(step) > _SETTLED]
            if not moving.size:
                break
        return centres

    def profile(log_multiples: Floats) -> Profile:
        centres = best_centres(log_multiples)
        low, high = (height(log_multiples + by, centres) for by in (-_NUDGE, _NUDGE))
        return Profile(log_multiples, (high - low) / (2 * _NUDGE), log_multiples, centres[None])

    # The centre hangs on the strength here, so it is found again and not averaged.
    multiple, _ = averaged(profile, *_LOG_MULTIPLES)
    return multiple, float(best_centres(np.log([multiple]))[0])


def rises(starts: Floats, counts: Histogram) -> Floats:
    """Σ log Γ(start + count) / Γ(start), less Σ log Γ(count), which would drown the rest."""
    with fork_waits():
        from scipy.special import gammaln

    fewer, more = np.minimum(starts, counts.values), np.maximum(starts, counts.values)
    return counts.sum(log_rise(more, fewer) - gammaln(fewer))
