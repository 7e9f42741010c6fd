"""Which of several independent beta rates is the highest, and the ratio of two of them."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, expit, log_expit, ndtri, zeta

from confest._inputs.numbers import Floats
from confest.decisions._log_odds import below, density, quantile
from confest.decisions._quadrature import integrals

_LEFT_OUT = 1e-11  # of a distribution, at each end
_CHUNK = 1 << 10  # arms at a time, which stay in the cache
_MOST_STEPS = 100


def best(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The probability of being best and the expected loss. Each row holds one segment's arms."""
    step = max(_CHUNK // a.shape[1], 1)
    parts = [_best(a[at : at + step], b[at : at + step]) for at in range(0, len(a), step)]
    chances, losses = np.concatenate(parts, axis=1)
    return chances, losses


def _best(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    def integrand(rows: NDArray[np.intp], t: Floats, widths: Floats) -> Floats:
        shapes = a[rows, :, None], b[rows, :, None]
        each = below(*shapes, t)
        every = each.prod(axis=1, keepdims=True)
        wins = density(*shapes, t) * (every / each) * widths
        excess = (1 - every) * expit(t) * expit(-t) * widths
        # A peak too narrow for the nodes to see still makes a step in one of the last two.
        rates = np.exp(log_expit(t) - log_expit(high[rows, None, None]))
        return np.concatenate([wins, excess, each.sum(axis=1, keepdims=True), rates], axis=1)

    low = quantile(a, b, _LEFT_OUT).max(axis=1)
    high = -quantile(b, a, _LEFT_OUT).min(axis=1)
    found = integrals(integrand, low, high, 1e-6)
    chances, highest = found[:, :-3], expit(low) + found[:, -3]
    losses = np.maximum(highest[:, None] - a / (a + b), 0)
    return chances / chances.sum(axis=1, keepdims=True), losses


def log_ratio(shapes: Floats, p: float) -> Floats:
    """The log of X / Y that has probability p below it. The rows are X's shapes, then Y's."""
    if not p:
        return np.full(shapes.shape[1], -np.inf)
    parts = np.array_split(shapes, shapes.shape[1] // _CHUNK + 1, axis=1)
    return np.concatenate([_log_ratio(part, p) for part in parts])


def _log_ratio(shapes: Floats, p: float) -> Floats:
    """The secant method on the tail's normal score, from Cornish and Fisher's guess."""
    a, b, c, d = shapes
    # X is low and Y is high: at least one of them with probability p at most, or both with p.
    low, high = (
        log_expit(quantile(a, b, share)) - log_expit(-quantile(d, c, share))
        for share in (p / 2, p**0.5)
    )
    x, y, z = _log_cumulants(a, b), _log_cumulants(c, d), ndtri(p)
    variance = x[1] + y[1]
    guess = x[0] - y[0] + z * np.sqrt(variance) + (x[2] - y[2]) / variance * (z * z - 1) / 6
    found, slope = np.clip(guess, low, high), 1 / np.sqrt(variance)

    swapped = x[1] < y[1]  # the narrower one gives the density
    a, b, c, d = np.where(swapped, shapes[[2, 3, 0, 1]], shapes)
    left_out = min(_LEFT_OUT, p * 1e-6)
    ends = np.array([quantile(c, d, left_out), -quantile(d, c, left_out)])
    ordered, rows = np.array([a, b, c, d]), np.arange(a.size)
    last, last_miss = np.full((2, a.size), np.nan)
    for step in range(_MOST_STEPS):
        if not rows.size:
            break
        at = found[rows]
        tail = _ratio_below(ordered[:, rows], swapped[rows], at, ends[:, rows], p)
        miss = ndtri(np.clip(tail, 0, 1)) - z
        low[rows[miss < 0]], high[rows[miss > 0]] = at[miss < 0], at[miss > 0]
        with np.errstate(all="ignore"):  # a step that fails gives way to bisection
            rise = (miss - last_miss[rows]) / (at - last[rows]) if step else slope
            proposed = at - miss / rise
            # The secant's next miss is about the product of its last two.
            close = (np.abs(miss) < 1e-7) | (np.abs(miss * last_miss[rows]) < 1e-9)
        inside = (low[rows] < proposed) & (proposed < high[rows])
        found[rows] = np.where(inside, proposed, np.where(close, at, (low + high)[rows] / 2))
        last[rows], last_miss[rows] = at, miss
        rows = rows[~close & (found[rows] != at)]
    return found


def _log_cumulants(a: Floats, b: Floats) -> tuple[Floats, Floats, Floats]:
    """The first three cumulants of the rate's logarithm."""
    variance = np.maximum(zeta(2, a) - zeta(2, a + b), b / a / (a + b))  # where that cancels
    return digamma(a) - digamma(a + b), variance, 2 * (zeta(3, a + b) - zeta(3, a))


def _ratio_below(
    shapes: Floats, swapped: NDArray[np.bool_], logs: Floats, ends: Floats, p: float
) -> Floats:
    """P(X < rY), over Y's density; or where they are swapped, P(Y > X / r) over X's."""
    shifts = np.where(swapped, -logs, logs)

    def integrand(rows: NDArray[np.intp], t: Floats, widths: Floats) -> Floats:
        a, b, c, d = shapes[:, rows, None, None]
        moved = np.minimum(log_expit(t) + shifts[rows, None, None], 0)
        with np.errstate(divide="ignore"):  # past a rate of 1
            tail = below(a, b, moved - np.log(np.abs(np.expm1(moved))))
        return density(c, d, t) * np.where(swapped[rows, None, None], 1 - tail, tail) * widths

    return integrals(integrand, ends[0], ends[1], max(p * 1e-5, 1e-13))[:, 0]
