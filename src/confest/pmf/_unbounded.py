"""Selection over all the integers, with one of SciPy's discrete distributions as reference.

An unseen symbol has weight min(s q, 1). Only those at the ceiling bear on s, and they surround
the reference's peak. So the solver sees the counted symbols and a window around the peak, and
the rest is one lump. A reference of unknown shape could have another peak anywhere, so its window
grows until the probability outside is too little to lift any symbol to the ceiling.
"""

# mypy: disable-error-code="overload-overlap"

import math
from collections.abc import Iterator
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from confest._frames.overloads import Scalar
from confest._frames.symbols import Labelled, symbol_positions
from confest._inputs.numbers import MOST_TRIALS, Floats
from confest.pmf import _native
from confest.pmf._frequencies import PMF_SUM_TOLERANCE

# A support up to this size is listed in full, so it may have any shape.
_LISTED_SUPPORT = 2**16
_FIRST_RADIUS = 64
_LARGEST_RADIUS = 2**22
# The lump is s (1 - sum q), which magnifies the sum's error by s / sum(w).
_HARMLESS_MAGNIFICATION = 10
_LARGEST_MAGNIFICATION = 1e5
# Less probability than this cannot be told from the rounding of a sum.
_UNSEEABLE_MASS = 1e-13
# A light tail has vanished at this many times the width that holds most of the probability.
_TAIL_WIDTHS = 32
# Below exp of this, a probability is a subnormal double with fewer than 11 digits.
_LOG_FAINT = -720.0
_NOT_ON_INTEGERS = (
    "the reference must be one discrete distribution on the integers, with valid parameters, "
    "such as scipy.stats.poisson(3)"
)


class UnboundedPmf:
    """A pmf over the integers, as `MaximumLikelihoodSet.select` returns it.

    Only `select` makes one: the constructor is not public.

    Attributes
    ----------
    listed : ndarray, dict or Series
        The probabilities of the symbols that the counts list, with their labels.
    rest : float
        The probability of all other integers together.

    Examples
    --------
    >>> from scipy.stats import geom
    >>> from confest import MaximumLikelihoodSet
    >>> p = MaximumLikelihoodSet({1: 1, 4: 2}).select(geom(0.5))
    >>> p.pmf([1, 2, 3, 4, 5, 6]).round(3)
    array([0.305, 0.152, 0.152, 0.305, 0.043, 0.021])
    >>> round(p.rest, 3)
    0.39
    """

    def __init__(self, counts: Labelled, reference: Any) -> None:
        symbols = _integer_symbols(counts)
        order = np.argsort(symbols)
        self._symbols, self._counts = symbols[order], counts.values[order]
        self._reference = reference
        _check_reference(reference, symbols, counts)
        self._log_scale, unlisted = _solve(self._symbols, self._counts, reference)
        weights = _weights(counts.values, _log_pmf(reference, symbols), self._log_scale)
        self._total = float(weights.sum()) + unlisted
        self.listed: Any = counts.wrap(weights / self._total)
        self.rest = float(unlisted / self._total)

    def __repr__(self) -> str:
        return f"<UnboundedPmf: {self._symbols.size} listed symbols, rest {self.rest:.6g}>"

    @overload
    def pmf(self, x: Scalar) -> np.float64: ...
    @overload
    def pmf(self, x: ArrayLike) -> Floats: ...
    def pmf(self, x: ArrayLike | Scalar) -> Any:
        """The probability of each integer in `x`, listed or not."""
        points = np.asarray(x, dtype=np.float64)
        nearest = np.searchsorted(self._symbols, points).clip(max=self._symbols.size - 1)
        counts = np.where(self._symbols[nearest] == points, self._counts[nearest], 0)
        return _weights(counts, _log_pmf(self._reference, points), self._log_scale) / self._total


def _integer_symbols(counts: Labelled) -> Floats:
    if counts.symbols is None:
        return np.arange(float(counts.values.size))
    for symbol in symbol_positions(counts):
        if not (
            isinstance(symbol, int | float | np.integer | np.floating)
            and -MOST_TRIALS < symbol < MOST_TRIALS
            and float(symbol).is_integer()
        ):
            raise ValueError(
                f"the symbol {symbol!r} is not an integer below 2**53, so a SciPy distribution "
                "gives it no probability; number the symbols, or use the reference 'zipf'"
            )
    return np.array(counts.symbols, dtype=np.float64)


