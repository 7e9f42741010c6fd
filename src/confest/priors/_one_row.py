"""One row's prior in plain Python, where NumPy's calls would cost more than the sums.

This is the twin of `Fitted.priors`, and a test holds the two together.
"""

import math
from bisect import bisect_left
from collections.abc import Hashable, Mapping, Sequence
from operator import mul, sub
from typing import Any

import numpy as np

from confest._frames.label_keys import fitted_places, keys_of
from confest._frames.labels import NO_ITEM, clean
from confest._frames.series import encode_column
from confest._inputs.numbers import as_float
from confest.priors._covariates import FARTHEST, LEAST_DRIFT, MOST_DRIFT, Curve
from confest.priors._design import Group, parts_of
from confest.priors._fitted import Fitted
from confest.priors._rows import shapes
from confest.priors._terms import CELL_BITS, Term


def prior_of(
    fitted: Fitted, row: Mapping[Any, Any], covariates: Sequence[str], counts: Mapping[str, str]
) -> tuple[float, float]:
    """`counts` names the row's own counts, if it has them."""
    places = [_group_place(row, group, keys) for group, keys in fitted.keys.items()]
    values = [_number(row, name) for name in covariates]
    if counts and (seen := fitted.seen.find([*places, *values, *_counts(row, counts)])):
        return seen
    log_odds, variance = np.array(_log_odds_and_variance(fitted, places, values))[:, None]
    a, b = shapes(fitted.family, log_odds, variance, fitted.least_rate)
    return a.item(), b.item()


def _group_place(row: Mapping[Any, Any], group: Group, known: Mapping[Hashable, int]) -> int:
    parts = keys_of([_label(row[name], name) for name in parts_of(group)])
    key = tuple(parts) if len(parts) > 1 else parts[0]
    place = known.get(key)
    return fitted_places([key], known, group).item() if place is None else place


def _label(value: Any, name: str) -> Hashable:
    if isinstance(value, np.datetime64):  # whose spelling depends on its unit
        return encode_column(np.array([value]), "")[1][0]
    if type(value).__hash__ is None:
        raise TypeError(
            f"column {name!r} holds a {type(value).__name__}; a dict is one row, so give one "
            "label, or give a table"
        )
    return clean(value)


def _number(row: Mapping[Any, Any], name: str) -> float:
    value = as_float(row[name], f"column {name!r}")
    if math.isinf(value):
        raise ValueError(f"column {name!r} is {value}; make such values finite or missing")
    return value


def _counts(row: Mapping[Any, Any], counts: Mapping[str, str]) -> tuple[float, float]:
    """As a table's are read, with 0 of 0 for a missing pair."""
    given = {role: _number(row, name) for role, name in counts.items()}
    x = given.pop("events" if "events" in given else "successes")
    n = x + given["failures"] if "failures" in given else next(iter(given.values()), 1.0)
    return (0.0, 0.0) if math.isnan(n + x) else (n, x)


def _log_odds_and_variance(
    fitted: Fitted, places: Sequence[int], covariates: Sequence[float]
) -> tuple[float, float]:
    estimates = fitted.estimates
    coefficients, spreads = estimates.coefficients.tolist(), estimates.spreads.tolist()
    regressors, variance = _regressors(fitted.curves, coefficients, covariates)
    places = [*places, *(_place(term, places, covariates) for term in fitted.terms)]
    log_odds = sum(map(mul, coefficients, regressors))
    fixed = _quadratic(estimates.covariance.tolist(), regressors)
    variance += fixed + spreads[-1]
    for chain, covariance in zip(estimates.chains, estimates.chain_covariances, strict=True):
        finest = None
        for column in chain:
            if places[column] == NO_ITEM:
                variance += spreads[column]
            else:
                finest = column
                log_odds += estimates.levels[column].effects.item(places[column])
        own, left = 0.0, regressors
        if finest is not None:
            level, place = estimates.levels[finest], places[finest]
            own = level.variances.item(place)
            left = list(map(sub, regressors, level.absorbed[:, place].tolist()))
        variance += max(own + _quadratic(covariance.tolist(), left) - fixed, 0)
    return log_odds, variance


def _regressors(
    curves: Sequence[Curve], coefficients: Sequence[float], covariates: Sequence[float]
) -> tuple[list[float], float]:
    """The regressors, and the variance that missing and outlying covariates add."""
    slopes, bends = [], []
    missing = drift = farthest = 0.0
    for curve, value, slope in zip(curves, covariates, coefficients[1:], strict=False):
        score = 0.0
        if math.isnan(value):
            missing += slope**2
            if curve.knots.size:
                bends.append(0.0)
                missing += coefficients[len(curves) + len(bends)] ** 2
        else:
            if curve.scale:
                score = _clip(value, *curve.clamp) / curve.scale - curve.centre / curve.scale
            if curve.knots.size:
                bends.append(float(np.interp(score, curve.knots, curve.bends)))
            if beyond := value - _clip(value, *curve.reach):
                excess = beyond / curve.scale if curve.scale else beyond * math.inf
                excess = _clip(excess, -FARTHEST, FARTHEST)
                drift, farthest = drift + slope * excess, max(farthest, abs(excess))
        slopes.append(_clip(score, -FARTHEST, FARTHEST))
    outlying = min(drift**2 + (LEAST_DRIFT * farthest) ** 2, MOST_DRIFT)
    return [1.0, *slopes, *bends], missing + outlying


def _place(term: Term, places: Sequence[int], covariates: Sequence[float]) -> int:
    cell = 0
    for column, edges in term.factors:
        if edges is None:
            code = places[column]
        elif math.isnan(covariates[column]):
            code = len(edges) + 1
        else:
            code = bisect_left(edges.data, covariates[column])
        cell = cell << CELL_BITS | code
    found = bisect_left(term.cells.data, cell, hi=len(term.cells) - 1)
    return found if term.cells.item(found) == cell else NO_ITEM


def _quadratic(matrix: Sequence[Sequence[float]], vector: Sequence[float]) -> float:
    total: float = sum(map(mul, vector, [sum(map(mul, row, vector)) for row in matrix]))
    return total


def _clip(value: float, low: float, high: float) -> float:
    return low if value < low else min(value, high)
