"""Fitted priors for exposures: calibration, claims beside a Poisson GLM, and missing zeros."""

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.linear_model import PoissonRegressor

import confest
from benchmarks.harness import data_file, print_table
from benchmarks.prior_model import GROUP_SPREAD, PARENT_SPREAD, ROW_SPREAD, SLOPE
from confest import exposure

# The typical rate, and the range of exposures.
SETTINGS = {
    "0.01, 10 to 3,000": (0.01, 10, 3000),
    "3, 0.1 to 10": (3, 0.1, 10),
    "0.01, 3 to 100": (0.01, 3, 100),
}
FACTORS = ["veh_body", "area", "agecat", "veh_age"]
ROWS, SEEDS, SPLITS = 20_000, 3, 10


def coverage(typical, least, most, shape, seed):
    rng = np.random.default_rng(seed)
    group, z = rng.integers(ROWS // 5, size=ROWS), rng.normal(size=ROWS)
    parent = rng.integers(30, size=ROWS // 5)[group]
    effects = rng.normal(0, PARENT_SPREAD, 30)[parent] + rng.normal(0, GROUP_SPREAD, ROWS)[group]
    rate = typical * np.exp(effects + SLOPE * z)
    if shape == "gamma":
        rate *= rng.gamma(ROW_SPREAD**-2, ROW_SPREAD**2, ROWS)
    else:
        rate *= rng.lognormal(0, ROW_SPREAD, ROWS)
    n = np.exp(rng.uniform(np.log(least), np.log(most), ROWS))
    x = rng.poisson(n * rate)
    table = pd.DataFrame({"parent": parent, "group": group, "z": z, "n": n, "x": x})
    model = confest.PriorModel(["parent", "group"], ["z"]).fit(table, exposure="n", events="x")
    low, high = exposure.interval(n, x, 0.98, prior=model.fitted_priors)
    return (low <= rate).mean(), (rate <= high).mean()


def calibration():
    for shape in "gamma", "log-normal":
        for name, setting in SETTINGS.items():
            shares = np.mean([coverage(*setting, shape, seed) for seed in range(SEEDS)], axis=0)
            yield name, shape, *(f"{share:.2%}" for share in shares)


def held_out_gains(policies, seed):
    first = np.random.default_rng(seed).random(len(policies)) < 0.5
    halves = [policies[["exposure", "numclaims"]].mul(half, axis=0) for half in (first, ~first)]
    seen, later = (h.groupby([policies[f] for f in FACTORS]).sum().reset_index() for h in halves)
    n, x = seen.exposure, seen.numclaims
    dummies = pd.get_dummies(seen[FACTORS].astype(str), dtype=float)
    model = confest.PriorModel(FACTORS).fit(seen, exposure="exposure", events="numclaims")

    def posterior_mean(shape, rate):
        return (x + shape) / (n + rate)

    def glm(penalty):
        regressor = PoissonRegressor(alpha=penalty / n.sum(), solver="newton-cholesky")
        return regressor.fit(dummies[n > 0], (x / n)[n > 0], n[n > 0]).predict(dummies)

    def likelihood(rate):
        return stats.poisson.logpmf(later.numclaims, later.exposure * rate).sum()

    rates = {
        "One fitted prior": posterior_mean(*exposure.GammaPrior.fit(n, x)),
        "Poisson GLM": glm(1),
        "Poisson GLM, ridge of 100": glm(100),
        "`PriorModel`": posterior_mean(*model.fitted_priors),
    }
    return {name: likelihood(rate) - likelihood(x.sum() / n.sum()) for name, rate in rates.items()}


def claims(policies):
    gains = pd.DataFrame([held_out_gains(policies, seed) for seed in range(SPLITS)])
    for name, gain in gains.items():
        gap = gain - gains["`PriorModel`"]
        yield name, f"{gain.mean():.1f}", f"{gap.mean():.1f} ± {gap.sem():.1f}" if gap.any() else ""


def signals(pairs):
    for name, prior in ("Fitted, the default", None), ("Flat", (1, 0)):
        scores = exposure.rank(pairs, "expected", "reports", alpha=0.95, prior=prior).score
        yield name, f"{(scores >= 2).sum():,}"


if __name__ == "__main__":
    print_table(["Rates, exposures", "Rows", "Lower holds", "Upper holds"], calibration())
    if path := data_file("car-policies.csv.gz"):
        print_table(["Method", "Gain", "Less the model's"], claims(pd.read_csv(path)))
    if path := data_file("caers-pairs.csv"):
        print_table(["Prior", "Pairs"], signals(pd.read_csv(path)))