def _log_pmf(reference: Any, symbols: Floats) -> Floats:
    with np.errstate(divide="ignore", over="ignore"):
        return np.asarray(reference.logpmf(symbols), dtype=np.float64)


def _weights(counts: Floats, log_q: Floats, log_scale: float) -> Floats:
    with np.errstate(over="ignore"):
        return np.clip(np.exp(log_q + log_scale), counts, counts + 1)


def _check_reference(reference: Any, symbols: Floats, counts: Labelled) -> None:
    try:
        low, high = reference.support()
        usable = np.ndim(low) == 0 and low <= high and reference.pmf(0) >= 0
    except (AttributeError, TypeError):
        usable = False
    if not usable:
        raise ValueError(_NOT_ON_INTEGERS)
    log_q, seen = _log_pmf(reference, symbols), counts.values > 0
    excluded = np.flatnonzero(~np.isfinite(log_q) & seen)
    if excluded.size:
        if _may_underflow(reference, symbols[excluded[0]]):
            cause = "SciPy's logpmf underflows there"
            if not _has_known_shape(reference):
                cause = f"the reference gives it probability 0, or {cause}"
            raise ValueError(
                f"{counts.describe(excluded[0])} was seen, but {cause}, so its divergence is "
                "unknown; choose a reference that is wider or nearer to the counts"
            )
        hint = " (an array counts the integers from 0; a dict can start anywhere)"
        raise ValueError(
            f"{counts.describe(excluded[0])} was seen, but the reference gives it probability 0, "
            "so every divergence is infinite; choose a reference that covers it"
            + (hint if counts.symbols is None else "")
        )
    faint = np.flatnonzero(seen & (log_q < _LOG_FAINT))
    # Where SciPy has no formula for the logarithm, it takes that of the rounded probability.
    with np.errstate(divide="ignore", under="ignore"):
        rounded = faint[np.log(reference.pmf(symbols[faint])) == log_q[faint]]
    if rounded.size:
        raise ValueError(
            f"{counts.describe(rounded[0])} was seen, but SciPy's logpmf nearly underflows there, "
            "so it has too few digits; choose a reference that is wider or nearer to the counts"
        )


def _may_underflow(reference: Any, symbol: float) -> bool:
    """Whether a symbol of log-probability -inf is one that the reference should cover."""
    low, high = map(float, reference.support())
    if _listed_support(reference) is not None or not low <= symbol <= high:
        return False
    ends = np.array([end for end in (low, high) if math.isfinite(end)])
    # Parameters such as binom(5, 0) leave one certain value, at an end of the nominal support.
    return not (ends % 1).any() and not (_log_pmf(reference, ends) == 0).any()


def _listed_support(reference: Any) -> Any:
    """The integers of rv_discrete(values=...), before any shift; None for other references."""
    return getattr(getattr(reference, "dist", reference), "xk", None)


def _solve(symbols: Floats, counts: Floats, reference: Any) -> tuple[float, float]:
    """log s, and the weight of all the symbols that are not listed."""
    low, high = map(float, reference.support())
    listed_log_q = _log_pmf(reference, symbols)
    for window, complete in _windows(reference, low, high):
        window_log_q = _log_pmf(reference, window)
        unlisted = ~np.isin(window, symbols)
        log_q = np.concatenate([listed_log_q, window_log_q[unlisted]])
        if not np.isfinite(log_q.max()):
            raise ValueError(_NOT_ON_INTEGERS)
        padded = np.concatenate([counts, np.zeros(log_q.size - counts.size)])
        log_scale = _native.log_scale(padded, log_q)
        weights = _weights(padded, log_q, log_scale)
        inside = float(weights[counts.size :].sum())
        if complete:
            if abs(np.exp(window_log_q).sum() - 1) > PMF_SUM_TOLERANCE:
                raise ValueError(_NOT_ON_INTEGERS)
            return log_scale, inside
        missing = 1 - float(np.exp(log_q).sum())
        if missing < -PMF_SUM_TOLERANCE:
            raise ValueError(
                f"the reference's probabilities sum to at least {1 - missing:.9g}, not 1; "
                "normalise it, or give its values on a finite alphabet"
            )
        lump = _lump(reference, window, log_scale, max(missing, 0), float(weights.sum()))
        if lump is not None:
            return log_scale, inside + lump
    if not _has_known_shape(reference) and missing > _UNSEEABLE_MASS:
        raise ValueError(
            f"the reference has probability {missing:.3g} more than {_LARGEST_RADIUS:,} from its "
            "peak, or does not sum to 1, and another peak there would change the answer; use one "
            "of SciPy's own families, rv_discrete(values=...), or a finite alphabet"
        )
    raise ValueError(
        f"the answer depends on symbols more than {_LARGEST_RADIUS:,} from the reference's peak; "
        "choose a reference that is narrower or nearer to the counts, or a finite alphabet"
    )


