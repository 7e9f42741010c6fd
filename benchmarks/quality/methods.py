"""The methods compared. Each gives a score for every row, and never sees the held-out counts."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

import confest

from .tasks import Task

ALPHA = 0.99


def minimum_count(n: np.ndarray) -> int:
    """The trials that about a quarter of the rows reach."""
    return max(2, int(np.quantile(n, 0.75)))


def without_a_prior(n: np.ndarray, x: np.ndarray) -> dict[str, np.ndarray]:
    z2 = ndtri(ALPHA) ** 2
    return {
        "Raw rate": x / n,
        "Minimum count": np.where(n >= minimum_count(n), x / n, x.sum() / n.sum()),
        "Wilson": confest.Wilson(ALPHA)(n, x),
        "Wilson, centre": (x + z2 / 2) / (n + z2),
    }


def with_prior(name: str, n: np.ndarray, x: np.ndarray, a, b) -> dict[str, np.ndarray]:
    return {
        f"{name}, bound": confest.lower_bound(n, x, ALPHA, prior=(a, b)),
        f"{name}, 80% bound": confest.lower_bound(n, x, 0.8, prior=(a, b)),
        f"{name}, mean": (x + a) / (n + a + b),
    }


def model_priors(seen: pd.DataFrame, groups: list[str], covariates: list[str]):
    model = confest.PriorModel(groups=groups, covariates=covariates)
    return model.fit(seen, trials="n", successes="x").fitted_priors


def default_scores(seen: pd.DataFrame) -> np.ndarray:
    """What `rank` gives with no option set, in the order of the rows."""
    counts = seen[["n", "x"]].reset_index(drop=True)
    return confest.rank(counts, "n", "x")["score"].sort_index().to_numpy()


def all_scores(task: Task, split: pd.DataFrame) -> dict[str, np.ndarray]:
    seen = split.drop(columns=["held_n", "held_x"])
    n, x = seen["n"].to_numpy(), seen["x"].to_numpy()
    seen["log_n"] = np.log(n)
    priors = {
        "Uniform": (1, 1),
        "One prior": confest.BetaPrior.fit(n, x),
        "Model": model_priors(seen, task.groups, task.covariates),
        "Log trials alone": model_priors(seen, [], ["log_n"]),
        "Model and log trials": model_priors(seen, task.groups, [*task.covariates, "log_n"]),
    }
    scores = without_a_prior(n, x) | {"Default": default_scores(seen)}
    for name, (a, b) in priors.items():
        scores |= with_prior(name, n, x, a, b)
    return scores
