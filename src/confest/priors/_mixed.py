"""Fitting the beta-binomial mixed model, by penalised quasi-likelihood.

A sweep weighs the rows, solves each chain of nested columns in turn with the others held still,
and takes a scoring step for every spread. "Spread" here is a variance on the logit scale.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from confest._families.family import Family
from confest._families.poisson import POISSON
from confest._inputs.numbers import Floats
from confest.priors import _rows
from confest.priors._design import Grouping, Indices
from confest.priors._fixed_point import fixed_point
from confest.priors._nesting import (
    Chain,
    Level,
    Solution,
    chains_of,
    combination,
    gather,
    path_sums,
    quadratic,
    solve,
)
from confest.priors._seen import Cells

_CHUNK = 16_000  # rows whose temporaries stay in cache, and under malloc's 128 KiB
# A normal prior on each standardised coefficient keeps collinear and separating covariates finite.
_COEFFICIENT_PRECISION = 1 / 5**2
_ROUNDING = 1e-13  # of the information, which must stay positive when groups explain nearly all
_FIRST_SPREAD = 0.2
_LOG_GROUP_SPREADS = math.log(1e-8), math.log(1e2)
_LOG_ROW_SPREADS = math.log(1e-8), math.log(1e4)
_LONGEST_STEP = 1.5
_SETTLED = 1e-3
_MOST_ROUNDS = 6
_ROWS_WORTH_A_GROUP = 32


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
    groupings = [Grouping(codes.take(order), keys) for codes, keys in groupings]
    sweeps = _Sweeps(
        family, n.take(order), x.take(order), regressors.take(order, axis=1), groupings
    )
    state = sweeps.start if start is None else sweeps.resumed(start)
    if not fixed_point(sweeps.advance, state, sweeps.importance, report) < _SETTLED:
        raise ValueError(
            "the prior model's fit does not settle on this table; leave out a group column or "
            "a covariate, starting with any that separates the successes from the failures"
        )
    places = np.empty_like(order)
    places[order] = np.arange(len(n))
    of_cells = sweeps.without_cells(Cells(cells.codes[order], places[cells.rows]))
    log_odds, doubt = map(np.append, (sweeps.log_odds[places], sweeps.doubt[places]), of_cells)
    scores, weights = sweeps.scores[places], sweeps.weights[places]
    errors = np.sqrt(2 / (sweeps.curvatures + 1))
    return Fit(sweeps.estimates, log_odds, doubt, scores, weights, errors)


def _by_finest_group(groupings: Sequence[Grouping], rows: int) -> Indices:
    """An order of the rows in which a sweep reads the largest arrays from end to end."""
    if not groupings:
        return np.arange(rows)
    finest = max(groupings, key=lambda grouping: len(grouping.keys))
    return np.sort(finest.codes * rows + np.arange(rows)) % rows  # a stable argsort, but faster


class _Sweeps:
    """The map whose fixed point is the fit: of coefficients, log spreads and effects."""

    estimates: Estimates

    def __init__(
        self,
        family: Family,
        n: Floats,
        x: Floats,
        regressors: Floats,
        groupings: Sequence[Grouping],
    ) -> None:
        self._n, self._x, self._regressors = n, x, regressors
        self._family, self.curvatures = family, np.zeros(len(groupings) + 1)
        self._chains = chains_of(groupings)
        sizes = [len(grouping.keys) for grouping in groupings]
        self._ends = np.cumsum([len(regressors), len(sizes) + 1, *sizes])
        self.scores, self.weights, self.log_odds, self.doubt = (np.empty(len(n)) for _ in "1234")
        self.importance = np.concatenate(
            [np.ones(self._ends[1]), *(np.full(size, size**-0.5) for size in sizes)]
        )
        self.start = np.zeros(self._ends[-1])
        against = n if family.name == POISSON.name else n - x
        self.start[0] = math.log(x.sum()) - math.log(against.sum())
        self.start[self._ends[0] : self._ends[1]] = math.log(_FIRST_SPREAD)

    def resumed(self, earlier: Estimates) -> Floats:
        state = self.start.copy()
        coefficients, log_spreads, *effects = np.split(state, self._ends[:-1])
        coefficients[:] = earlier.coefficients
        log_spreads[[*range(len(earlier.levels)), -1]] = np.log(earlier.spreads)
        for effect, level in zip(effects, earlier.levels, strict=False):
            effect[:] = level.effects
        return state

    def advance(self, state: Floats) -> Floats:
        state = state.copy()
        coefficients, log_spreads, *effects = np.split(state, self._ends[:-1])
        information = self._weigh(coefficients, effects, math.exp(log_spreads[-1]))
        covariance = np.asarray(np.linalg.inv(information), np.float64)
        if not self._chains:
            step = _limited(covariance @ self._gradient(coefficients))
            coefficients += step
            self._move(combination(step, self._regressors))
        solutions = [
            self._solve(chain, information, coefficients, log_spreads, effects)
            for chain in self._chains
        ]
        levels = {
            column: level
            for chain, solution in zip(self._chains, solutions, strict=True)
            for column, level in zip(chain.columns, solution.levels, strict=True)
        }
        self.estimates = Estimates(
            coefficients.copy(),
            covariance,
            [chain.columns for chain in self._chains],
            [solution.covariance for solution in solutions],
            [levels[at]._replace(effects=effect.copy()) for at, effect in enumerate(effects)],
            np.exp(log_spreads),
        )
        slope, curvature = self._leave_out(math.exp(log_spreads[-1]))
        self.curvatures[-1] = curvature
        log_spreads[-1] = _stepped(log_spreads[-1], slope, curvature, _LOG_ROW_SPREADS)
        return state

    def without_cells(self, cells: Cells) -> tuple[Floats, Floats]:
        """A cell's rows share their terms, so they leave as one row with their sums would."""
        rows = cells.rows
        whole = self.log_odds[rows] + self.scores[rows] * self.doubt[rows]
        doubt = self._doubt_without(rows, cells.totals(self.weights))
        return whole - cells.totals(self.scores) * doubt, doubt

    def _chunks(self) -> Iterator[slice]:
        return (slice(start, start + _CHUNK) for start in range(0, len(self._n), _CHUNK))

    def _weigh(self, coefficients: Floats, effects: list[Floats], spread: float) -> Floats:
        """Set each row's log-odds, score and weight, and give the coefficients' information."""
        paths = [path_sums(chain, effects) for chain in self._chains]
        information = np.diag(np.full(len(coefficients), _COEFFICIENT_PRECISION))
        for rows in self._chunks():
            regressors = self._regressors[:, rows]
            log_odds = combination(coefficients, regressors)
            for chain, path in zip(self._chains, paths, strict=True):
                log_odds += gather(path, chain.codes[rows])
            scores, weights = _rows.score_and_weight(
                self._family, self._n[rows], self._x[rows], log_odds, spread
            )
            self.log_odds[rows], self.scores[rows], self.weights[rows] = log_odds, scores, weights
            information += np.einsum("ir,jr->ij", regressors * weights, regressors)
        information += _ROUNDING * np.diag(np.diag(information))
        return information

    def _gradient(self, coefficients: Floats) -> Floats:
        pull = _COEFFICIENT_PRECISION * (coefficients - self.start[: len(coefficients)])
        gradient: Floats = np.einsum("ir,r->i", self._regressors, self.scores) - pull
        return gradient

    def _move(self, change: Floats, rows: slice = slice(None)) -> None:
        self.log_odds[rows] += change
        self.scores[rows] -= self.weights[rows] * change

    def _solve(
        self,
        chain: Chain,
        information: Floats,
        coefficients: Floats,
        log_spreads: Floats,
        effects: list[Floats],
    ) -> Solution:
        """Update the coefficients, and one chain's spreads and effects, in place."""
        before = path_sums(chain, effects)
        sums = np.zeros((len(coefficients) + 1, len(before)))
        for rows in self._chunks():
            weighted = self._regressors[:, rows] * self.weights[rows]
            for total, values in zip(sums, (*weighted, self.scores[rows]), strict=True):
                np.add.at(total, chain.codes[rows], values)
        sums[-1] += sums[0] * before
        gradient = self._gradient(coefficients) + np.einsum("ig,g->i", sums[:-1], before)

        solution = solve(chain, np.exp(log_spreads[chain.columns]), sums, information, gradient)
        # One at a time: columns that explain the same thing would overshoot together.
        # Where groups are few, more rounds cost little and save passes over the rows.
        rounds = min(1 + len(self._n) // (_ROWS_WORTH_A_GROUP * (len(before) + 256)), _MOST_ROUNDS)
        for depth, column in list(enumerate(chain.columns))[::-1] * rounds:
            freedom = solution.freedom[depth]
            squares = np.square(solution.levels[depth].effects).sum()
            slope = squares / math.exp(log_spreads[column]) - freedom.sum()
            self.curvatures[column] = curvature = np.square(freedom).sum()
            log_spreads[column] = _stepped(
                log_spreads[column], slope, curvature, _LOG_GROUP_SPREADS
            )
            solution = solve(chain, np.exp(log_spreads[chain.columns]), sums, information, gradient)

        step = _limited(solution.step)
        coefficients += step
        for column, level in zip(chain.columns, solution.levels, strict=True):
            effects[column] += _limited(level.effects - effects[column])
        change = path_sums(chain, effects) - before
        for rows in self._chunks():
            fixed = combination(step, self._regressors[:, rows])
            self._move(fixed + gather(change, chain.codes[rows]), rows)
        return solution

    def _leave_out(self, spread: float) -> tuple[float, float]:
        """Take each row's counts out of its log-odds, and judge the rows' spread by the rest."""
        slope = curvature = 0.0
        for rows in self._chunks():
            self.doubt[rows] = doubt = self._doubt_without(rows, self.weights[rows])
            self.log_odds[rows] -= self.scores[rows] * doubt
            found = _rows.spread_slope(
                self._family, self._n[rows], self._x[rows], self.log_odds[rows], doubt, spread
            )
            slope, curvature = slope + found[0], curvature + found[1]
        return slope, curvature

    def _doubt_without(self, rows: slice | Indices, weights: Floats) -> Floats:
        """The variance of these rows' log-odds, once so much weight is taken from each."""
        estimates, regressors = self.estimates, self._regressors[:, rows]
        fixed = _without_row(quadratic(estimates.covariance, regressors), weights)
        doubt = fixed.copy()
        for chain, covariance in zip(self._chains, estimates.chain_covariances, strict=True):
            codes, finest = chain.codes[rows], estimates.levels[chain.columns[-1]]
            left = regressors - gather(finest.absorbed, codes)
            variance = gather(finest.variances, codes) + quadratic(covariance, left)
            doubt += np.maximum(_without_row(variance, weights) - fixed, 0)
        return doubt


def _without_row(variance: Floats, weights: Floats) -> Floats:
    return variance / np.maximum(1 - weights * variance, _ROUNDING)


def _limited(step: Floats) -> Floats:
    """Scoring overshoots by far where a rate is many times its estimate."""
    return np.clip(step, -_LONGEST_STEP, _LONGEST_STEP)


def _stepped(
    log_spread: float, slope: float, curvature: float, limits: tuple[float, float]
) -> float:
    """A scoring step, given twice the likelihood's slope and curvature.

    The penalty log(s / (1 + s²)) on the standard deviation s keeps it from 0 where the data shows
    no spread, and makes it 1 where the data can show nothing.
    """
    slope -= math.tanh(log_spread / 2)
    step = _LONGEST_STEP * math.tanh(slope / (curvature + 1) / _LONGEST_STEP)
    return min(max(log_spread + step, limits[0]), limits[1])
