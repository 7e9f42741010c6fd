"""Fisher's exact test on many 2 by 2 tables at once, and Holm's correction."""

import numpy as np
from scipy.special import gammaln, xlog1py, xlogy

from confest._frames.labels import Counts
from confest._inputs.numbers import Floats

_STIRLING_FROM = 20  # Four terms of the series are then within 2e-15.
_NEGLIGIBLE = 2.0**-60
_TABLES_AT_ONCE = 1 << 14  # so that the sums stay in the cache
_TERMS_AT_ONCE = 8


def fisher(n: Counts, x: Counts, holders: Counts, n_baskets: int) -> Floats:
    """The chance that n baskets drawn at random include x or more of the `holders`."""
    p_values = np.ones(len(x))
    # Elsewhere x is the least that the margins allow.
    uncertain = np.flatnonzero((x > 0) & (n + holders - x < n_baskets))
    for start in range(0, len(uncertain), _TABLES_AT_ONCE):
        rows = uncertain[start : start + _TABLES_AT_ONCE]
        a, b, c = x[rows], n[rows] - x[rows], holders[rows] - x[rows]
        d = n_baskets - a - b - c
        # Sum the tail that leads away from the mean. With the columns swapped, it is an upper one.
        above = a * d > b * c
        tail = _upper_tail(*np.where(above, (a, b, c, d), (b + 1, a - 1, d - 1, c + 1)))
        p_values[rows] = np.where(above, tail, 1 - tail)
    return p_values


def holm(p_values: Floats) -> Floats:
    """For each test, the least family-wise error rate at which Holm's procedure rejects it."""
    order = np.argsort(p_values)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def _upper_tail(a: Counts, b: Counts, c: Counts, d: Counts) -> Floats:
    """The probability of the table [[a, b], [c, d]], and of those with its margins and more a."""
    sums = np.ones(len(a))
    rows, term, total = np.arange(len(a)), np.ones(len(a)), np.ones(len(a))
    cells = np.array([a + 1, b, c, d + 1], dtype=np.float64)
    while len(rows):
        for _ in range(_TERMS_AT_ONCE):
            term *= cells[1] * cells[2] / (cells[0] * cells[3])
            total += term
            cells += [[1], [-1], [-1], [1]]
        sums[rows] = total
        going = term > _NEGLIGIBLE * total
        rows, term, total, cells = rows[going], term[going], total[going], cells[:, going]
    with np.errstate(under="ignore"):
        return np.exp(_log_probability(a, b, c, d) + np.log(sums))


def _log_probability(a: Counts, b: Counts, c: Counts, d: Counts) -> Floats:
    """The log of the margins' factorials over those of the cells and the total.

    Their terms k log k - k, which would cancel, come to minus the sum over the cells of
    observed * log(observed / expected). Every cell is off by the same exact amount, (ad - bc) / N.
    """
    top, bottom, left, right = a + b, c + d, a + c, b + d
    excess = a * d - b * c
    deviance = (
        xlog1py(a, excess / (top * left))
        + xlog1py(b, -excess / (top * right))
        + xlog1py(c, -excess / (bottom * left))
        + xlog1py(d, excess / (bottom * right))
    )
    margins = _factorial_rest(np.array([top, bottom, left, right])).sum(axis=0)
    cells = _factorial_rest(np.array([a, b, c, d, top + bottom])).sum(axis=0)
    return np.asarray(margins - cells - deviance)


def _factorial_rest(k: Counts) -> Floats:
    """log k! - (k log k - k), by DLMF 5.11.1 where the subtraction would lose digits."""
    few = np.arange(_STIRLING_FROM, dtype=np.float64)
    exact = gammaln(few + 1) - xlogy(few, few) + few
    large = np.maximum(k, _STIRLING_FROM).astype(np.float64)
    r = 1 / large**2
    series = (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r / 1680))) / large
    rest = np.log(2 * np.pi * large) / 2 + series
    return np.where(k < _STIRLING_FROM, exact.take(k, mode="clip"), rest)
