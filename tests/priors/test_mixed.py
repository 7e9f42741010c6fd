"""The mixed model's fit, against dense algebra and SciPy's likelihoods."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit

from confest._families.binomial import BINOMIAL
from confest._families.poisson import POISSON
from confest.priors import _mixed, _rows
from confest.priors._design import Grouping
from confest.priors._seen import Cells


def drawn(family, rows=700, seed=0):
    """Counts, regressors, and three nested columns. The rows' spread is 0.5."""
    rng = np.random.default_rng(seed)
    fine, z = rng.integers(24, size=rows), rng.normal(size=rows)
    log_odds = -2 + 0.3 * z + rng.normal(0, 0.5, 24)[fine]
    n = rng.integers(2, 40, rows)
    a, b = _rows.shapes(family, log_odds, np.full(rows, 0.5), 0)
    x = rng.poisson(n * rng.gamma(a) / b) if family is POISSON else rng.binomial(n, rng.beta(a, b))
    return n * 1.0, x * 1.0, np.array([np.ones(len(n)), z]), [fine // 8, fine // 2, fine]


def fit(family, n, x, regressors, columns, report=lambda share: None, **options):
    groupings = [Grouping(codes, list(range(codes.max() + 1))) for codes in columns]
    cells = Cells(np.zeros(len(n), np.intp), np.empty(0, np.intp))
    return _mixed.fit(family, n, x, regressors, groupings, cells, report, **options)


@pytest.mark.parametrize("family", [BINOMIAL, POISSON])
def test_a_chain_is_solved_as_dense_algebra_solves_it(family):
    n, x, regressors, columns = drawn(family)
    found = fit(family, n, x, regressors, columns)
    estimates, sizes = found.estimates, [2, 3, 12, 24]
    design = np.vstack([regressors, *(np.eye(codes.max() + 1)[:, codes] for codes in columns)])
    penalty = 1 / np.repeat([25, *estimates.spreads[:-1]], sizes)
    covariance = np.linalg.inv(design * found.weights @ design.T + np.diag(penalty))
    terms = np.concatenate([estimates.coefficients, *(level.effects for level in estimates.levels)])
    assert_allclose((design @ found.scores)[1:], (penalty * terms)[1:], atol=1e-8)
    variances = np.einsum("ir,ij,jr->r", design, covariance, design)
    assert_allclose(found.doubt, variances / (1 - found.weights * variances), rtol=1e-9)
    assert_allclose(found.log_odds, terms @ design - found.scores * found.doubt, atol=1e-11)

    freedom = np.split(1 - np.diag(covariance) * penalty, np.cumsum(sizes))[1:-1]
    for level, spread, free in zip(estimates.levels, estimates.spreads, freedom, strict=False):
        slope = level.effects @ level.effects / spread - free.sum()
        assert slope == pytest.approx((spread - 1) / (spread + 1), abs=0.01)


@pytest.mark.parametrize("family", [BINOMIAL, POISSON])
def test_the_rows_spread_is_where_the_penalised_likelihood_is_level(family):
    n, x, regressors, columns = drawn(family)
    found = fit(family, n, x, regressors, columns)

    def penalised(spread):
        a, b = _rows.shapes(family, found.log_odds, found.doubt + spread, 0)
        counts = stats.nbinom(a, b / (b + n)) if family is POISSON else stats.betabinom(n, a, b)
        likelihood = counts.logpmf(x).sum()
        return likelihood + np.log(np.sqrt(spread) / (1 + spread))

    below, at, above = map(penalised, found.estimates.spreads[-1] * np.exp([-0.005, 0, 0.005]))
    assert below < at > above


@pytest.mark.parametrize("family", [BINOMIAL, POISSON])
def test_the_truth_is_recovered(family):
    n, x, regressors, columns = drawn(family, 40_000)
    estimates = fit(family, n, x, regressors, columns).estimates
    assert estimates.coefficients[1] == pytest.approx(0.3, abs=0.02)
    assert estimates.spreads[-1] == pytest.approx(0.5, abs=0.04)


def test_scores_and_weights_are_the_quasi_likelihoods():
    n, x, regressors, columns = drawn(BINOMIAL)
    found = fit(BINOMIAL, n, x, regressors, columns)
    rate = expit(found.log_odds + found.scores * found.doubt)
    variance = rate * (1 - rate)
    inflation = 1 + (n - 1) / (1 + 1 / (found.estimates.spreads[-1] * variance))
    assert_allclose(found.scores, (x - n * rate) / inflation, atol=2e-3)
    assert_allclose(found.weights, n * variance / inflation, rtol=2e-3)


def test_a_warm_start_ends_where_a_cold_one_does():
    n, x, regressors, columns = drawn(BINOMIAL)
    more = [*columns, np.arange(len(n)) % 7]
    start = fit(BINOMIAL, n, x, regressors, columns).estimates
    warm, cold = (fit(BINOMIAL, n, x, regressors, more, start=each) for each in (start, None))
    assert_allclose(warm.log_odds, cold.log_odds, atol=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_pairs_of_crossed_columns_settle_in_few_sweeps_under_ample_counts(seed):
    rng = np.random.default_rng(seed)
    a, b, c = rng.integers(6, size=(3, 800))
    columns = [a, b, c, a * 6 + b, b * 6 + c, c * 6 + a]
    log_odds = sum(rng.normal(0, 0.3, 36)[codes] for codes in columns)
    n, sweeps = np.full(800, 10_000), []
    x = rng.binomial(n, expit(log_odds))
    fit(BINOMIAL, n * 1.0, x * 1.0, np.ones((1, 800)), columns, sweeps.append)
    assert len(sweeps) < 50
