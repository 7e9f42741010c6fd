"""The prior model for events in an exposure."""

import numpy as np
import pandas as pd
import pytest

import confest
from confest import exposure

COUNTS = {"exposure": "years", "events": "claims"}


def policies(rows=600, mean=0.1, seed=0):
    rng = np.random.default_rng(seed)
    area, z = rng.integers(rows // 20, size=rows), rng.normal(size=rows)
    centre = mean * np.exp(rng.normal(0, 0.5, rows // 20)[area] + 0.25 * z)
    rate, years = rng.gamma(1 / 0.36, 0.36 * centre), np.exp(rng.uniform(0, 5, rows))
    claims = rng.poisson(rate * years)
    return pd.DataFrame({"area": area, "z": z, "years": years, "claims": claims, "rate": rate})


def recipe():
    return confest.PriorModel(["area"], ["z"])


@pytest.mark.parametrize("mean", [0.01, 3])
def test_bounds_hold_as_they_do_for_rare_successes_and_beat_one_prior(mean):
    table = policies(10_000, mean)
    a, b = prior = recipe().fit(table, **COUNTS).fitted_priors
    low, high = exposure.interval(table.years, table.claims, 0.98, prior=prior)
    assert 0.005 < (table.rate < low).mean() < 0.015
    table["n"] = table.years * 1e6
    beta = recipe().fit(table, "n", "claims").fitted_priors
    limit = np.multiply(confest.interval(table.n, table.claims, 0.98, prior=beta), 1e6)
    np.testing.assert_allclose((low, high), limit, rtol=0.01)
    one = exposure.GammaPrior.fit(table.years, table.claims)
    ours, theirs = (
        np.abs((table.claims + shape) / (table.years + rate) - table.rate).mean()
        for shape, rate in ((a, b), one)
    )
    assert ours < theirs


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_the_unit_of_exposure_changes_nothing(unit):
    table = policies()
    a, b = recipe().fit(table, **COUNTS).fitted_priors
    scaled = recipe().fit(table.assign(years=table.years * unit), **COUNTS).fitted_priors
    np.testing.assert_allclose(scaled, (a, b * unit), rtol=1e-3)


def test_rank_takes_a_recipe_or_a_stored_model(tmp_path):
    table = policies()
    model = recipe().fit(table, **COUNTS)
    model.save(tmp_path / "model")
    loaded = confest.PriorModel.load(tmp_path / "model")
    expected = exposure.lower_bound(table.years, table.claims, prior=model.fitted_priors)
    for prior in recipe(), model, loaded:
        ranked = exposure.rank(table, **COUNTS, prior=prior)
        np.testing.assert_allclose(ranked.score.sort_index(), expected, rtol=1e-12)
    new = table[["area", "z"]]
    np.testing.assert_allclose(loaded.priors(new), model.priors(new), rtol=1e-12)


def test_a_model_is_for_one_kind_of_count():
    table = policies().assign(n=1000)
    with pytest.raises(ValueError, match="fitted to exposure and events"):
        confest.rank(table, "n", "claims", prior=recipe().fit(table, **COUNTS))
    with pytest.raises(ValueError, match="fitted to trials and successes"):
        exposure.rank(table, **COUNTS, prior=recipe().fit(table, "n", "claims"))


@pytest.mark.parametrize(
    ("counts", "error", "phrase"),
    [
        ({"events": "claims"}, TypeError, "together"),
        ({**COUNTS, "trials": "years"}, TypeError, "together"),
        ({"exposure": "claims", "events": "claims"}, ValueError, "given twice"),
        ({"exposure": "years", "events": "area"}, ValueError, "holds the events"),
        ({"exposure": "years", "events": "none"}, ValueError, "there are no events"),
        ({"exposure": "none", "events": "claims"}, ValueError, "need an exposure"),
    ],
)
def test_wrong_counts_are_refused(counts, error, phrase):
    with pytest.raises(error, match=phrase):
        recipe().fit(policies().assign(none=0), **counts)
