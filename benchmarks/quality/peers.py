"""Other libraries' predictions of each row's rate, from the terms that `PriorModel` is given."""

import gpboost
import lightgbm
import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.stats import betabinom
from sklearn.model_selection import KFold

# LightGBM's defaults predict worse on the tasks where trees do well.
TREES = {
    "objective": "cross_entropy",
    "learning_rate": 0.05,
    "num_leaves": 15,
    "min_data_per_group": 20,
    "cat_smooth": 20,
    "cat_l2": 50,
    "num_threads": 1,
    "verbose": -1,
}
ORDERED = {"month", "hour"}  # groups that the trees do better to split as numbers
MOST_ROUNDS = 2000
PATIENCE = 20  # rounds


def updated(means: np.ndarray, n: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The posterior means under betas with these means and the likeliest common strength."""

    def loss(log_strength: float) -> float:
        strength = np.exp(log_strength)
        return -betabinom.logpmf(x, n, strength * means, strength * (1 - means)).sum()

    strength = np.exp(minimize_scalar(loss, bounds=(0, 12)).x)
    return (x + strength * means) / (n + strength)


def boosted_trees(
    seen: pd.DataFrame, groups: list[str], covariates: list[str]
) -> dict[str, np.ndarray]:
    """LightGBM stopped by cross-validation, alone and as a prior for each row's own counts."""
    n, x = seen["n"].to_numpy(), seen["x"].to_numpy()
    terms = seen[groups + covariates].astype({g: "category" for g in groups if g not in ORDERED})
    rows = lightgbm.Dataset(terms, x / n, weight=n, free_raw_data=False)
    folds = list(KFold(5, shuffle=True, random_state=0).split(terms))
    stop = lightgbm.early_stopping(PATIENCE, verbose=False)
    found = lightgbm.cv(TREES, rows, MOST_ROUNDS, folds, callbacks=[stop], return_cvbooster=True)
    rounds = found["cvbooster"].best_iteration
    # A row's prior comes from trees that haven't seen it, or its counts would be used twice.
    means = np.empty(len(seen))
    for booster, (_, left_out) in zip(found["cvbooster"].boosters, folds, strict=True):
        means[left_out] = booster.predict(terms.iloc[left_out], num_iteration=rounds, num_threads=1)
    return {
        "LightGBM": lightgbm.train(TREES, rows, rounds).predict(terms, num_threads=1),
        "LightGBM as a prior": updated(means, n, x),
    }


def mixed_model(
    seen: pd.DataFrame, groups: list[str], covariates: list[str]
) -> dict[str, np.ndarray]:
    """GPBoost's logistic model: a random effect for each group and row, and linear covariates."""
    n, x = seen["n"].to_numpy(float), seen["x"].to_numpy()
    labels = np.column_stack([*(pd.factorize(seen[g])[0] for g in groups), np.arange(len(seen))])
    values = seen[covariates]
    design = np.column_stack([np.ones(len(seen)), (values - values.mean()) / values.std()])
    model = gpboost.GPModel(
        group_data=labels, likelihood="binomial_logit", weights=n, num_parallel_threads=1
    )
    model.fit(x / n, design)
    return {"GPBoost": model.predict(group_data_pred=labels, X_pred=design)["mu"]}
