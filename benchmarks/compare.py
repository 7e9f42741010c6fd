"""`confest.compare` beside SciPy's `quad`: python -m benchmarks.compare speed | accuracy | looks"""

import math
import sys
import time
from functools import partial

import numpy as np
from scipy import integrate, optimize, special

import confest
from benchmarks.harness import best_seconds, print_table
from tools.comparisons import awkward_rows, exact_probability, shapes_of, tail_error

ROWS, PEER_ROWS, TAIL = 5_000, 50, 0.005


def moments(a, b):
    return a / (a + b), a * b / ((a + b) ** 2 * (a + b + 1))


def quad_below(a, b, c, d, tolerance):
    """P(B - A < shift) as a function: scalar arithmetic, over the narrower density's bulk."""
    if moments(a, b)[1] > moments(c, d)[1]:
        a, b, c, d = d, c, b, a
    ends = special.betaincinv(a, b, tolerance / 10), special.betainccinv(a, b, tolerance / 10)
    log_beta = float(special.betaln(a, b))

    def integrand(x, shift):
        if not 0 < x < 1:
            return 0.0
        density = math.exp((a - 1) * math.log(x) + (b - 1) * math.log1p(-x) - log_beta)
        return density * special.betainc(c, d, min(max(x + shift, 0.0), 1.0))

    options = {"epsabs": tolerance, "epsrel": 0, "full_output": True}
    return lambda shift: integrate.quad(integrand, *ends, args=(shift,), **options)[0]


def quad_probability(*shapes):
    return 1 - quad_below(*shapes, 1e-9)(0.0)


def quad_result(a, b, c, d):
    (mean_a, variance_a), (mean_b, variance_b) = moments(a, b), moments(c, d)
    mean, spread = mean_b - mean_a, math.sqrt(variance_a + variance_b)
    below = quad_below(a, b, c, d, 1e-6)

    def end(level, side):  # Cantelli's inequality brackets it; the probit makes it nearly linear
        def miss(shift):
            return special.ndtri(min(max(below(shift), 1e-300), 1 - 1e-16)) - special.ndtri(level)

        for reach in (4, 15):
            try:
                return optimize.brentq(miss, mean, mean + side * reach * spread, xtol=spread / 2e4)
            except ValueError:
                continue
        return math.nan

    return quad_probability(a, b, c, d), end(TAIL, -1), end(1 - TAIL, 1)


def workloads():
    rng = np.random.default_rng(0)
    for name, least, most, rate, shape in [
        ("1,000 to 100,000 trials, rates near 3%", 1e3, 1e5, 0.03, 1.0),
        ("1 to 100 million trials, rates near 3%", 1e6, 1e8, 0.03, 1.0),
        ("10 to 1,000 trials, rates near 1%", 10, 1e3, 0.01, 1.0),
        ("The same, with Jeffreys' prior", 10, 1e3, 0.01, 0.5),
        ("1 to 30 trials, rates near 50%", 1, 30, 0.5, 1.0),
    ]:
        n = np.exp(rng.uniform(np.log(least), np.log(most), (2, ROWS))).astype(int)
        x = rng.binomial(n, rate * rng.uniform(0.5, 1.5, ROWS))
        yield name, (n[0], x[0], n[1], x[1]), (shape, shape)


def one_call():
    counts = (20_000, 92, 20_000, 115)
    shapes = shapes_of(*counts, 1.0, 1.0)
    for interval, peer in [(False, quad_probability), (True, quad_result)]:
        ours = best_seconds(partial(confest.compare, *counts, interval=interval), 20)
        theirs = best_seconds(partial(peer, *shapes), 20)
        yield from [f"{ours * 1e6:.0f}", f"{theirs * 1e6:,.0f}", f"{theirs / ours:.1f}"]


def each(peer, rows):
    return [peer(*row) for row in rows]


def speed():
    for name, counts, prior in workloads():
        rows = np.transpose(shapes_of(*counts, *prior))[:PEER_ROWS].tolist()
        cells = [name]
        for interval, peer in [(False, quad_probability), (True, quad_result)]:
            job = partial(confest.compare, *counts, 1 - 2 * TAIL, prior=prior, interval=interval)
            ours = best_seconds(job, 3) / ROWS
            theirs = best_seconds(partial(each, peer, rows), 3) / PEER_ROWS
            cells += [f"{ours * 1e6:.2f}", f"{theirs * 1e6:,.0f}", f"{theirs / ours:.0f}"]
        found = np.transpose(confest.compare(*counts, 1 - 2 * TAIL, prior=prior))[:PEER_ROWS]
        np.testing.assert_allclose(each(quad_result, rows), found, rtol=0, atol=1e-4)
        yield cells


def accuracy(count=600):
    for most_trials, least_shape in [(1e3, 0.01), (1e7, 0.01), (1e7, 1e-12), (1e12, 0.01)]:
        rows = awkward_rows(count, 0, most_trials, least_shape)
        alphas = np.resize([0.5, 0.9, 0.95, 0.99, 0.9999], count)
        probability, tails, slowest = [], [], 0
        for *row, alpha in zip(*rows, alphas, strict=True):
            start = time.process_time()
            found = confest.compare(*row[:4], alpha, prior=row[4:])
            slowest = max(slowest, time.process_time() - start)
            a, b, c, d = shapes = shapes_of(*row)
            if any(shape.is_integer() and shape < 3000 for shape in shapes):
                probability.append(abs(found.probability - exact_probability(*shapes)))
            tails.append(tail_error(a, b, c, d, found.low, (1 - alpha) / 2))
            tails.append(tail_error(c, d, a, b, -found.high, (1 - alpha) / 2))
        errors = f"{np.max(probability):.0e} in {len(probability)}", f"{np.max(tails):.0e}"
        yield f"{most_trials:.0e}", f"{least_shape:g}", *errors, f"{slowest * 1e3:.1f}"


def looks(tests=20_000):
    """Both rates are 5%, and each side gets 1,000 trials between looks."""
    x = np.random.default_rng(0).binomial(1000, 0.05, (2, tests, 20)).cumsum(axis=2)
    n = 1000 * np.arange(1, 21)
    passed = confest.compare(n, x[0], n, x[1], prior=(1, 1), interval=False).probability > 0.95
    return [(count, f"{passed[:, :count].any(axis=1).mean():.1%}") for count in (1, 5, 20)]


if __name__ == "__main__":
    if sys.argv[1:] == ["looks"]:
        print_table(["Looks", "B passes 0.95 at some look"], looks())
    elif sys.argv[1:] == ["accuracy"]:
        header = ["Trials to", "Shapes from", "Probability", "Tails", "Slowest row, ms"]
        print_table(header, accuracy())
    else:
        columns = ["Probability, µs", "`quad`", "Ratio", "With interval, µs", "`quad`", "Ratio"]
        print_table(["Each side has", *columns], [*speed(), ["One pair in a call", *one_call()]])
