"""Skewed, outlying, rare and nonlinear covariates don't fool the prior model."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from confest import PriorModel, lower_bound, upper_bound

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

# How the covariate is drawn, and its effect on the log-odds.
KINDS = {
    "linear": (lambda rng, rows: rng.normal(size=rows), lambda z: 0.4 * z),
    "skewed": (lambda rng, rows: rng.lognormal(3, 1.2, rows), lambda z: 0.4 * (np.log(z) - 3)),
    "outlying": (lambda rng, rows: rng.standard_cauchy(rows), lambda z: 0.8 * np.tanh(z)),
    "rare flag": (lambda rng, rows: 1.0 * (rng.random(rows) < 0.005), lambda z: z),
    "mostly zero": (
        lambda rng, rows: rng.lognormal(0, 2, rows) * (rng.random(rows) < 0.05),
        lambda z: 0.7 * (z > 0),
    ),
    "hump": (lambda rng, rows: rng.normal(size=rows), lambda z: 1.5 * np.exp(-z * z) - 1),
    "step": (lambda rng, rows: rng.uniform(size=rows), lambda z: 1.0 * (z > 0.3) - 0.5),
}


def drawn(kind, seed, rows=1000):
    rng = np.random.default_rng(seed)
    draw, effect = KINDS[kind]
    z = draw(rng, rows)
    mean = expit(-3 + effect(z))
    rate = rng.beta(1 / (0.3**2 * (1 - mean)), 1 / (0.3**2 * mean))
    n = np.exp(rng.uniform(0, np.log(1000), rows)).astype(int)
    return pd.DataFrame({"z": z, "n": n, "x": rng.binomial(n, rate), "rate": rate, "mean": mean})


def fitted(table):
    return PriorModel(covariates=["z"]).fit(table, "n", "x")


def lower(model, table):
    return np.asarray(lower_bound(table.n, table.x, prior=model.priors(table)))


@pytest.mark.parametrize("rows", [30, 1000])
@pytest.mark.parametrize("kind", KINDS)
def test_no_bound_rests_on_extrapolation(kind, rows):
    for seed, (n, z) in enumerate([(1, 1e3), (2, 1e9), (0, 1e300), (1, -1e4)]):
        table = drawn(kind, seed, rows)
        odd = pd.DataFrame({"z": [z], "n": n, "x": n})
        for model in fitted(table), fitted(pd.concat([table, odd])):
            assert lower(model, odd)[0] < table.rate.max()


@pytest.mark.parametrize("rows", [30, 1000])
@pytest.mark.parametrize("kind", KINDS)
def test_ample_counts_overrule_the_prior(kind, rows):
    table = drawn(kind, 0, rows)
    for z, rate in (1e4, 0.005), (-1e4, 0.6), (table.z.median(), 0.3), (table.z.max(), 0.01):
        odd = pd.DataFrame({"z": [z], "n": 100_000, "x": 100_000 * rate})
        for model in fitted(table), fitted(pd.concat([table, odd])):
            for bound in lower_bound, upper_bound:
                found = bound(odd.n, odd.x, prior=model.priors(odd))
                assert found[0] == pytest.approx(rate, rel=0.12)  # 0.005's own margin is 10%


@pytest.mark.parametrize("kind", KINDS)
def test_the_top_rows_bounds_hold(kind):
    held = []
    for seed in range(10):
        table = drawn(kind, seed, 2000)
        model = fitted(table[:1000])
        for rows in table[:1000], table[1000:]:
            bounds = lower(model, rows)
            held.append((bounds <= rows.rate.to_numpy())[np.argsort(-bounds)[:20]])
    assert np.mean(held[::2]) >= 0.95
    assert np.mean(held[1::2]) >= 0.95


@pytest.mark.parametrize("kind", KINDS)
def test_the_shape_is_found(kind):
    missed = []
    for seed in range(4):
        table = drawn(kind, seed, 5000)
        a, b = fitted(table).fitted_priors
        missed.append(np.mean((a / (a + b) - table["mean"]) ** 2) / table["mean"].var())
    assert np.mean(missed) < 0.1


@pytest.mark.parametrize(("ample", "sparse"), [(300, 25), (30, 8), (8, 3), (30, 60)])
def test_many_far_rows_of_one_trial_do_not_license_a_slope(ample, sparse):
    held = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        z = np.append(rng.normal(50, 5, ample), rng.uniform(60, 900, sparse))
        rate = expit(0.08 * z.clip(max=62) - 7 + rng.normal(0, 0.1, len(z)))
        n = np.repeat([10_000, 1], [ample, sparse])
        table = pd.DataFrame({"z": z, "n": n, "x": rng.binomial(n, rate)})
        held.append((lower(fitted(table), table) <= rate)[ample:])
    assert np.mean(held) >= 0.99


def test_a_flag_on_one_row():
    x = np.random.default_rng(0).integers(30, 71, 300)
    table = pd.DataFrame({"z": [0] * 300 + [1], "n": [1000] * 300 + [1], "x": [*x, 1]})
    assert lower(fitted(table), table)[-1] < 0.1


@pytest.mark.parametrize("n", [0, 1])
def test_a_far_price_among_five(n):
    table = pd.DataFrame(
        {"z": [10, 20, 30, 40, 900], "n": [1000] * 4 + [n], "x": [30, 50, 60, 80, n]}
    )
    assert lower(fitted(table), table)[-1] < 0.1


def test_a_far_row_overrules_rows_that_have_no_spread():
    z = np.random.default_rng(0).normal(50, 5, 2000)
    table = pd.DataFrame({"z": z, "n": 1e5, "x": 1e5 * expit(0.02 * z - 2)})
    far = pd.DataFrame({"z": [999], "n": 100_000, "x": 5000})
    assert_allclose(lower(fitted(table), far), 0.05, rtol=0.05)


def test_missing_values_get_a_bin_where_they_differ():
    table = drawn("step", 0)
    table["z"] = table.z.where(table.z > 0.3)
    a, b = fitted(table).priors({"z": None})
    assert a / (a + b) == pytest.approx(expit(-3.5), rel=0.1)


@pytest.mark.parametrize("half", [5, 20, 100])
def test_separated_outcomes_claim_no_more_than_all_the_trials_could(half, tmp_path):
    x = np.repeat([0, 1], half)
    table = pd.DataFrame({"c": np.arange(2.0 * half), "x": x})
    PriorModel(covariates=["c"]).fit(table, successes="x").save(tmp_path / "model")
    model = PriorModel.load(tmp_path / "model")
    most = lower_bound(2 * half, 2 * half)
    for prior in model.priors(table), model.priors(table[["c"]]):
        assert lower_bound(1, x, prior=prior).max() < most
        assert upper_bound(1, x, prior=prior).min() > 1 - most
    assert lower_bound(1, 1, prior=model.priors({"c": 2.0 * half - 1})) < most
