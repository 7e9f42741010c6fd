"""The error of entropy and mutual information, beside the plug-in and NSB."""

import re
import shutil
import subprocess
from collections import Counter

import numpy as np
from scipy import stats
from scipy.special import betaln, digamma, polygamma

from confest.pmf import MLS, MaximumLikelihood, entropy, mutual_information

from .harness import print_table

SIZES = [100, 1_000, 10_000, 100_000]
SAMPLES = 200


def nsb(counts):
    """Nemenman, Shafee and Bialek's posterior mean. It is told the true size of the alphabet.

    Symmetric Dirichlet priors of concentration b are mixed so that their mean entropy is uniform.
    """
    k, n = counts.size, counts.sum()
    x, symbols = np.unique(counts, return_counts=True)

    def posterior(log_b):
        b = np.exp(log_b)
        density = b * (k * polygamma(1, k * b + 1) - polygamma(1, b + 1))
        evidence = betaln(n, k * b) - betaln(x[x > 0], b[:, None]) @ symbols[x > 0]
        return evidence + np.log(density)

    # A coarse grid finds the peak, which narrows as n grows, and a fine one integrates it.
    coarse = np.arange(-20, 14, 0.05)
    logs = posterior(coarse)
    peak = coarse[logs > logs.max() - 30]
    fine = np.linspace(peak[0] - 0.05, peak[-1] + 0.05, 200)
    logs, b = posterior(fine), np.exp(fine)
    cells, total = x + b[:, None], n + k * b
    means = digamma(total + 1) - (cells * digamma(cells + 1)) @ symbols / total
    return np.average(means, weights=np.exp(logs - logs.max()))


def zipf(k):
    weights = 1 / np.arange(1, k + 1)
    return weights / weights.sum()


def distributions():
    yield "Uniform", np.full(1000, 1e-3)
    yield "Drawn from the simplex", np.random.default_rng(0).dirichlet(np.ones(1000))
    yield "Zipf", zipf(1000)
    if shutil.which("bible"):
        text = subprocess.check_output(["bible", "-f", "gen1:1-rev22:21"], text=True)
        words = Counter(re.findall("[a-z]+", re.sub(r"(?m)^\S+", "", text).lower()))
        yield "The Bible's words", np.array(list(words.values())) / words.total()


def joint_distributions(k=50):
    flat, skewed = np.full(k, 1 / k), zipf(k)
    yield "Independent, uniform", np.outer(flat, flat)
    yield "Independent, Zipf", np.outer(skewed, skewed)
    yield "Independent, Zipf, 300 by 300", np.outer(zipf(300), zipf(300))
    yield "Equal half the time", (np.diag(flat) + np.outer(flat, flat)) / 2
    yield "Equal 95% of the time, Zipf", 0.95 * np.diag(skewed) + 0.05 * np.outer(skewed, skewed)
    yield "Always equal", np.diag(flat)


def three_entropies(estimate, table):
    return estimate(table.sum(axis=0)) + estimate(table.sum(axis=1)) - estimate(table.ravel())


ENTROPY = {
    "Default": entropy,
    "NSB": nsb,
    "Plug-in": lambda counts: entropy(counts, MaximumLikelihood()),
    "`MLS()`": lambda counts: entropy(counts, MLS()),
}
INFORMATION = {
    "Default": mutual_information,
    "NSB": lambda table: max(three_entropies(nsb, table), 0),
    "Plug-in": lambda table: mutual_information(table, MaximumLikelihood()),
}


def errors(name, p, truth, methods):
    for n in SIZES:
        rng = np.random.default_rng(n)
        samples = (rng.multinomial(n, p.ravel()).reshape(p.shape) for _ in range(SAMPLES))
        estimates = np.array([[method(s) for method in methods.values()] for s in samples])
        rms = np.sqrt(np.mean((estimates - truth) ** 2, axis=0)).round(3)
        cells = [f"**{error:.3f}**" if error == rms.min() else f"{error:.3f}" for error in rms]
        yield name, f"{truth:.2f}", f"{n:,}", *cells


def main():
    print_table(
        ["Truth", "Entropy", "n", *ENTROPY],
        (row for name, p in distributions() for row in errors(name, p, stats.entropy(p), ENTROPY)),
    )
    print_table(
        ["Truth", "Information", "n", *INFORMATION],
        (
            row
            for name, p in joint_distributions()
            for row in errors(name, p, abs(three_entropies(stats.entropy, p)), INFORMATION)
        ),
    )


if __name__ == "__main__":
    main()
