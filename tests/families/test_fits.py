"""The fitted prior of each kind of count."""

import numpy as np
import pytest
from scipy import optimize, special, stats

import confest
from confest import BetaPrior, exposure, ratings
from confest.exposure import GammaPrior
from confest.ratings import DirichletPrior

STARS = np.arange(1, 6)
# Each takes trials and successes.
FITS = {
    "rates": BetaPrior.fit,
    "exposures": GammaPrior.fit,
    "ratings": lambda n, x: DirichletPrior.fit(np.c_[np.subtract(n, x), np.zeros(len(n)), x]),
}


def widened_average(log_multiples, log_likelihoods, log_means):
    """The definition in docs/algorithms.md, on a fine grid."""
    r = np.exp(log_multiples)
    mass = special.softmax(log_likelihoods) * np.sqrt(r) / (1 + r) * np.gradient(log_multiples)
    mass /= mass.sum()
    variance, square = mass @ (1 / (1 + r)), mass @ (1 + r) ** -2
    multiple = (1 / variance - 1) / (1 + np.sqrt(square / variance**2 - 1))
    return multiple, np.exp(log_means @ mass)


def bisected(rising, low, high):
    for _ in range(50):
        middle = (low + high) / 2
        above = rising(middle) > 0
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    return low


SMALL_TABLES = [
    ([20, 35, 50, 8], [2, 14, 9, 5]),
    ([20_000, 20_000], [92, 112]),
    ([1000] * 4 + [6] * 4, [500] * 4 + [0, 6] * 2),  # the likelihood has two peaks
]


@pytest.mark.parametrize(("n", "x"), SMALL_TABLES)
def test_the_beta_prior_is_as_defined(n, x):
    n, x = np.array(n)[:, None], np.array(x)[:, None]
    s, psi = np.geomspace(1e-4 / n.size, 1e4 * (n.sum() + 1), 1500), special.digamma

    def excess(mean):
        a, b = s * mean, s * (1 - mean)
        slope = s * (psi(a + x) - psi(a) - psi(b + n - x) + psi(b)).sum(axis=0)
        return 0.5 / (1 - mean) - 0.5 / mean - slope

    mean = bisected(excess, 0, 1)
    heights = stats.betabinom.logpmf(x, n, s * mean, s * (1 - mean)).sum(axis=0)
    r, shares = widened_average(
        np.log(8 * s * mean * (1 - mean)), heights, np.log([mean, 1 - mean])
    )
    shares /= shares.sum()
    weak = 1 / (8 * shares.prod())
    worth = (n / (n + r * weak)).sum()
    expected = shares * weak * (1 + (r - 1) * worth / (worth + 3))
    np.testing.assert_allclose(BetaPrior.fit(n.ravel(), x.ravel()), expected, rtol=1e-3)


@pytest.mark.parametrize(("n", "x"), SMALL_TABLES)
def test_the_gamma_prior_is_as_defined(n, x):
    n, x = np.array(n)[:, None], np.array(x)[:, None]
    k = np.geomspace(1e-6, 1e4 * x.sum(), 1500)
    mean = bisected(lambda m: ((m * n - x) / (k + m * n)).sum(axis=0), 0, 1)
    heights = stats.nbinom.logpmf(x, k, k / (k + mean * n)).sum(axis=0)
    r, mean = widened_average(np.log(8 * k), heights, np.log(mean))
    worth = (n / (n + r / 8 / mean)).sum()
    shape = (1 + (r - 1) * worth / (worth + 3)) / 8
    found = GammaPrior.fit(n.ravel(), x.ravel())
    np.testing.assert_allclose(found, (shape, shape / mean), rtol=1e-3)


@pytest.mark.parametrize("kind", FITS)
@pytest.mark.parametrize("shapes", [(0.17, 1.06), (6, 14)])
def test_many_rows_give_the_maximum_of_the_likelihood(kind, shapes):
    rng = np.random.default_rng(0)
    n = rng.integers(1, 40, 200_000)
    x = rng.binomial(n, rng.beta(*shapes, n.size))
    repeats = np.bincount(40 * n + x)
    seen = np.flatnonzero(repeats)
    size, count = np.divmod(seen, 40)

    def cost(logs):
        a, b = np.exp(logs)
        if kind == "exposures":
            return -repeats[seen] @ stats.nbinom.logpmf(count, a, b / (b + size))
        return -repeats[seen] @ stats.betabinom.logpmf(count, size, a, b)

    best = np.exp(optimize.minimize(cost, np.log(shapes), method="Nelder-Mead").x)
    found = FITS[kind](n, x)
    found = found[::-2] if kind == "ratings" else found
    # The fit is weaker by about one standard error, and for ratings the weaker of two estimates.
    np.testing.assert_allclose(found, best, rtol=0.02)


