"""Tables whose rates are known."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from confest import PriorModel

SPREADS = {"parent": 0.3, "group": 0.4, "crossed": 0.3, "rows": 0.6}
SLOPE = 0.25


def simulated(rows, rate=0.1, fewest=10, most=300, seed=0):
    """Groups of about five rows in 30 parents, crossed with 40 others, and a covariate z."""
    rng = np.random.default_rng(seed)
    group = rng.integers(rows // 5, size=rows)
    labels = {
        "parent": rng.integers(30, size=rows // 5)[group],
        "group": group,
        "crossed": rng.integers(40, size=rows),
    }
    z = rng.normal(size=rows)
    centre = logit(rate) + SLOPE * z
    for name, codes in labels.items():
        centre += rng.normal(0, SPREADS[name], codes.max() + 1)[codes]
    rates = rng.beta(*(1 / (SPREADS["rows"] ** 2 * expit(side * centre)) for side in (-1, 1)))
    n = np.exp(rng.uniform(np.log(fewest), np.log(most), rows)).round()
    x = rng.binomial(n.astype(int), rates).astype(float)
    return pd.DataFrame({**labels, "z": z, "n": n, "x": x, "rate": rates})


def fitted(table, groups=("parent", "group", "crossed"), covariates=("z",), **options):
    return PriorModel(groups, covariates).fit(table, "n", "x", **options)


def log_odds(priors):
    return np.log(priors[0] / priors[1])


def variance(priors):
    return 1 / priors[0] + 1 / priors[1]