def _lump(
    reference: Any, window: Floats, log_scale: float, missing: float, total: float
) -> float | None:
    """The weight of the probability `missing` from a window, or None if it must be wider."""
    trusted = _has_known_shape(reference) or missing <= _UNSEEABLE_MASS
    log_lump = log_scale + math.log(missing) if missing else -math.inf
    log_largest = log_scale + _log_largest_beyond(reference, window[0], window[-1])
    if log_largest > 0 or (log_lump > 0 and not trusted):
        return None
    log_magnification = log_scale - np.logaddexp(math.log(total), log_lump)
    if log_magnification <= math.log(_HARMLESS_MAGNIFICATION):
        return math.exp(log_lump)
    if trusted:
        # SciPy's poisson(1e8) sums to 1 only within 1e-7, so a light tail is better listed.
        log_rounding = math.log(np.finfo(float).eps / window.size)
        if log_largest < log_rounding:
            return 0.0
        reach = _TAIL_WIDTHS * window.size
        log_far = _log_largest_beyond(reference, window[0] - reach, window[-1] + reach)
        if log_scale + log_far < log_rounding:
            return None
    return math.exp(log_lump) if log_magnification <= math.log(_LARGEST_MAGNIFICATION) else None


def _has_known_shape(reference: Any) -> bool:
    """Each of SciPy's own families has one peak or is U-shaped."""
    from scipy import stats

    families = type(stats.poisson).__module__
    return bool(type(getattr(reference, "dist", reference)).__module__ == families)


def _log_largest_beyond(reference: Any, first: float, last: float) -> float:
    """A bound on log q outside a range that holds the peak, if the shape is known."""
    low, high = map(float, reference.support())
    # The support's ends are where a U-shaped pmf has its other peak.
    edges = np.array([first, low] * bool(first > low) + [last, high] * bool(last < high))
    return float(_log_pmf(reference, edges[np.isfinite(edges)]).max(initial=-np.inf))


def _windows(reference: Any, low: float, high: float) -> Iterator[tuple[Floats, bool]]:
    """Ever more integers to list, and whether they are all that the reference covers."""
    values = _listed_support(reference)
    if values is not None:
        yield np.unique(np.floor(values + (low - values[0]))), True
    elif high - low <= _LISTED_SUPPORT:
        yield np.arange(np.floor(low), high + 1), True
    else:
        peak, radius = _peak(reference, low, high), _FIRST_RADIUS
        while radius <= _LARGEST_RADIUS:
            window = np.arange(max(peak - radius, np.ceil(low)), min(peak + radius, high) + 1)
            yield window, window[0] - 1 < low and window[-1] + 1 > high
            radius *= 2


def _peak(reference: Any, low: float, high: float) -> float:
    """Climb to a peak, with strides of every size."""
    low, high = np.ceil(low), np.floor(high)
    start = peak = float(np.clip(0, low, high))
    # The mean is the last resort, since some families find it by summing their whole support.
    if not np.isfinite(_log_pmf(reference, np.array(start))):
        with np.errstate(all="ignore"):
            mean = float(reference.mean())
        peak = float(np.clip(round(mean), low, high)) if math.isfinite(mean) else start
    while True:
        # Some pmfs are slow far out, so no stride is much longer than the way from the start.
        strides = np.unique(np.geomspace(1, abs(peak - start) + _FIRST_RADIUS, 60).round())
        candidates = (peak + np.concatenate([[0], -strides, strides])).clip(low, high)
        best = float(candidates[np.nanargmax(_log_pmf(reference, candidates))])
        if best == peak:
            return peak
        peak = best
