"""What the families' probabilities of a row have in common."""

import numpy as np

from confest._inputs.numbers import Floats
from confest._support.forks import fork_waits

FURTHEST_SHIFT = 30.0  # of a prior, in log-odds or log rate
# Larger counts say no more about a prior, and their log gammas would lose the difference.
_LARGEST_COUNT = 1e9
_STIRLING_FROM = 256  # where a difference of log gammas begins to cancel


def within_precision(counts: tuple[Floats, ...], largest: Floats) -> list[Floats]:
    scale = _LARGEST_COUNT / np.maximum(largest, _LARGEST_COUNT)
    return [count * scale for count in counts]


def log_rise(start: float | Floats, steps: Floats) -> Floats:
    """log Γ(start + steps) - log Γ(start)."""
    with fork_waits():  # a program that only wants a bound starts without SciPy
        from scipy.special import gammaln

    end = start + steps
    found: Floats = gammaln(end) - gammaln(start)
    if not np.any(large := start >= _STIRLING_FROM):
        return found
    series = steps * (np.log(end) - 1 - 1 / 12 / start / end)
    return np.where(large, (start - 0.5) * np.log1p(steps / start) + series, found)
