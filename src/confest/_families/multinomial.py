"""The likelihood that successes in trials and ratings have in common."""

import math

import numpy as np

from confest._families.histogram import Histogram
from confest._families.strength import (
    BEYOND_THE_ROWS,
    MAX_STRENGTH,
    Profile,
    averaged,
    weakest,
    widened,
)
from confest._inputs.numbers import Floats

_EXTRA_COUNT = 0.5
_NUDGE = 1e-6
_SETTLED = 1e-6  # the step after one this small would change only the last digits
_MOST_STEPS = 100


class DirichletMultinomial:
    """The likelihood of rows that are split among levels. With two, it is the beta-binomial.

    With prior counts c that sum to s, and R(c, k) = log Γ(c + k) - log Γ(c), its logarithm is

        Σ R(c, count) over rows and levels - Σ R(s, size) over rows + constant,

    so it needs only a histogram of each level and one of the sizes. At a fixed strength it is
    concave in the shares. They get half a count each, so that none is 0.
    """

    def __init__(self, sizes: Histogram, *levels: Histogram) -> None:
        self._sizes, self._levels = sizes, levels
        pooled = np.array([level.total for level in levels]) + _EXTRA_COUNT
        self._pooled = pooled / pooled.sum()
        self.strongest = min(BEYOND_THE_ROWS * float(pooled.sum()), MAX_STRENGTH)

    def posterior(self) -> tuple[float, Floats]:
        """The multiple of the weak strength, and the shares."""
        ends = math.log(weakest(self._sizes)), math.log(self.strongest)
        multiple, shares = averaged(self._profile, *ends)
        return multiple, shares / shares.sum()

    def prior(self, multiple: float, shares: Floats) -> tuple[float, ...]:
        weak = float(weak_strength(shares))
        return tuple((shares * weak * widened(multiple, self._sizes, weak)).tolist())

    def shares(self, strengths: Floats) -> Floats:
        """At their best, all levels have one slope. Its inverse is nearly linear, for Newton."""
        found = np.outer(self._pooled, strengths)
        moving = np.arange(strengths.size)
        for _ in range(_MOST_STEPS):
            counts = found[:, moving]
            both = np.hstack([counts, counts * (1 + _NUDGE)])
            inverse, nudged = np.hsplit(both / (self._gains(both) + _EXTRA_COUNT), 2)
            run = counts * _NUDGE / (nudged - inverse)
            step = ((inverse * run).sum(axis=0) / run.sum(axis=0) - inverse) * run
            counts = np.maximum(counts + step, counts / 10)
            found[:, moving] = counts * (strengths[moving] / counts.sum(axis=0))
            moving = moving[(np.abs(step) > _SETTLED * counts).any(axis=0)]
            if not moving.size:
                break
        return found / strengths

    def _gains(self, counts: Floats) -> Floats:
        return np.array([level.gain(c) for level, c in zip(self._levels, counts, strict=True)])

    def _profile(self, log_strength: Floats) -> Profile:
        strengths = np.exp(log_strength)
        shares = self.shares(strengths)
        slope = self._gains(shares * strengths).sum(axis=0) - self._sizes.gain(strengths)
        log_multiple, logs = np.log(strengths / weak_strength(shares)), np.log(shares)
        return Profile(log_strength, slope, log_multiple, logs, _EXTRA_COUNT * logs.sum(axis=0))


def weak_strength(shares: Floats) -> Floats:
    """A quarter of a count a level if the shares are even, and an eighth of a rare one of two."""
    pairs = (shares[1:] * shares.cumsum(axis=0)[:-1]).sum(axis=0)  # (1 - Σ share²) / 2
    found: Floats = (len(shares) - 1) / (8 * pairs)
    return found
