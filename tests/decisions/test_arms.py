"""The integrals behind `experiment`, against SciPy's quadrature, closed forms and `compare`."""

import numpy as np
import pytest
from scipy import integrate, special, stats

import confest
from confest.decisions._arms import best, log_ratio

LEVELS = special.ndtr(np.arange(-7.0, 8))
SEGMENTS = [
    [(93, 20_100), (116, 20_077), (101, 19_000), (1, 191)],
    [(500_001, 9_500_019), (1, 19)],  # ten million trials, and none
    [(500_001, 9_500_019), (1, 19), (500_900, 9_499_120), (3, 40)],
    [(1, 1e7), (1, 1), (2, 1e7)],
    [(1e7, 1), (1e7, 3), (5, 1)],
    [(0.5, 0.5), (0.5, 30.5), (12.5, 0.5)],
]


def mean_of(function, shapes, marks):
    """Over the distribution's own quantiles, cut at each rate in `marks`."""
    cuts = np.unique(np.r_[0, LEVELS, special.betainc(*shapes, np.clip(marks, 0, 1)), 1].round(11))

    def pieces(u):
        rates = special.betaincinv(*shapes, cuts[:-1] + u * np.diff(cuts))
        return function(rates) @ np.diff(cuts)

    return integrate.quad(pieces, 0, 1, epsabs=1e-9)[0]


@pytest.mark.parametrize("arms", SEGMENTS)
def test_best_and_loss_match_another_integration(arms):
    a, b = np.array(arms, float).T
    marks = special.betaincinv(a[:, None], b[:, None], LEVELS).ravel()
    chances, highest = [], 0
    for arm, shapes in enumerate(arms):
        others = np.delete(arms, arm, axis=0).T[..., None]

        def wins(rates, others=others):
            return special.betainc(*others, rates).prod(axis=0)

        chances.append(mean_of(wins, shapes, marks))
        highest += mean_of(lambda rates: rates * wins(rates), shapes, marks)
    found, losses = best(a[None], b[None])
    np.testing.assert_allclose(found[0], chances, rtol=0, atol=1e-8)
    np.testing.assert_allclose(losses[0], highest - a / (a + b), rtol=0, atol=1e-8)


@pytest.mark.parametrize("arms", SEGMENTS)
@pytest.mark.parametrize("p", [0.25, 0.005, 1e-5])
def test_a_ratio_has_its_tail(arms, p):
    for x, y in arms[:2], arms[1::-1]:
        ratio = np.exp(log_ratio(np.array([*x, *y], float)[:, None], p)[0])
        marks = special.betaincinv(*x, LEVELS) / ratio
        tail = mean_of(lambda v, x=x, r=ratio: special.betainc(*x, np.minimum(r * v, 1)), y, marks)
        assert tail == pytest.approx(p, rel=1e-4, abs=0)
        assert abs(tail - p) < 1e-7


def test_two_arms_of_any_size_agree_with_compare():
    rng = np.random.default_rng(0)
    a, b = 10 ** rng.uniform(-12, 15, (2, 1000, 2))
    a[500:, 1] = a[500:, 0] + np.sqrt(a[500:, 0])  # close contests
    b[500:, 1] = b[500:, 0]
    priors = (a[:, 0], b[:, 0]), (a[:, 1], b[:, 1])
    expected = confest.compare(0, 0, 0, 0, priors=priors, interval=False).probability
    np.testing.assert_allclose(best(a, b)[0][:, 1], expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("scale", [1e-9, 1e-3, 1, 1e6])
def test_powers_of_a_uniform_have_closed_forms(scale):
    a = scale * np.linspace(1, 3, 300)
    chances, losses = best(a[None], np.ones((1, 300)))
    np.testing.assert_allclose(chances[0], a / a.sum(), rtol=1e-7)
    np.testing.assert_allclose(losses[0], a.sum() / (a.sum() + 1) - a / (a + 1), atol=1e-10)
    # The logarithms are exponential, so their difference is Laplace's.
    found = log_ratio(np.array([[scale], [1], [scale], [1.0]]), 0.005)
    assert found[0] == pytest.approx(stats.laplace.ppf(0.005) / scale, rel=1e-6)
