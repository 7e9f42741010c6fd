"""q-values under a fitted prior of the wrong shape."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit

from confest import BetaPrior, PriorModel, exposure, rank
from confest._families.binomial import BINOMIAL
from confest._families.poisson import POISSON
from confest.ranking import _mixture

ROWS = 12_000
WORLDS = {
    "one beta": lambda rng: rng.beta(2, 198, ROWS),
    "outliers": lambda rng: rng.beta(50, 4950, ROWS) * np.where(rng.random(ROWS) < 0.05, 6, 1),
    "heavy tails": lambda rng: expit(-4 + 0.3 * rng.standard_t(3, ROWS)),
    "two kinds": lambda rng: rng.beta(50, 4950, ROWS) * np.where(rng.random(ROWS) < 0.1, 5, 1),
}


def table_of(world):
    rng = np.random.default_rng(0)
    rates, n = WORLDS[world](rng), (10 ** rng.uniform(1, 4, ROWS)).astype(int)
    return pd.DataFrame({"n": n, "x": rng.binomial(n, rates), "rate": rates})


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize(
    ("ranking", "prior"), [(rank, None), (rank, PriorModel()), (exposure.rank, None)]
)
def test_few_calls_are_wrong(world, ranking, prior):
    table = table_of(world)
    called = ranking(table, "n", "x", above=table.rate.mean(), prior=prior).query("q_value <= 0.05")
    assert len(called) > 300
    assert (called.rate < table.rate.mean()).mean() < 0.07


def test_little_is_lost_where_one_beta_is_right():
    table = table_of("one beta")
    mixed, plain = (
        rank(table, "n", "x", above=0.01, prior=prior)
        for prior in (None, BetaPrior.fit(table.n, table.x))
    )
    assert (mixed.q_value <= 0.05).sum() >= 0.95 * (plain.q_value <= 0.05).sum()
    assert mixed.score.equals(plain.score)


@pytest.mark.parametrize("family", [BINOMIAL, POISSON])
def test_the_tail_is_that_of_the_mixture(family):
    n, x = np.array([0.0, 7, 300, 5000]), np.array([0.0, 3, 2, 480])
    weights = np.random.default_rng(0).dirichlet(np.ones(_mixture._SHIFTS.size))
    joint = []
    for weight, shift, share in zip(weights, _mixture._SHIFTS, _mixture._VARIANCES, strict=True):
        a, b = family.moved((4.0, 50.0), shift, share)
        spread, before = (1 / a + 1 / b, 1 / 4 + 1 / 50) if family is BINOMIAL else (1 / a, 1 / 4)
        assert_allclose(
            [spread, a / b], [share * before, 4 / 50 * np.exp(shift * before**0.5)], 1e-13
        )
        if family is BINOMIAL:
            chance, above = stats.betabinom.pmf(x, n, a, b), stats.beta.sf(0.1, a + x, b + n - x)
        else:
            chance, above = (
                stats.nbinom.pmf(x, a, b / (b + n)),
                stats.gamma.sf(0.1 * (b + n), a + x),
            )
        joint.append([weight * chance * above, weight * chance])
    above, total = np.sum(joint, axis=0)
    assert_allclose(
        _mixture.tail(family, True, (n, x), (4.0, 50.0), 0.1, weights), above / total, 1e-9
    )
