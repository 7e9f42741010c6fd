"""Slow references for `confest.compare`, by other methods than its own, and rows to try."""

import mpmath
import numpy as np
from scipy import special

from confest import ufuncs

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)
_EDGES = np.concatenate([[0], 2.0 ** np.arange(-36, -6), np.arange(1, 33) / 64])
_HALF = (_EDGES[:-1, None] + np.diff(_EDGES)[:, None] * (_NODES + 1) / 2).ravel()
_SHARES = (np.diff(_EDGES)[:, None] * _WEIGHTS / 2).ravel()


def exact_probability(a, b, c, d):
    """P(Beta(c, d) > Beta(a, b)) as a finite sum. One shape must be whole, and sets its length."""
    forms = [(a, b, c, d, False), (c, d, a, b, True), (d, c, b, a, False), (b, a, d, c, True)]
    a, b, c, d, flipped = min((f for f in forms if f[2] == int(f[2])), key=lambda f: f[2])
    with mpmath.workdps(60):
        a, b, d = map(mpmath.mpf, (a, b, d))
        term, total = mpmath.beta(a, b + d) / mpmath.beta(a, b), 0
        for k in range(int(c)):
            total += term
            term *= (a + k) * (d + k) / ((a + b + d + k) * (k + 1))
        return float(1 - total if flipped else total)


def _below(a, b, x, y):
    x, y = np.clip(x, 0, 1), np.clip(y, 0, 1)
    near = x < y
    tail = special.betainc(np.where(near, a, b), np.where(near, b, a), np.minimum(x, y))
    return np.where(near, tail, 1 - tail)


def _variance(a, b):
    return a * b / ((a + b) ** 2 * (a + b + 1))


def difference_below(a, b, c, d, shift):
    """P(Beta(c, d) - Beta(a, b) < shift), by graded Gauss rules over the narrower's quantiles."""
    if shift < 0:
        return 1 - difference_below(c, d, a, b, -shift)
    if _variance(a, b) > _variance(c, d):
        a, b, c, d = d, c, b, a
    inside = float(_below(a, b, 1 - shift, shift))
    levels = inside * np.concatenate([_HALF, 1 - _HALF])
    x, y = ufuncs.betaincinv(a, b, levels), ufuncs.betainccinv(b, a, levels)
    rest = np.where(x < shift - 0.5, (1 - shift) - x, y - shift)
    return 1 - inside + inside * _below(c, d, x + shift, rest) @ np.tile(_SHARES, 2)


def tail_error(a, b, c, d, end, tail):
    """How far the tail below `end` is from `tail`, allowing `end` the rounding of a double."""
    slack = max(2 * np.spacing(abs(end)), 1e-289)
    least, most = (
        difference_below(a, b, c, d, shift) if abs(shift) < 1 else float(shift > 0)
        for shift in (end - slack, end + slack)
    )
    return float(np.max([least - tail, tail - most, 0]))


def awkward_rows(count, seed, most_trials=1e7, least_shape=0.01):
    """(n_a, x_a, n_b, x_b, a, b): lopsided, empty, all successes, fractional, and close calls."""
    rng = np.random.default_rng(seed)
    n = np.floor(most_trials ** rng.uniform(-0.1, 1, (2, count)))
    n[1] = np.where(rng.random(count) < 0.3, n[0], n[1])
    few = np.minimum(n, rng.geometric(0.3, n.shape) - 1)
    close = rng.binomial(n.astype(np.int64), rng.beta(0.3, 0.3, count))
    kind = np.where(
        rng.random(count) < 0.5, rng.integers(6, size=count), rng.integers(6, size=n.shape)
    )
    x = np.choose(kind, [0 * n, n, few, n - few, close, close])
    x = np.where(rng.random(n.shape) < 0.15, x * rng.uniform(0.9, 1, n.shape), x)
    prior = np.exp(rng.uniform(np.log(least_shape), np.log(30), (2, count)))
    prior = np.choose(rng.integers(3, size=count), [1.0, 0.5, prior])
    return n[0], x[0], n[1], x[1], prior[0], prior[1]


def shapes_of(n_a, x_a, n_b, x_b, a, b):
    return x_a + a, n_a - x_a + b, x_b + a, n_b - x_b + b