@pytest.mark.parametrize("kind", FITS)
@pytest.mark.parametrize(
    ("n", "others", "last", "largest_step"),
    [
        ([20_000] * 2, [92], range(85, 125), 1.1),
        ([1000] * 10, [95, 100, 105] * 3, range(110, 150), 1.1),
        ([1000] * 4 + [6] * 3 + [60], [500] * 4 + [0, 6, 0], range(30, 61), 1.6),
    ],
)
def test_one_more_success_moves_the_prior_little(kind, n, others, last, largest_step):
    strengths = [sum(FITS[kind](n, [*others, count])) for count in last]
    assert np.abs(np.diff(np.log(strengths))).max() < np.log(largest_step)


@pytest.mark.parametrize("kind", FITS)
@pytest.mark.parametrize(
    ("rows", "spread", "sizes"), [(5, 0.8, (1, 300)), (10, 0.25, (30, 30)), (100, 0.1, (30, 30))]
)
def test_intervals_hold_for_few_rows_and_for_a_spread_that_barely_shows(kind, rows, spread, sizes):
    rng, missed = np.random.default_rng(0), []
    for _ in range(60):
        n = np.ceil(np.exp(rng.uniform(*np.log(sizes), rows)) / 0.1).astype(int)
        # The truth is drawn many times from its true posterior, for less noise.
        if kind == "rates":
            a, b = np.array([1, 9]) / spread**2
            x = rng.binomial(n, rng.beta(a, b, rows))
            truth = rng.beta(a + x, b + n - x, (50, rows))
            low, high = confest.interval(n, x, 0.98, prior=BetaPrior.fit(n, x))
        elif kind == "exposures":
            a, b = np.array([1, 10]) / spread**2
            x = rng.poisson(n * rng.gamma(a, 1 / b, rows))
            truth = rng.gamma(a + x, 1 / (b + n), (50, rows))
            low, high = exposure.interval(n, x, 0.98, prior=GammaPrior.fit(n, x))
        else:
            true_prior = np.array([0.5, 1, 2.5, 4, 2]) / spread**2
            x = rng.multinomial(n, rng.dirichlet(true_prior, rows))
            weights = rng.gamma(true_prior + x, size=(50, rows, 5))
            truth, prior = weights @ STARS / weights.sum(axis=2), DirichletPrior.fit(x)
            low, high = ratings.lower_bound(x, prior=prior), ratings.upper_bound(x, prior=prior)
        missed.append(np.mean((truth < low) | (truth > high)))
    assert 0.005 < np.mean(missed) < 0.035


@pytest.mark.parametrize("kind", FITS)
def test_a_lucky_row_does_not_beat_a_long_record(kind):
    n, x = np.array([1, 100]), np.array([1, 95])
    if kind == "exposures":
        n, x = np.array([0.003, 1000]), np.array([0, 300])
    prior = FITS[kind](n, x)
    if kind == "exposures":
        posterior = stats.gamma(x + prior[0], scale=1 / (n + prior[1]))
    else:
        a, b = prior[::-2] if kind == "ratings" else prior
        posterior = stats.beta(x + a, n - x + b)
    assert posterior.mean().argmax() == posterior.ppf(0.01).argmax() == 1


@pytest.mark.parametrize(
    ("n", "x", "least", "most"),
    [
        ([], [], 0.5, 0.5),
        ([1], [1], 0.6, 0.9),
        ([10], [3], 0.3, 0.4),
        ([5, 9, 20], [0, 0, 0], 0.005, 0.05),
        ([5, 9, 20], [5, 9, 20], 0.95, 0.995),
        ([5, 9, 20], [5, 0, 20], 0.6, 0.7),
        ([1] * 100, [1] * 30 + [0] * 70, 0.3, 0.31),
        ([10, 20, 30], [1, 2, 3], 0.1, 0.13),
        ([1e10] * 5, [8, 12, 10, 30, 5], 1e-9, 2e-9),
        ([1e9] * 5, [0] * 5, 1e-11, 1e-7),
        ([1e15] * 3, [1e14] * 3, 0.0999, 0.1001),
        ([1e-300, 1e-310], [0, 1e-310], 0.49, 0.51),
    ],
)
def test_awkward_tables_get_a_sensible_beta_prior(n, x, least, most):
    assert least <= BetaPrior.fit(n, x).mean <= most


def test_a_trace_of_an_event_gives_the_mean_of_none():
    assert GammaPrior.fit([2, 3], [0, 1e-20]).mean == pytest.approx(0.5 / 5)
