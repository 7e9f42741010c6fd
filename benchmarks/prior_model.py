"""PriorModel on simulated tables: python -m benchmarks.prior_model [calibration|glmmtmb|scaling]...

Times are CPU seconds of the process. The comparison with glmmTMB needs Rscript and that package.
"""

import io
import shutil
import subprocess
import sys
import time
import tracemalloc
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import betaincinv, expit

import confest
from benchmarks.harness import peak_megabytes, print_table

# Log-odds, and the range of trials.
SETTINGS = {
    "1%, 10 to 3,000": (-4.6, 10, 3000),
    "60%, 1 to 30": (0.4, 1, 30),
    "1e-6, 1e5 to 1e7": (-13.8, 1e5, 1e7),
    "1%, 3 to 100": (-4.6, 3, 100),
}
PARENT_SPREAD, GROUP_SPREAD, ROW_SPREAD, SLOPE = 0.3, 0.4, 0.6, 0.25

# glmmTMB's a + b is one number, times `relative_strength`; confest's is 1 / (τ² μ (1 - μ)).
GLMMTMB = """
suppressMessages(library(glmmTMB))
rows <- read.csv(file("stdin"))
used <- system.time(fit <- glmmTMB(
    cbind(x, n - x) ~ z + (1 | parent) + (1 | group), rows, family = betabinomial,
    dispformula = ~ 1 + offset(log(relative_strength))))
found <- summary(fit$sdr, "fixed")
beta <- found[rownames(found) == "beta", ]
theta <- found[rownames(found) == "theta", ]
strength <- found[grepl("^betad", rownames(found)), ]
spreads <- exp(c(theta[, 1], -strength[1] / 2))
errors <- spreads * c(theta[, 2], strength[2] / 2)
write.csv(data.frame(estimate = c(beta[, 1], spreads), error = c(beta[, 2], errors),
    seconds = used[[1]] + used[[2]]), row.names = FALSE)
"""


def simulated(rows, log_odds, fewest, most, shape="beta", seed=0, crossed_spread=0):
    """Rows in groups of about five, in 30 parents, with a covariate z and a known rate."""
    rng = np.random.default_rng(seed)
    groups = rows // 5
    group = rng.integers(groups, size=rows)
    parent = rng.integers(30, size=groups)[group]
    z = rng.normal(size=rows)
    centre = log_odds + SLOPE * z + rng.normal(0, PARENT_SPREAD, 30)[parent]
    centre += rng.normal(0, GROUP_SPREAD, groups)[group]
    apart = np.random.default_rng([seed, 1])
    crossed = apart.integers(1000, size=rows)
    centre += apart.normal(0, crossed_spread, 1000)[crossed]
    if shape == "beta":
        rate = rng.beta(1 / (ROW_SPREAD**2 * expit(-centre)), 1 / (ROW_SPREAD**2 * expit(centre)))
    else:
        rate = expit(rng.normal(centre, ROW_SPREAD))
    n = np.exp(rng.uniform(np.log(fewest), np.log(most), rows)).round().astype(int)
    columns = {"parent": parent, "group": group, "z": z, "n": n, "x": rng.binomial(n, rate)}
    return pd.DataFrame({**columns, "crossed": crossed, "rate": rate})


def fitted(table, groups=("parent", "group")):
    return confest.PriorModel(groups, ["z"]).fit(table, "n", "x")


def cpu_seconds(job, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def calibration():
    def coverage(setting, shape, seed):
        table = simulated(20_000, *setting, shape, seed)
        prior = fitted(table).fitted_priors
        return [
            (sign * (table.rate - bound(table.n, table.x, 0.99, prior=prior)) >= 0).mean()
            for sign, bound in ((1, confest.lower_bound), (-1, confest.upper_bound))
        ]

    def rows():
        for shape in "beta", "logit-normal":
            for name, setting in SETTINGS.items():
                shares = np.mean([coverage(setting, shape, seed) for seed in range(5)], axis=0)
                yield name, shape, *(f"{share:.2%}" for share in shares)

    print_table(["Rates, trials", "Rows", "Lower holds", "Upper holds"], rows())


def glmmtmb():
    if not shutil.which("Rscript"):
        print("Skipped: there is no Rscript.")
        return
    for name, matched in product(list(SETTINGS)[:2], (True, False)):
        table = simulated(20_000, *SETTINGS[name])
        a, b = fitted(table).fitted_priors
        mean = a / (a + b) if matched else table.x.sum() / table.n.sum()
        table["relative_strength"] = 1 / (mean * (1 - mean))
        command = ["Rscript", "-e", GLMMTMB]
        answer = subprocess.check_output(command, input=table.to_csv(index=False), text=True)
        theirs, ours = pd.read_csv(io.StringIO(answer)), fitted(table).summary()
        ours = ours[~ours.term.str.contains("[(*]")].reset_index()  # the terms that both have
        seconds = cpu_seconds(lambda table=table: fitted(table))
        print(
            f"{name}, {'matched' if matched else 'constant'} strength: "
            f"glmmTMB {theirs.seconds[0]:.1f} s, confest {seconds:.3f} s, "
            f"{theirs.seconds[0] / seconds:.0f} times faster\n"
        )
        truth = SETTINGS[name][0], SLOPE, PARENT_SPREAD, GROUP_SPREAD, ROW_SPREAD
        gaps = (ours.estimate - theirs.estimate) / theirs.error
        columns = ours.term, truth, ours.estimate, theirs.estimate, theirs.error, gaps
        print_table(
            ["Term", "Truth", "confest", "glmmTMB", "Its standard error", "Gap, in errors"],
            (
                [term, *(f"{value:.3f}" for value in values), f"{gap:+.1f}"]
                for term, *values, gap in zip(*columns, strict=True)
            ),
        )


def scaling():
    def measured(rows, labels, interactions):
        table = simulated(rows, *SETTINGS["1%, 10 to 3,000"], crossed_spread=0.2)
        groups = ["parent", "group", "crossed"]
        table = table.astype(dict.fromkeys(groups, labels))
        shapes = table.x + 1, table.n - table.x + 1

        def fit():
            confest.PriorModel(groups, ["z"], interactions=interactions).fit(table, "n", "x")

        jobs = fit, lambda: betaincinv(*shapes, 0.01)
        # In turns, so that a slow spell of the machine falls on both.
        seconds, scipy = np.min([[cpu_seconds(job, 1) for job in jobs] for _ in range(3)], axis=0)
        tracemalloc.start()
        fit()
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        times = f"{seconds:.3f} s", f"{scipy:.3f} s", f"{seconds / scipy:.2f}"
        return f"{rows:,}", labels.__name__, str(interactions), *times, f"{peak:.0f} MB"

    cases = [*product((100_000, 1_000_000), [int], (False, True)), (1_000_000, str, True)]
    print_table(
        ["Rows", "Labels", "`interactions`", "Fit", "`betaincinv`", "Ratio", "Peak allocated"],
        (measured(*case) for case in cases),
    )
    print(f"The whole process, with its tables, peaked at {peak_megabytes():.0f} MB.\n")


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (calibration, glmmtmb, scaling)}
    for chosen in sys.argv[1:] or PARTS:
        PARTS[chosen]()
