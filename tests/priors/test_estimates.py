"""The prior model against known rates, refits and dense algebra."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from confest import lower_bound, upper_bound
from tests.priors.tables import SLOPE, SPREADS, fitted, log_odds, simulated, variance


@pytest.mark.parametrize("setting", [(0.01, 10, 3000), (0.6, 1, 30), (1e-6, 1e5, 1e7)])
def test_a_99_percent_bound_holds_about_that_often(setting):
    table = simulated(50_000, *setting)
    prior = fitted(table).fitted_priors
    assert 0.985 <= (lower_bound(table.n, table.x, prior=prior) <= table.rate).mean() <= 0.996
    assert 0.985 <= (upper_bound(table.n, table.x, prior=prior) >= table.rate).mean() <= 0.996


def test_bounds_hold_for_rows_that_were_not_fitted():
    table = simulated(40_000)
    new = table[20_000:]
    prior = fitted(table[:20_000]).priors(new)
    assert 0.985 <= (lower_bound(new.n, new.x, prior=prior) <= new.rate).mean() <= 0.996


def test_the_truth_is_recovered():
    found = fitted(simulated(20_000)).summary().set_index("term")
    assert abs(found.estimate["z"] - SLOPE) < 3 * found.standard_error["z"]
    # Three standard errors of a spread, from 30, 4,000, 40 and 20,000 draws seen through noise.
    for term, margin in {"parent": 0.12, "group": 0.03, "crossed": 0.1, "rows": 0.02}.items():
        assert found.estimate[term] == pytest.approx(SPREADS[term], abs=margin)


def test_a_prior_is_that_of_a_refit_without_the_row():
    table = simulated(1000)
    model = fitted(table)
    rows = range(0, 1000, 50)
    refits = np.hstack([fitted(table.drop(row)).priors(table.loc[[row]]) for row in rows])
    own = np.array(model.fitted_priors)[:, rows]
    twice = model.priors(table.loc[rows].drop(columns="x"))
    gap = np.abs(log_odds(own) - log_odds(refits)).mean()
    assert gap < np.abs(log_odds(twice) - log_odds(refits)).mean() / 4
    assert_allclose(variance(own), variance(refits), rtol=0.1)


def test_an_unseen_group_gets_a_wider_prior_from_its_parent():
    table = simulated(2000)
    model = fitted(table)
    known, new, orphan = (
        model.priors(table.drop(columns="x").assign(z=0, crossed=0, **unseen))
        for unseen in ({}, {"group": -1}, {"group": -1, "parent": -1})
    )
    assert variance(known).mean() < variance(new).mean() < variance(orphan).mean()
    assert len(set(log_odds(new))) == 30
    assert len(set(log_odds(orphan))) == 1


def test_the_order_of_rows_and_columns_and_a_covariates_units_do_not_matter():
    table = simulated(1000)
    other = table[::-1].assign(z=table.z * 1e9 + 1e12)
    found = np.array(fitted(other, ["crossed", "group", "parent"]).fitted_priors)
    assert_allclose(found[:, ::-1], fitted(table).fitted_priors, rtol=1e-10)
