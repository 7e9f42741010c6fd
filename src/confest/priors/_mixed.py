"""Fitting the beta-binomial or gamma-Poisson mixed model, by penalised quasi-likelihood.

The fit is the fixed point of the sweep in _sweep.h. "Spread" here is a variance of log-odds.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from confest._families.family import Family
from confest._families.poisson import POISSON
from confest._inputs.numbers import Floats
from confest.priors._design import Grouping, Indices
from confest.priors._fixed_point import fixed_point
from confest.priors._native import Sweep
from confest.priors._nesting import Level, chains_of, links_of, share
from confest.priors._seen import Cells

_FIRST_SPREAD = 0.2
_FIRST_ADDED_SPREAD = 0.01  # of a column that joins an earlier fit


class Estimates(NamedTuple):
    """All that a fit knows. Coefficients are for standardised covariates, the intercept first."""

    coefficients: Floats
    covariance: Floats  # of the coefficients, if the effects were known
    chains: list[list[int]]
    chain_covariances: list[Floats]  # the same, if the other chains' effects were known
    levels: list[Level]  # one for each group column
    spreads: Floats  # of each group column, and last of the rows


class Fit(NamedTuple):
    """For exposures, log rates stand in place of log-odds."""

    estimates: Estimates
    log_odds: Floats  # of each row, then each cell, without its own counts
    doubt: Floats  # the variance of those
    scores: Floats  # the slope of each row's quasi-likelihood in its fitted log-odds
    weights: Floats  # and its curvature
    log_spread_errors: Floats  # the standard errors of log(estimates.spreads)


def fit(
    family: Family,
    n: Floats,
    x: Floats,
    regressors: Floats,
    groupings: Sequence[Grouping],
    cells: Cells,
    report: Callable[[float], object],
    start: Estimates | None = None,
) -> Fit:
    """`start` is an earlier fit, to the same regressors and the first of these group columns."""
    order = _by_finest_group(groupings, len(n))
    sizes = [len(grouping.keys) for grouping in groupings]
    columns = [each.codes.astype(np.int32).take(order) for each in groupings]
    chains = chains_of(columns, sizes)
    links = links_of(columns, sizes, chains)
    del columns
    ends = np.cumsum([len(regressors), len(sizes) + 1, *sizes])
    state, importance = np.zeros(ends[-1]), np.ones(ends[-1])
    coefficients, log_spreads, *effects = np.split(state, ends[:-1])
    for part in np.split(importance, ends[:-1])[2:]:
        part /= math.sqrt(len(part))
    exposures = family.name == POISSON.name
    coefficients[0] = math.log(x.sum()) - math.log((n if exposures else n - x).sum())
    log_spreads[:] = math.log(_FIRST_SPREAD)
    sweep = Sweep(
        n.take(order),
        x.take(order),
        regressors.take(order, axis=1),
        chains,
        coefficients,
        log_spreads,
        effects,
        exposures=exposures,
    )
    if start is not None:
        coefficients[:] = start.coefficients
        log_spreads[:] = math.log(_FIRST_ADDED_SPREAD)
        log_spreads[[*range(len(start.levels)), -1]] = np.log(start.spreads)
        for effect, level in zip(effects, start.levels, strict=False):
            effect[:] = level.effects

    def advance() -> None:
        spreads = np.exp(log_spreads)
        for link in links:
            share(link, effects, spreads)
        sweep.run()

    if not fixed_point(advance, state, importance, report):
        raise ValueError(
            "the prior model's fit does not settle on this table; leave out a group column or "
            "a covariate, starting with any that separates the successes from the failures"
        )
    estimates = Estimates(
        coefficients,
        sweep.covariance,
        [chain.columns for chain in chains],
        sweep.chain_covariances,
        list(map(Level, effects, sweep.variances, sweep.absorbed)),
        np.exp(log_spreads),
    )
    places = np.empty_like(order)
    places[order] = np.arange(len(n))
    found = [each.take(places) for each in (sweep.log_odds, sweep.doubt)]
    if cells.rows.size:
        of_cells = _without_cells(sweep, Cells(cells.codes[order], places[cells.rows]))
        found = list(map(np.append, found, of_cells))
    log_odds, doubt = found
    scores, weights = sweep.scores.take(places), sweep.weights.take(places)
    return Fit(estimates, log_odds, doubt, scores, weights, np.sqrt(2 / (sweep.curvatures + 1)))


def _by_finest_group(groupings: Sequence[Grouping], rows: int) -> Indices:
    """An order of the rows in which a sweep reads the largest arrays from end to end."""
    if not groupings:
        return np.arange(rows)
    finest, bits = max(groupings, key=lambda grouping: len(grouping.keys)), rows.bit_length()
    keys = finest.codes.astype(np.intp)  # for a stable argsort, but faster
    keys <<= bits
    keys |= np.arange(rows)
    keys.sort()
    keys &= (1 << bits) - 1
    return keys


def _without_cells(sweep: Sweep, cells: Cells) -> tuple[Floats, Floats]:
    """A cell's rows share their terms, so they leave as one row with their sums would."""
    rows, weights = cells.rows, np.zeros_like(sweep.weights)
    weights[rows] = cells.totals(sweep.weights)
    whole = sweep.log_odds[rows] + sweep.scores[rows] * sweep.doubt[rows]
    doubt = sweep.doubt_without(weights)[rows]
    return whole - cells.totals(sweep.scores) * doubt, doubt
