"""The entropy behind a sample, from its positive counts alone.

The estimator is that of Chao, Wang and Jost (2013). With f1 symbols seen once, it is

    sum(x / n * (digamma(n) - digamma(x))) + f1 / n * sum((1 - A) ** j / (n - 1 + j), j >= 1)

where A is the estimated mean probability of a symbol seen once. The series is the rest of that of
-log(A) after n - 1 terms; subtracting those terms would overflow, cancel, and take n steps.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from confest._inputs.numbers import Floats
from confest._support.forks import fork_waits

Rows = NDArray[np.integer]

# From here, four terms of digamma's series are within 1e-18.
_ASYMPTOTIC = 100
# Gauss-Laguerre with this many nodes reaches rounding error if no pole is nearer than this.
_NODES, _NEAR_POLE = 20, 10


def plug_in(rows: Rows, x: Floats, size: int) -> Floats:
    """The entropy of the frequencies in each of `size` rows. x[i] is in rows[i], which rise."""
    n = _sums(rows, x, size)
    shares = x / n[rows]
    surprise = -np.log(np.maximum(shares, np.finfo(float).smallest_subnormal))
    # The log of a share near 1 comes from the other counts, which n may have rounded away.
    most = shares > 0.75
    surprise[most] = np.log1p(_sums(rows, x * ~most, size)[rows[most]] / x[most])
    return np.where(n > 0, _sums(rows, shares * surprise, size), np.nan)


def with_unseen(rows: Rows, x: Floats, size: int) -> Floats:
    """As `plug_in`, for whole counts, allowing for the symbols that were not seen."""
    n, f1, f2, seen = (_sums(rows, terms, size) for terms in (x, x == 1, x == 2, x > 0))
    gaps = _log_minus_digamma(x) - _log_minus_digamma(np.maximum(n, 1))[rows]
    nats = plug_in(rows, x, size) + _sums(rows, x / n[rows] * gaps, size)
    open_ended = (f1 > 1) | ((f1 == 1) & (f2 > 0))  # Elsewhere the series is 0.
    if open_ended.any():
        nats[open_ended] += _unseen(n[open_ended], f1[open_ended], f2[open_ended])
    # With no singleton nothing is thought unseen, and a coin must not come out above one bit.
    return np.where(f1 == 0, np.minimum(nats, np.log(np.maximum(seen, 1))), nats)


def _sums(rows: Rows, terms: NDArray[np.floating | np.bool_], size: int) -> Floats:
    """Summed pairwise, since `bincount` loses five digits on a million equal terms."""
    edges = np.searchsorted(rows, np.arange(size + 1))
    filled, sums = np.diff(edges) > 0, np.zeros(size)
    sums[filled] = np.add.reduceat(terms, edges[:-1][filled], dtype=np.float64)
    return sums


def _log_minus_digamma(x: Floats) -> Floats:
    with fork_waits():
        from scipy.special import digamma

    s = 1 / (x * x)
    gaps: Floats = 0.5 / x + s * (1 / 12 - s * (1 / 120 - s / 252))
    small = x < _ASYMPTOTIC
    whole = np.arange(1.0, _ASYMPTOTIC)
    gaps[small] = (np.log(whole) - digamma(whole))[x[small].astype(np.intp) - 1]
    return gaps


def _unseen(n: Floats, f1: Floats, f2: Floats) -> Floats:
    """The second term. With z = -n log(1 - A), its series is 1 - A times the integral over u > 0
    of exp(-u) / (n (1 - exp(-(z + u) / n))), whose pole at -z integrates to exp(z) E1(z).
    """
    with fork_waits():
        from scipy.special import exp1

    odds = 2 * np.maximum(f2, 1) / ((n - 1) * (f1 - (f2 == 0)))  # A / (1 - A)
    z = n * np.log1p(odds)
    near = z < _NEAR_POLE
    integral = np.zeros_like(z)
    for u, weight in _laguerre():
        integral -= weight * (1 / (n * np.expm1(-(z + u) / n)) + near / (z + u))
    integral[near] += np.exp(z[near]) * exp1(z[near])
    nats: Floats = f1 / n * integral / (1 + odds)
    return nats


@cache
def _laguerre() -> list[tuple[float, float]]:
    with fork_waits():
        from scipy.special import roots_laguerre

    return list(zip(*roots_laguerre(_NODES), strict=True))
