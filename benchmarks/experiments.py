"""`confest.experiment` beside NumPy's draws and McNemar's test: python -m benchmarks.experiments"""

from functools import partial

import numpy as np
import pandas as pd
from scipy import special, stats

import confest
from benchmarks.harness import best_seconds, print_table

SEGMENTS, PEER_SEGMENTS, ARMS, DRAWS = 10_000, 20, 4, 100_000
TESTS = 500


def by_draws(n, x, control):
    rng = np.random.default_rng(0)
    for trials, successes in zip(n[:, :, None], x[:, :, None], strict=True):
        rates = rng.beta(successes + 1, trials - successes + 19, (ARMS, DRAWS))
        highest = rates.max(axis=0)
        found = [(rates == highest).mean(axis=1), highest.mean() - rates.mean(axis=1)]
        if control is not None:
            ratios = rates[1:] / rates[0]
            found += [(ratios > 1).mean(axis=1), np.quantile(ratios, [0.005, 0.995], axis=1)]


def speed():
    rng = np.random.default_rng(0)
    segment, arm = np.indices((SEGMENTS, ARMS)).reshape(2, -1)
    for least, most in (10, 100), (1000, 100_000):
        n = rng.integers(least, most, (SEGMENTS, ARMS))
        x = rng.binomial(n, 0.05)
        frame = pd.DataFrame({"segment": segment, "arm": arm, "n": n.ravel(), "x": x.ravel()})
        for control in None, 0:
            options = {"arm": "arm", "within": "segment", "control": control}
            ours = best_seconds(partial(confest.experiment, frame, "n", "x", **options), 1)
            peer = best_seconds(partial(by_draws, n[:PEER_SEGMENTS], x[:PEER_SEGMENTS], control), 2)
            peer *= SEGMENTS / PEER_SEGMENTS
            name = f"{least:,} to {most:,}", "No" if control is None else "Yes"
            yield *name, f"{ours:.2f}", f"{peer:.0f}", f"{peer / ours:.0f}"


def simulated(clusters, samples, gain):
    """Two arms on the same clusters, judged without and with `cluster`."""
    rng, shape = np.random.default_rng(0), (TESTS, 2, clusters)
    log_odds = rng.normal(0, 2, (TESTS, 1, clusters)) + rng.normal(0, 1, shape)
    x = rng.binomial(samples, special.expit(log_odds + np.array([[0], [gain]])))
    keys = dict(zip(("test", "arm", "cluster"), np.indices(shape).reshape(3, -1), strict=True))
    frame = pd.DataFrame(keys | {"n": samples, "x": x.ravel()})
    run = partial(confest.experiment, frame, "n", "x", arm="arm", within="test", control=0)
    return x, run(), run(cluster="cluster")


def coverage():
    for clusters in 50, 200:
        _, *results = simulated(clusters, 10, 0)
        held = [np.mean([result.lower < 0.5, result.upper > 0.5]) for result in results]
        lifts = [((r.lift_low < 0) & (r.lift_high > 0))[1::2].mean() for r in results]
        yield clusters, *(f"{share:.1%}" for share in (*held, *lifts))


def power():
    for gain in 0.3, 0.6:
        x, *results = simulated(300, 1, gain)
        wins, losses = (x[:, 1] > x[:, 0]).sum(axis=1), (x[:, 1] < x[:, 0]).sum(axis=1)
        called = [result.p_better[1::2] > 0.99 for result in results]
        called += [stats.norm.sf((wins - losses) / np.sqrt(wins + losses)) < 0.01]
        called += [stats.binom.sf(wins - 1, wins + losses, 0.5) < 0.01]
        yield gain, *(f"{np.mean(calls):.1%}" for calls in called)


if __name__ == "__main__":
    confest.set_num_threads(1)
    print_table(["Trials an arm", "Control", "confest, s", "NumPy, s", "Ratio"], speed())
    print_table(
        ["Clusters", "A bound", "With `cluster`", "The lift's interval", "With `cluster`"],
        coverage(),
    )
    print_table(["Gain in log odds", "Unpaired", "With `cluster`", "McNemar", "Exact"], power())
